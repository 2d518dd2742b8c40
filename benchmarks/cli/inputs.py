"""Turns the options of `lam run` that name data into readers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import NAMES, OwnFile, OwnPhotos, OwnScores, OwnTable, Reader
from benchmarks.errors import InputError, unknown

Data = str | Reader  # A built-in data set's name, or a user's data.


def datasets(words: Sequence[str]) -> list[Data]:
    for word in words:
        if word not in NAMES and not word.endswith(".py"):
            raise unknown("data set", word, NAMES)
    return [word if word in NAMES else OwnFile(Path(word).resolve()) for word in words]


def table(
    file: Path | None,
    labels: str | None,
    group: str | None,
    features: str | None,
    ignore: str | None,
    folds: int | None,
) -> list[Data]:
    if bool(file) != bool(labels) or (not file and (group or features or ignore or folds)):
        raise InputError(
            "--table and --labels go together, and --group, --features, --ignore and --folds "
            "need both"
        )
    named, chosen, ignored = (
        tuple(each.split(",")) if each else () for each in (labels, features, ignore)
    )
    return [OwnTable(file.resolve(), named, group, chosen, ignored, folds)] if file else []


def scores(files: Sequence[Path], tree: Path | None, edges: Path | None) -> list[Data]:
    given = [each.resolve() for each in (tree, edges) if each]
    if len(given) != bool(files):
        raise InputError("--scores goes with either --tree or --edges")
    return [OwnScores(file.resolve(), given[0], bool(edges)) for file in files]


def photos(folder: Path | None) -> list[Data]:
    return [OwnPhotos(folder.resolve())] if folder else []


def by_name(data: Sequence[Data]) -> dict[str, Data]:
    """Results are told apart by their data set's name."""
    named = [(each if isinstance(each, str) else each.name, each) for each in dict.fromkeys(data)]
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise InputError(f"two data sets are named {name!r}; rename one")
    return dict(named)
