"""A report's files: their names, and reading those of any released format. See docs/report.md."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.errors import InputError

FORMAT = 2
_KEYS = ("experiment", "dataset", "method", "alpha", "layer")
_RECORD = (*_KEYS, "split", "metric", "leaf", "round", "imbalance", "rows", "classes")
_NEEDED = {
    "results.csv": (*_RECORD, "seed", "value"),
    "summary.csv": (*_RECORD, "mean", "low", "high"),
    "timings.csv": (*_RECORD, "mean", "low", "high"),
    "settings.csv": (*_KEYS, "setting", "value", "grid", "edge", "candidates"),
}
TABLES = (*_NEEDED, "claims.json", "errata.json", "details.json", "provenance.json")
LEADERBOARD_TABLES = ("curves.csv", "predictions.csv")

_TEXT = ("experiment", "dataset", "grade", "method", "split", "metric", "leaf", "grid", "edge")
_NUMBERS = ("alpha", "layer", "value", "mean", "low", "high", "coverage", "risk")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with the file becomes an error that names it."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} is missing, so the report is not whole") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} is damaged: {why}") from None


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty field is missing: a class named `NA` or `007` keeps its name."""
    with reading(path):
        if not path.read_bytes().endswith(b"\n"):
            raise ValueError("it stops in the middle of a line")
        types = dict.fromkeys(_TEXT, "str") | dict.fromkeys(_NUMBERS, "float")
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
        if lacking := [name for name in _NEEDED.get(path.name, ()) if name not in table]:
            raise KeyError(lacking[0])
        return table


def read_document(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def count_lines(path: Path) -> int:
    """The provenance notes this for each table, so that one that was cut short is found out."""
    with reading(path), path.open("rb") as file:
        return sum(1 for _ in file)
