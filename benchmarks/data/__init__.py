"""The data sets: what they are, how to get them, and `load`, which gives their three splits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchmarks.data.catalog import NAMES, describe, grade_on_disk, how_to_get, is_present
from benchmarks.data.dataset import DataError, Dataset, Source, Split, Table

if TYPE_CHECKING:
    from benchmarks.data.fetching import fetch, obtain
    from benchmarks.data.loading import load
    from benchmarks.data.power import threshold_risks
    from benchmarks.data.tnbc import TNBC_TABLE1

__all__ = [
    "NAMES",
    "TNBC_TABLE1",
    "DataError",
    "Dataset",
    "Source",
    "Split",
    "Table",
    "describe",
    "fetch",
    "grade_on_disk",
    "how_to_get",
    "is_present",
    "load",
    "obtain",
    "threshold_risks",
]

# These import torch, pandas or requests, which the command line's help should not wait for.
_IMPORTED_ON_USE = {
    "TNBC_TABLE1": "tnbc",
    "fetch": "fetching",
    "load": "loading",
    "obtain": "fetching",
    "threshold_risks": "power",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_IMPORTED_ON_USE[name]}"), name)
