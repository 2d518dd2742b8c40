"""Finds the data sets in `sets/` by name, and says what is known of each before it is read."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from benchmarks.data import sets
from benchmarks.data.dataset import DataError, Grade
from benchmarks.data.reader import Reader

NAMES = tuple(module.name for module in pkgutil.iter_modules(sets.__path__))


@cache
def built_in(name: str) -> Reader:
    """The data set in the file of this name."""
    if name not in NAMES:
        raise DataError(f"There is no data set {name!r}; choose from {', '.join(NAMES)}.")
    return reader_in(import_module(f"{sets.__name__}.{name}"))


def reader_in(module: ModuleType) -> Reader:
    defined = [
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Reader)
        if each.__module__ == module.__name__ and "name" in vars(each)
    ]
    if len(defined) != 1:
        raise DataError(f"{module.__file__} must define one subclass of Reader that has a `name`")
    return defined[0]()


def is_present(name: str, data_dir: Path) -> bool:
    return not built_in(name).missing(data_dir)


def grade_on_disk(name: str, data_dir: Path) -> Grade:
    """The grade that results would carry if nothing were downloaded."""
    if not is_present(name, data_dir):
        return "stand-in"
    differs = built_in(name).is_substitute or (data_dir / name / "SOURCE.txt").exists()
    return "substitute" if differs else "official"


def describe(name: str) -> str:
    """What a user should know before a download: its size, its terms and whom to credit."""
    found = built_in(name)
    return f"{found.title}: {found.size}. Terms: {found.terms}. Credit: {found.credit}."


def how_to_get(name: str) -> str:
    found = built_in(name)
    files = ", ".join(dict.fromkeys(each.gives for each in found.downloads) or found.files)
    advice = f"Run `lam data fetch {name}` ({found.size}), or put" if found.downloads else "Put"
    return f"{advice} your own copy of {files} in {name}/ under the data folder."
