"""One error for all the faults of a file, and arrays kept on disk."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from benchmarks.config.fingerprint import fingerprint
from benchmarks.data.dataset import DataError
from benchmarks.store import StoredFile, digest, file_digest


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Turn what a parser raises into a `DataError` of one line that names `path`."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except DataError:
        raise
    except json.JSONDecodeError as error:
        raise DataError(f"{path}: is truncated or damaged: {error}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except KeyError as error:
        raise DataError(f"{path}: has no entry {error}") from error
    except expected as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise DataError(f"{path}: {' '.join(cause.split())}") from error


def digest_files(paths: Iterable[Path]) -> str:
    """One digest of the files' contents, in order."""
    digests = []
    for path in paths:
        with reading(path):
            digests.append(_file_digest(path, stamp(path)))
    return digest(digests)


def has_checksum(path: Path, checksums: str) -> bool:
    """Whether it has any of these. `git-sha1:` gives the id of a git blob."""
    for algorithm, _, expected in (each.partition(":") for each in checksums.split()):
        with reading(path), path.open("rb") as file:
            start = b"blob %d\0" % path.stat().st_size if algorithm == "git-sha1" else b""
            found = hashlib.new(algorithm.removeprefix("git-"), start, usedforsecurity=False)
            while chunk := file.read(1 << 20):
                found.update(chunk)
            if found.hexdigest() == expected:
                return True
    return False


def stamp(path: Path) -> tuple[int, ...]:
    """What tells a running process that a file has changed. No cache on disk relies on it."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _file_digest(path: Path, _stamp: tuple[int, ...]) -> str:
    return file_digest(path)


def cached_array(cache_dir: Path, key: object, write: Callable[[BinaryIO], None]) -> np.ndarray:
    """Map the .npy file that `write` makes once for this key. Changes never reach it."""
    stored = StoredFile(cache_dir / "arrays" / f"{digest(key)}.npy")
    with stored.lock():
        if not stored.is_whole():
            stored.write(write)
        return np.load(stored.path, mmap_mode="c")


def parsed_once(path: Path, parse: Callable[[Path], np.ndarray], cache_dir: Path) -> np.ndarray:
    """`parse(path)`, kept until the file or the code of `parse` changes."""

    def write(file: BinaryIO) -> None:
        with reading(path):
            array = parse(path)
        np.save(file, array)

    key = [digest_files([path]), fingerprint(Path(inspect.getfile(parse)))]
    return cached_array(cache_dir, key, write)
