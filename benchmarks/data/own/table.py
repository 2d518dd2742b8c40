"""A user's own table: a taxonomy from its label columns, and splits that no group straddles."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.dataset import TEST, TRAIN, DataError, Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.own.csv_file import Columns, read_columns
from benchmarks.data.reader import Reader
from benchmarks.data.sampling import quantiles
from lam.estimators.labels import read_labels
from lam.taxonomy import Taxonomy

SHARES = np.array([0.6, 0.2, 0.2])
# One to train on, one to validate on, and the two test groups that an interval needs.
MIN_GROUPS = 4
GROUP_DRAWS = 50


@dataclass(frozen=True)
class OwnTable(Reader):
    """A user's CSV file, its label columns from coarse to fine, and its group column if any."""

    path: Path
    labels: tuple[str, ...]
    group: str | None = None
    name = "table"

    def paths(self, data_dir: Path) -> list[Path]:
        return [self.path]

    def options(self, source: Source) -> object:
        return self.labels, self.group

    def read(self, source: Source, files: list[Path]) -> Examples:
        if not self.labels:
            raise DataError(f"{self.path}: name at least one label column")
        depth = len(self.labels)
        columns = read_columns(self.path, [*self.labels, *filter(None, [self.group])])
        with reading(self.path):
            paths, labels = _distinct(columns.text[:, :depth], columns.rows, "label")
            if len(paths) < 2:
                raise ValueError(f"every row has the label {paths[0]}; two classes are needed")
            taxonomy = Taxonomy.from_paths(paths)
            if self.group:
                groups = _distinct(columns.text[:, depth:], columns.rows, "group")[1]
                splits = _split_groups(groups, labels)
            else:
                groups = None
                splits = np.searchsorted(SHARES.cumsum()[:-1], quantiles(labels))
        unseen = np.setdiff1d(range(len(paths)), labels[splits == TRAIN])
        note = _note(columns, ["/".join(taxonomy.paths[leaf]) for leaf in unseen])
        inputs = columns.numbers.__getitem__
        return Examples("table", taxonomy, labels, splits, inputs, groups, note)


def _distinct(
    names: np.ndarray, rows: np.ndarray, what: str
) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """The sorted distinct rows of `names`, and each row's place among them."""
    named = names != ""
    if len(gaps := rows[named.cumprod(axis=1).sum(axis=1) < named.sum(axis=1).clip(min=1)]):
        which = "coarse " if names.shape[1] > 1 else ""
        raise ValueError(f"row {gaps[0]} is missing a {which}{what}")
    found = read_labels(names)
    first = np.unique(found.codes, return_index=True)[1]
    _refuse_lookalikes(pd.DataFrame(found.names, rows[first], dtype=object), what)
    return found.paths, found.codes


def _refuse_lookalikes(paths: pd.DataFrame, what: str) -> None:
    """Siblings such as Tumor and TUMOR may be one name or two, and only the user knows which."""
    for depth in paths.columns:
        nodes = paths.loc[:, :depth].drop_duplicates()
        plain = nodes[depth].str.normalize("NFKC").str.casefold().str.rstrip(".")
        keys = nodes.copy()
        keys[depth] = plain.str.replace(r"[\s\x00\u200b]+", "", regex=True)
        if len(repeats := keys[keys.duplicated()]):
            one, other = nodes.index[(keys == repeats.iloc[0]).all(axis=1)][:2]
            raise ValueError(
                f"the {what}s {nodes.at[one, depth]!r} (row {one}) and {nodes.at[other, depth]!r} "
                f"(row {other}) differ only in case, spacing or how a character is written; "
                "spell them the same, or rename one"
            )


def _split_groups(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's split: of some fixed draws of whole groups, the best stratified one."""
    n_groups, class_sizes = groups.max() + 1, np.bincount(labels)
    if n_groups < MIN_GROUPS:
        raise ValueError(f"has {n_groups} groups, but the three splits need {MIN_GROUPS}")
    sizes = np.round(SHARES * n_groups).astype(int)
    sizes[TEST] = max(sizes[TEST], 2)
    sizes[TRAIN] += n_groups - sizes.sum()

    def imbalance(splits: np.ndarray) -> tuple[int, float]:
        """The classes that cannot be learnt, then how far all are from their intended shares."""
        counts = np.bincount(3 * labels + splits, minlength=3 * len(class_sizes)).reshape(-1, 3)
        return (counts[:, TRAIN] == 0).sum(), abs(counts / class_sizes[:, None] - SHARES).sum()

    random = np.random.default_rng(0)
    draws = (random.permutation(np.repeat(range(3), sizes))[groups] for _ in range(GROUP_DRAWS))
    return min(draws, key=imbalance)


def _note(columns: Columns, unseen: list[str]) -> str:
    sentences = [f"{len(columns.rows):,} rows. Features: {_some(columns.number_names)}."]
    if columns.n_empty_rows:
        sentences.append(f"Empty rows skipped: {columns.n_empty_rows:,}.")
    if columns.n_empty_columns:
        sentences.append(f"Empty columns skipped: {columns.n_empty_columns:,}.")
    if unseen:
        sentences.append(f"Classes with no training rows: {_some(unseen)}.")
    return " ".join(sentences)


def _some(names: list[str], limit: int = 20) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
