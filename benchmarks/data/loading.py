"""From a reader's examples to a `Dataset`: caps, groups, standardisation, grade and digest."""

import inspect
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch

from benchmarks.config.fingerprint import fingerprint
from benchmarks.data import catalog
from benchmarks.data.dataset import (
    SPLITS,
    TRAIN,
    DataError,
    Dataset,
    Examples,
    Grade,
    Source,
    Split,
)
from benchmarks.data.files import digest_files, stamp
from benchmarks.data.photos import Photos
from benchmarks.data.reader import Reader
from benchmarks.data.sampling import blocks, subsample
from benchmarks.store import digest


def reader_of(source: Source) -> Reader:
    return source.own or catalog.built_in(source.name)


def load(source: Source) -> Dataset:
    """The data set that `source` describes. Callers share the result, so must not change it."""
    if source.pixels < 1 or (source.max_rows is not None and source.max_rows < 1):
        raise DataError("pixels and max_rows must be at least 1.")
    reader = reader_of(source)
    if source.stand_in and reader.stand_in:
        return _load(source, ())
    if missing := reader.missing(source.data_dir):
        advice = "" if source.own else f" {catalog.how_to_get(source.name)}"
        raise DataError(f"{missing[0]} is missing.{advice}")
    return _load(source, tuple(map(stamp, reader.paths(source.data_dir))))


@lru_cache(maxsize=16)
def _load(source: Source, _stamps: tuple[object, ...]) -> Dataset:
    """`_stamps` is only part of the memo's key: a file edited in mid-process is read again."""
    reader = reader_of(source)
    grade: Grade
    if source.stand_in and reader.stand_in:
        files, rows = [], reader.stand_in.generate(source.name)
        grade, note = "stand-in", "Generated data, in place of the real data set."
    else:
        files = reader.paths(source.data_dir)
        rows = reader.read(source, files)
        grade, note = catalog.grade(reader, source.data_dir) if reader.files else ("official", "")
    if not 0 <= source.fold < rows.folds:
        raise DataError(f"{source.name} has no fold {source.fold}")
    chosen = _choose_rows(rows, source, files)
    photos = rows.inputs.photos if isinstance(rows.inputs, Photos) else ()
    file_digest = digest_files([*files, *(photo.path for photo in photos)])
    train, validation, test = splits = [_split(rows, each, chosen[TRAIN]) for each in chosen]
    outcome = [np.stack([each, s.labels, s.groups]) for each, s in zip(chosen, splits, strict=True)]
    depends_on = [
        [source.name, file_digest, rows.taxonomy.paths],
        [rows.depends_on, source.pixels if photos else None],
        [fingerprint(Path(file)) for file in (inspect.getfile(type(reader)), __file__)],
        # NumPy does not promise the same shuffle in every release, so the outcome is named too.
        [sha256(each.tobytes()).hexdigest() for each in outcome],
    ]
    return Dataset(
        name=source.name,
        title=reader.title or source.name,
        grade=grade,
        note=f"{rows.note} {note}".strip(),
        kind=rows.kind,
        taxonomy=rows.taxonomy,
        train=train,
        validation=validation,
        test=test,
        digest=digest(depends_on),
        file_digest=file_digest,
        folds=rows.folds,
        grouped=rows.groups is not None,
    )


def _choose_rows(rows: Examples, source: Source, files: list[Path]) -> list[np.ndarray]:
    chosen = []
    for split, split_name in enumerate(SPLITS):
        members = np.flatnonzero(rows.splits == split)
        if not len(members) and (split, rows.kind) != (TRAIN, "scores"):
            where = files[0] if len(files) == 1 else source.name
            raise DataError(f"{where}: too few rows, for none is left for the {split_name} split")
        groups = None if rows.groups is None else rows.groups[members]
        size = source.max_rows or len(members)
        chosen.append(members[subsample(rows.labels[members], size, groups)])
    return chosen


def _split(rows: Examples, members: np.ndarray, training: np.ndarray) -> Split:
    # Every fold numbers the groups of all rows alike, so that their test rows can be joined.
    among = members if rows.folds == 1 else np.arange(len(rows.labels))
    if rows.groups is None:
        groups = blocks(rows.labels[among], None if rows.copies is None else rows.copies[among])
    else:
        groups = np.unique(rows.groups[among], return_inverse=True)[1]
    return Split(
        torch.from_numpy(rows.labels[members].astype(np.int64)),
        torch.from_numpy(groups if rows.folds == 1 else groups[members]),
        partial(_inputs, rows, members, training),
        members if rows.ids is None else rows.ids[members],
    )


def _inputs(rows: Examples, members: np.ndarray, training: np.ndarray) -> torch.Tensor:
    if not len(members):
        return torch.empty(0, rows.taxonomy.n_leaves)
    if rows.kind != "table":
        return torch.from_numpy(np.ascontiguousarray(rows.inputs(members)))
    reference = rows.inputs(training)
    if rows.scaling:
        return torch.from_numpy(rows.scaling(reference)(rows.inputs(members)))
    mean = reference.mean(axis=0, dtype=np.float64)
    # Rounding can give a constant column a tiny deviation, so constancy is tested exactly.
    scale = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0, dtype=np.float64), 1)
    centred = rows.inputs(members) - mean
    centred /= scale
    return torch.from_numpy(centred.astype(np.float32, order="C"))
