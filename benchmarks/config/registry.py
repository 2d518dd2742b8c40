"""Finds methods by name in `baselines/`, or in a user's file."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from itertools import product, starmap
from pathlib import Path
from types import ModuleType

import baselines
from benchmarks.config.plugins import load_plugin
from benchmarks.errors import InputError, unknown
from lam.methods.layerwise import LAM
from lam.methods.method import Method
from lam.methods.pairing import paired


@cache
def built_in() -> dict[str, type[Method]]:
    """LAM, and every method in `baselines/`."""
    names = [module.name for module in pkgutil.iter_modules(baselines.__path__)]
    found = [each for name in names for each in _defined_in(import_module(f"baselines.{name}"))]
    return _by_name([LAM, *found])


def resolve(names_or_files: Iterable[str]) -> dict[str, type[Method]]:
    """The methods that a command line asks for."""
    return _by_name(method for word in names_or_files for method in _named(word))


def _named(word: str) -> list[type[Method]]:
    """A word is a name, a file, or `LOSS+RULE` with either on each side."""
    if word in built_in():
        return [built_in()[word]]
    if "+" in word and not Path(word).is_file():
        losses, rules = map(_named, word.rsplit("+", 1))
        try:
            return list(starmap(paired, product(losses, rules)))
        except ValueError as error:
            raise InputError(str(error)) from None
    if word.endswith(".py") or Path(word).is_file():
        return from_file(Path(word))
    raise unknown("method", word, built_in())


def from_file(path: Path) -> list[type[Method]]:
    """The methods that a file defines."""
    if not path.is_file():
        raise InputError(f"there is no method file {path}")
    if not (methods := _defined_in(load_plugin(path))):
        raise InputError(f"{path} defines no subclass of lam.Method that has a `name`")
    return methods


def _defined_in(module: ModuleType) -> list[type[Method]]:
    return [
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Method)
        if each.__module__ == module.__name__ and "name" in vars(each)
    ]


def _by_name(methods: Iterable[type[Method]]) -> dict[str, type[Method]]:
    named: dict[str, type[Method]] = {}
    for method in methods:
        if named.setdefault(method.name, method) is not method:
            raise InputError(f"two methods are named {method.name!r}; give one another `name`")
    return named
