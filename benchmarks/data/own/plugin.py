"""A user's data set file, which defines a `Reader` as the files in `sets/` do."""

from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from benchmarks.config.plugins import load_plugin
from benchmarks.data.catalog import reader_in
from benchmarks.data.dataset import DataError, Examples, Source
from benchmarks.data.photos import Photos
from benchmarks.data.reader import Reader
from benchmarks.errors import InputError, explain


@dataclass(frozen=True)
class OwnFile(Reader):
    """Stands for the file's reader as plain data, which another process can be sent."""

    path: Path

    def __post_init__(self) -> None:
        if not self.path.is_file():
            raise DataError(f"there is no data set file {self.path}")
        reader = self._reader()
        # A user's data is never replaced by a stand-in.
        for field in {"name", *vars(Reader)} - {"stand_in"}:
            if not field.startswith("_") and not callable(getattr(reader, field)):
                object.__setattr__(self, field, getattr(reader, field))

    def read(self, source: Source, files: list[Path]) -> Examples:
        try:
            rows = self._reader().read(source, files)
            _check(rows)
            return replace(rows, depends_on=_contents(rows))
        except InputError:
            raise
        except Exception as error:
            raise DataError(f"{self.path}: {explain(error)}") from error

    def _reader(self) -> Reader:
        return reader_in(load_plugin(self.path))


def _check(rows: Examples) -> None:
    if not isinstance(rows, Examples):
        raise TypeError(f"read must return examples(…), not {type(rows).__name__}")
    if rows.labels.shape != rows.splits.shape:
        raise ValueError(f"there are {len(rows.labels):,} labels, but {len(rows.splits):,} splits")
    rows.taxonomy.labels_at(0, rows.labels)  # which refuses any that is no leaf
    if rows.groups is not None:
        groups = np.unique(np.stack([rows.groups, rows.splits])[:, rows.splits >= 0], axis=1)[0]
        if len(across := groups[1:][groups[1:] == groups[:-1]]):
            row = (rows.groups == across[0]).argmax()
            raise ValueError(f"the group of row {row} lies in more than one split")


def _contents(rows: Examples) -> object:
    """The inputs themselves, which covers whatever code and files they were made from."""
    if isinstance(rows.inputs, Photos):
        return [photo.box for photo in rows.inputs.photos]  # `load` digests their files.
    members = (np.flatnonzero(rows.splits == split) for split in range(3))
    inputs = (np.ascontiguousarray(rows.inputs(each)) for each in members if len(each))
    return [[str(each.dtype), each.shape, sha256(each.data).hexdigest()] for each in inputs]
