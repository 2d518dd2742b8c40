"""Digests, and files that are whole or absent: the one store behind every cache."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock


def digest(description: object) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's contents. Sizes and dates can lie, so all is read."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class StoredFile:
    """A file beside a checksum of its name and contents.

    The checksum is written last and checked on each use, so a file that a kill, a full disk or
    later damage left wrong counts as absent.
    """

    path: Path

    def lock(self) -> FileLock:
        """Held while the file is made, so that runs which share a cache do not repeat work."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"))

    def is_whole(self) -> bool:
        try:
            return self._checksum.read_bytes() == self._expected(self.path)
        except FileNotFoundError:
            return False

    def write(self, fill: Callable[[BinaryIO], object]) -> None:
        """Store what `fill` writes, whole or not at all. The caller holds the lock."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_suffix(".partial")
        try:
            with partial.open("wb") as file:
                fill(file)
            checksum = self._expected(partial)
            partial.replace(self.path)
            self._checksum.write_bytes(checksum)
        finally:
            partial.unlink(missing_ok=True)

    def remove(self) -> None:
        for path in self._checksum, self.path:
            path.unlink(missing_ok=True)

    @property
    def _checksum(self) -> Path:
        return self.path.with_suffix(".sha256")

    def _expected(self, contents: Path) -> bytes:
        return digest([self.path.name, file_digest(contents)]).encode()
