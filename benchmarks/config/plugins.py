"""Runs a user's Python file with the modules beside it, and apart from any other user's file."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, ClassVar

from benchmarks.config.fingerprint import fingerprint, imported
from benchmarks.config.reads import Reads
from benchmarks.errors import InputError, explain, is_library, is_ours
from benchmarks.store import digest
from lam.methods import pairing


class Plugin:
    """A user's file. Its modules are in `sys.modules` only until another plug-in is activated, so
    two may each have a `helper.py`.

    Attributes:
        folders: Where its imports are looked for: beside it, and any that it adds to `sys.path`.
        names: The top-level names of its modules.
        reads: What it has read in this process, beside its code.
    """

    _known: ClassVar[list["Plugin"]] = []  # The active one is last.

    def __init__(self, file: Path) -> None:
        self.file = file
        self.folders: tuple[str, ...] = (str(file.parent),)
        self.module = ModuleType(f"_lam_plugin_{digest(str(file))}")
        self.module.__file__ = str(file)
        self.names, self.reads = {self.module.__name__}, Reads(file)
        self._modules, self._path = {self.module.__name__: self.module}, list(sys.path)
        _watch()
        self.activate()
        try:
            exec(_Uncached("", str(file)).get_code(""), vars(self.module))
            self.folders = self.search_path()
            self.reads.expect(imported(file, self.folders)[0])
            self._refuse_hidden_modules()
        except (Exception, SystemExit) as error:
            raise InputError(f"{file.name} cannot be loaded: {explain(error)}") from error
        finally:
            sys.path[:] = [
                each for each in sys.path if each in self._path or is_library(Path(each))
            ]

    def activate(self) -> None:
        if self._known[-1:] == [self]:
            return
        for last in self._known[-1:]:
            own = [name for name in sys.modules if name.partition(".")[0] in last.names]
            last._modules = {name: sys.modules.pop(name) for name in own}
        sys.modules.update(self._modules)
        self._known[:] = [*(each for each in self._known if each is not self), self]

    def search_path(self) -> tuple[str, ...]:
        added = [str(each) for each in sys.path if each not in self._path]
        return (*(each for each in added if not is_library(Path(each))), *self.folders)

    def defines(self, thing: type) -> bool:
        modules = sys.modules if self._known[-1] is self else self._modules
        is_own = thing.__module__.partition(".")[0] in self.names
        return is_own and getattr(modules.get(thing.__module__), thing.__name__, None) is thing

    def _refuse_hidden_modules(self) -> None:
        """Python looks for no module that is already loaded, such as `statistics`."""
        for file in imported(self.file, self.folders)[0] - {self.file}:
            loaded = sys.modules.get(file.stem)
            beside = str(file.parent) in self.folders and not is_ours(file)
            if beside and loaded and getattr(loaded, "__file__", None) != str(file):
                raise InputError(f"another module named {file.stem} hides {file.name}; rename it")


@cache
def _plugin(file: Path) -> Plugin:
    return Plugin(file)


def load_plugin(path: Path) -> ModuleType:
    """The module of a user's file, which is run once in a process."""
    (plugin := _plugin(path.resolve())).activate()
    return plugin.module


@dataclass(frozen=True)
class Code:
    """A class, in a form that another process can load and that a cache key can name.

    `plugin` is the user's file that leads to it, unless it can simply be imported. A pairing of
    a loss and a rule is made again from its two `parts`.
    """

    module: str
    file: Path
    name: str
    plugin: Path | None = None
    parts: tuple["Code", ...] = ()

    @classmethod
    def of(cls, thing: type) -> "Code":
        if parts := getattr(thing, "parts", ()) if thing.__module__ == pairing.__name__ else ():
            return cls(
                pairing.__name__, Path(pairing.__file__), "paired", None, (*map(cls.of, parts),)
            )
        owner = next((each for each in Plugin._known if each.defines(thing)), None)
        if owner:
            owner.activate()
        module = sys.modules.get(thing.__module__)
        if not module or getattr(module, thing.__name__, None) is not thing:
            raise InputError(f"{thing.__name__} must be defined at the top level of its file")
        file = Path(str(module.__file__))
        return cls(module.__name__, file, thing.__name__, owner.file if owner else None)

    def load(self) -> Any:
        if self.parts:
            return pairing.paired(*(each.load() for each in self.parts))
        if self.plugin:
            load_plugin(self.plugin)
        return getattr(import_module(self.module), self.name)

    def describe(self) -> tuple[str, str]:
        """Its name and its code. A plug-in's class may have been changed by any of its files."""
        if self.parts:
            return self.name, digest([fingerprint(self.file), *map(Code.describe, self.parts)])
        if not self.plugin:
            return self.name, fingerprint(self.file)
        load_plugin(self.plugin)
        return self.name, fingerprint(self.plugin, _plugin(self.plugin).folders)

    @property
    def reads(self) -> Reads:
        return _plugin(self.plugin).reads


class _Uncached(SourceFileLoader):
    """Python's bytecode cache misses an edit made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    """Serves the imports of a plug-in's code from its own folders, as for a script."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        top, plugin = name.partition(".")[0], _caller()
        if not plugin or (path and top not in plugin.names):
            return None
        spec = PathFinder.find_spec(name, path or plugin.search_path())
        # A plain folder counts as a package only if there is no real one of its name.
        if not spec or not (path or spec.origin or not _is_installed(name)):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Uncached(name, spec.loader.path)
        plugin.names.add(top)
        return spec


def _is_installed(name: str) -> bool:
    return name in sys.stdlib_module_names or bool(
        getattr(PathFinder.find_spec(name), "origin", "")
    )


def _caller() -> Plugin | None:
    """The active plug-in, if its code is on the call stack."""
    plugin = Plugin._known[-1]
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] not in plugin.names:
        frame = frame.f_back
    return plugin if frame else None


@cache
def _watch() -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and Plugin._known and (plugin := _caller()):
            plugin.reads.note(arguments[0], flags=arguments[2])

    sys.addaudithook(audit)
    sys.meta_path.insert(0, _Finder())
