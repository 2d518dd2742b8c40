"""Digests of descriptions and of source code, from which cache keys are made."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("lam", "baselines", "benchmarks")
_ROOT = Path(__file__).resolve().parents[2]


def digest(description: object) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:32]


@cache
def fingerprint(path: Path) -> str:
    """A digest of a Python file and of all that it imports, installed libraries aside.

    Comments and layout do not count. Nor does `benchmarks.data`, since data has its own digest.
    """
    seen, waiting = set(), {path}
    while waiting:
        seen.add(file := waiting.pop())
        waiting |= _parse(file)[1] - seen
    return digest(sorted(_parse(file)[0] for file in seen))


@cache
def _parse(path: Path) -> tuple[str, set[Path]]:
    tree = ast.parse(path.read_bytes())
    files = {file for name in _imported_names(tree, path) for file in _own_files(name)}
    return digest(ast.unparse(tree)), files


def _imported_names(tree: ast.AST, path: Path) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = [node.module] if node.module else []
            if node.level and path.is_relative_to(_ROOT):
                module[:0] = path.relative_to(_ROOT).parts[: -node.level]
            # A relative import elsewhere is inside a package that was taken whole.
            if not node.level or path.is_relative_to(_ROOT):
                yield from (".".join([*module, alias.name]) for alias in node.names)


def _own_files(name: str) -> list[Path]:
    """The files behind an imported name, unless it belongs to Python or an installed library."""
    top, *rest = name.split(".")
    if top in sys.stdlib_module_names or name.startswith("benchmarks.data"):
        return []
    if top in _PACKAGES:
        # The last part may be a module, or a name within one.
        stems = [_ROOT.joinpath(top, *parts) for parts in (rest, rest[:-1])]
        files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
        return [file for file in files if file.is_file()][:1]
    spec = find_spec(top)
    folders = [Path(each) for each in (spec and spec.submodule_search_locations) or ()]
    files = [Path(spec.origin)] if spec and spec.origin else []
    if any({"site-packages", "dist-packages"} & set(each.parts) for each in files + folders):
        return []
    files += [file for folder in folders for file in folder.rglob("*.py")]
    return [file for file in files if file.suffix == ".py"]
