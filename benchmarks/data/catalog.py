"""Finds the data sets in `sets/` by name, and says what is known of each before it is read."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from benchmarks.data import sets
from benchmarks.data.dataset import DataError, Grade
from benchmarks.data.files import reading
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


def find(dataset: str | Reader) -> Reader:
    return built_in(dataset) if isinstance(dataset, str) else dataset


def is_present(dataset: str | Reader, data_dir: Path) -> bool:
    return not find(dataset).missing(data_dir)


def grade(reader: Reader, data_dir: Path) -> tuple[Grade, str]:
    """The grade that the files on disk have earned, and how their owner says that they differ."""
    if (path := data_dir / reader.name / "SOURCE.txt").exists():
        with reading(path):
            return "substitute", " ".join(path.read_text(encoding="utf-8-sig").split())
    if damaged := reader.damaged(data_dir):
        raise DataError(
            f"{damaged}: is damaged, or not the publisher's file. Move its data set's folder away "
            f"and fetch it again, or say in {path} how your copy differs"
        )
    return "substitute" if reader.is_substitute else "official", ""


def grade_on_disk(name: str, data_dir: Path) -> Grade | Literal["damaged"]:
    """The grade that results would carry if nothing were downloaded."""
    try:
        return grade(built_in(name), data_dir)[0] if is_present(name, data_dir) else "stand-in"
    except DataError:
        return "damaged"


def describe(dataset: str | Reader) -> str:
    """What a user should know before a download: its size, its terms and whom to credit."""
    found = find(dataset)
    title = found.title or found.name
    return f"{title}: {found.size}. Terms: {found.terms}. Credit: {found.credit}."


def how_to_get(name: str) -> str:
    found = built_in(name)
    files = ", ".join(dict.fromkeys(each.gives for each in found.downloads) or found.files)
    advice = f"Run `lam data fetch {name}` ({found.size}), or put" if found.downloads else "Put"
    return f"{advice} your own copy of {files} in {name}/ under the data folder."
