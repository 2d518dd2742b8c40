"""What a plug-in depends on beside its code: the files and environment variables that it reads."""

import ast
import os
from collections.abc import Iterable
from pathlib import Path

from benchmarks.config.fingerprint import code
from benchmarks.errors import is_library, is_ours
from benchmarks.store import digest, file_digest

# By name, a digest of a file or of a variable, whose name then starts with $. Empty if absent.
State = dict[str, str]
_SYSTEM = (("proc",), ("sys",), ("dev",))


class Reads:
    """Some reads are known only once the code has run, so they cannot be in a cache key. They are
    stored with a result, which is used only while they are unchanged.

    They are the files that Python opens for the plug-in. To those come the files and variables that
    a string in its code names, since compiled libraries open files unseen.
    """

    def __init__(self, plugin: Path) -> None:
        self._plugin = plugin
        self._opened: State = {}
        self._ignored: set[Path] = set()
        self._strings: set[str] = set()
        self._digests: dict[tuple[object, ...], str] = {}
        self._hashing = False

    def expect(self, sources: Iterable[Path]) -> None:
        """Take note of the source files that the cache key already names."""
        for file in sources:
            self._ignored.add(file)
            if not is_ours(file):
                constants = (
                    each for each in ast.walk(code(file)) if isinstance(each, ast.Constant)
                )
                self._strings |= {each.value for each in constants if isinstance(each.value, str)}

    def note(self, path: object, flags: int) -> None:
        """Called as the plug-in opens a file. One that it overwrites is an output."""
        if self._hashing or not isinstance(path, str | bytes | os.PathLike):
            return
        file = Path(name := os.fsdecode(path)).resolve()
        if flags & (os.O_WRONLY | os.O_TRUNC) and name not in self._opened:
            self._ignored.add(file)
        elif not (is_library(file) or is_ours(file) or file.parts[1:2] in _SYSTEM):
            self._opened[name] = self._digest(name)

    def state(self) -> State:
        """All that was read so far, as it was then."""
        found = self._inputs(self._named() | self._opened)
        # A copy of the plug-in in another folder has the same key, but other files beside it.
        return found and found | {"": str(self._plugin)}

    def are_unchanged(self, stored: State) -> bool:
        now = {name: self._digest(name) if name else str(self._plugin) for name in stored}
        return now == stored and self._inputs(self._named()).keys() <= stored.keys()

    def _inputs(self, found: State) -> State:
        return {
            name: each for name, each in found.items() if Path(name).resolve() not in self._ignored
        }

    def _named(self) -> State:
        texts = [each for each in self._strings if each.isprintable() and 0 < len(each) < 250]
        names = [name for each in texts for name in (each, str(self._plugin.parent / each))]
        found = {name: self._digest(name) for name in [*names, *(f"${each}" for each in texts)]}
        return {name: value for name, value in found.items() if value}

    def _digest(self, name: str) -> str:
        if name.startswith("$"):
            return digest(os.environ[name[1:]]) if name[1:] in os.environ else ""
        if not os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises on a name too long)
            return ""
        status = Path(name).stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if (name, version) not in self._digests:
            self._hashing = True
            try:
                self._digests[name, version] = file_digest(Path(name))
            finally:
                self._hashing = False
        return self._digests[name, version]
