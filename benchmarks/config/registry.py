"""Finds methods by name in `baselines/`, or in a user's file, and names classes as plain data."""

import pkgutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import baselines
from benchmarks.config.fingerprint import digest, fingerprint
from benchmarks.errors import InputError, explain, unknown
from lam.methods.layerwise import LAM
from lam.methods.method import Method

_FILE_MODULE = "_lam_method_"


@dataclass(frozen=True)
class Code:
    """A class, in a form that another process can load and that a cache key can name."""

    module: str
    file: Path
    name: str

    @classmethod
    def of(cls, thing: type) -> "Code":
        module = sys.modules[thing.__module__]
        if getattr(module, thing.__name__, None) is not thing:
            raise InputError(f"{thing.__name__} must be defined at the top level of its file")
        return cls(module.__name__, Path(str(module.__file__)), thing.__name__)

    def load(self) -> Any:
        from_file = self.module.startswith(_FILE_MODULE)
        return getattr(_run_file(self.file) if from_file else import_module(self.module), self.name)

    def describe(self) -> tuple[str, str]:
        self.load()  # A user's file puts its folder on the path, where its imports are found.
        return self.name, fingerprint(self.file)


@cache
def built_in() -> dict[str, type[Method]]:
    """LAM, and every method in `baselines/`."""
    names = [module.name for module in pkgutil.iter_modules(baselines.__path__)]
    found = [each for name in names for each in _defined_in(import_module(f"baselines.{name}"))]
    return _by_name([LAM, *found])


def resolve(names_or_files: Iterable[str]) -> dict[str, type[Method]]:
    """The methods that a command line asks for."""
    methods: list[type[Method]] = []
    for word in names_or_files:
        if word in built_in():
            methods.append(built_in()[word])
        elif word.endswith(".py") or Path(word).is_file():
            methods += from_file(Path(word))
        else:
            raise unknown("method", word, built_in())
    return _by_name(methods)


def from_file(path: Path) -> list[type[Method]]:
    """The methods that a file defines."""
    if not path.is_file():
        raise InputError(f"there is no method file {path}")
    if not (methods := _defined_in(_run_file(path.resolve()))):
        raise InputError(f"{path} defines no subclass of lam.Method that has a `name`")
    return methods


@cache
def _run_file(path: Path) -> ModuleType:
    module = ModuleType(_FILE_MODULE + digest(str(path)))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))
    try:
        # Not importlib, whose bytecode cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path.name} cannot be loaded: {explain(error)}") from error
    return module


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
