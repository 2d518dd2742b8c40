"""Digests of source code, in which comments, docstrings and layout do not count."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from benchmarks import ROOT
from benchmarks.errors import PACKAGES, is_library, is_ours
from benchmarks.store import digest

# These choose and store work, and play no part in its result.
_BYSTANDERS = ("benchmarks.config", "benchmarks.errors", "benchmarks.store")


@cache
def fingerprint(path: Path, folders: tuple[str, ...] = (), skip: tuple[str, ...] = ()) -> str:
    """A digest of a Python file and of all that it imports, but the packages in `skip`.

    A user's imports are looked for in `folders` first, and their libraries count by version.
    """
    files, libraries = imported(path, folders, skip)
    return digest([sorted(_parse(file)[0] for file in files), sorted(map(_version, libraries))])


def imported(
    path: Path, folders: tuple[str, ...] = (), skip: tuple[str, ...] = ()
) -> tuple[set[Path], set[str]]:
    """The source files that a file leads to, itself included, and the libraries of users' files."""
    files, libraries, waiting = set(), set(), {path}
    while waiting:
        files.add(file := waiting.pop())
        for name in _parse(file)[1]:
            top = name.partition(".")[0]
            if top in PACKAGES:
                waiting |= _our_files(name) if not name.startswith(_BYSTANDERS + skip) else set()
            elif not is_ours(file):
                waiting |= (found := _users_files(top, folders))
                libraries |= set() if found or top in sys.stdlib_module_names else {top}
        waiting -= files
    return files, libraries - {"torch", "numpy"}


def code(path: Path) -> ast.Module:
    """A file's syntax tree, less its docstrings."""
    tree = ast.parse(path.read_bytes(), path)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_prose(each)]
    return tree


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _parse(path: Path) -> tuple[str, set[str]]:
    tree = code(path)
    return digest(ast.dump(tree)), set(_imported_names(tree, path))


def _imported_names(tree: ast.AST, path: Path) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        # A relative import in a user's file is inside a package that was taken whole.
        elif isinstance(node, ast.ImportFrom) and (not node.level or is_ours(path)):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            for alias in node.names:
                yield ".".join(filter(None, [*package, node.module, alias.name]))


def _our_files(name: str) -> set[Path]:
    """The last part of a name may be a module, or something within one."""
    stems = [ROOT.joinpath(*parts) for parts in (name.split("."), name.split(".")[:-1]) if parts]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return set([file for file in files if file.is_file()][:1])


def _users_files(top: str, folders: tuple[str, ...]) -> set[Path]:
    """All files of a module or package, unless it belongs to Python or an installed library."""
    spec = PathFinder.find_spec(top, list(folders))
    if not (spec and spec.origin) and top != "__main__":
        spec = find_spec(top) or spec
    packages = [Path(each) for each in (spec and spec.submodule_search_locations) or ()]
    files = [Path(spec.origin)] if spec and spec.origin else []
    files += [file for each in packages if not is_library(each) for file in each.rglob("*.py")]
    return {file for file in files if file.suffix == ".py" and not is_library(file)}


@cache
def _version(library: str) -> list[str]:
    return [library, *map(version, packages_distributions().get(library, ()))]
