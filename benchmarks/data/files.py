"""Digests of files, one error for all their faults, and arrays kept on disk."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock

from benchmarks.data.dataset import DataError


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Turn what a parser raises into a `DataError` of one line that names `path`."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except DataError:
        raise
    except KeyError as error:
        raise DataError(f"{path}: has no entry {error}") from error
    except expected as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise DataError(f"{path}: {' '.join(cause.split())}") from error


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def digest_files(paths: Iterable[Path]) -> str:
    """One digest of the files' contents, in order. Sizes and dates can lie, so all is read."""
    digests = []
    for path in paths:
        with reading(path), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest_of(*digests)


def cached_array(cache_dir: Path, key: str, write: Callable[[BinaryIO], None]) -> np.ndarray:
    """Map the .npy file that `write` produces, calling it only if there is no intact copy.

    The checksum is written last and checked on each use, so a file that a kill, a full disk or
    later damage left wrong is made again. Changes to the array never reach the file.
    """
    path = cache_dir / "arrays" / f"{key}.npy"
    checksum, partial = path.with_suffix(".sha256"), path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        stored = path.exists() and checksum.exists()
        if not stored or checksum.read_bytes() != digest_files([path]).encode():
            try:
                with partial.open("wb") as file:
                    write(file)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            checksum.write_text(digest_files([path]))
        return np.load(path, mmap_mode="c")


def parsed_once(path: Path, parse: Callable[[Path], np.ndarray], cache_dir: Path) -> np.ndarray:
    """`parse(path)`, kept until the file or the module that defines `parse` changes."""

    def write(file: BinaryIO) -> None:
        with reading(path):
            array = parse(path)
        np.save(file, array)

    return cached_array(cache_dir, digest_files([path, Path(parse.__code__.co_filename)]), write)
