"""From a reader's rows to a `Dataset`: caps, groups, standardisation, grade and digest."""

from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch

from benchmarks.data import birds, catalog, covertype, images, power, stand_ins, tnbc, user_table
from benchmarks.data.dataset import DataError, Dataset, Grade, Rows, Source, Split
from benchmarks.data.files import digest_files, digest_of, reading
from benchmarks.data.sampling import blocks, subsample

Reader = Callable[[Source, list[Path]], Rows]
READERS: dict[str, Reader] = {
    "aves": birds.read_aves,
    "cub": birds.read_cub,
    "tnbc": tnbc.read,
    "cifar10": images.read_cifar10,
    "svhn": images.read_svhn,
    "covertype": covertype.read,
    "power": power.generate,
    "table": user_table.read,
}
# With the reader's own file, the code that decides what is in the arrays.
SHARED_CODE = ("loading.py", "sampling.py", "photos.py", "csv_file.py")


def load(source: Source) -> Dataset:
    """The data set that `source` describes. Callers share the result, so must not change it."""
    if source.pixels < 1 or (source.max_rows is not None and source.max_rows < 1):
        raise DataError("pixels and max_rows must be at least 1.")
    stamps = []
    for path in _files(source):
        with reading(path):
            status = path.stat()
        stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return _load(source, tuple(stamps))


def _stands_in(source: Source) -> bool:
    return source.stand_in and source.name not in ("power", "table")


def _files(source: Source) -> list[Path]:
    if source.name == "table":
        if source.table is None:
            raise DataError("The data set 'table' needs a file and its label columns.")
        return [source.table.path]
    names = catalog.entry(source.name).files
    if _stands_in(source):
        return []
    folder = source.data_dir / source.name
    if missing := catalog.missing_files(source.name, source.data_dir):
        raise DataError(f"{folder / missing[0]} is missing. {catalog.how_to_get(source.name)}")
    return [folder / name for name in names]


@lru_cache(maxsize=16)
def _load(source: Source, _stamps: tuple[object, ...]) -> Dataset:
    """`_stamps` is only part of the memo's key: a file edited in mid-process is read again."""
    reader = stand_ins.generate if _stands_in(source) else READERS[source.name]
    files = _files(source)
    rows = reader(source, files)
    chosen = _choose_rows(rows, source)
    grade, note = _grade(source)
    file_digest = digest_files([*files, *rows.photos])
    code = [Path(reader.__code__.co_filename), *map(Path(__file__).with_name, SHARED_CODE)]
    digest = digest_of(
        source.name,
        file_digest,
        _options(source, rows),
        rows.taxonomy.paths,
        [path.read_text(encoding="utf-8") for path in code],
        # NumPy does not promise the same shuffle in every release, so the outcome is named too.
        [sha256(np.stack([each, rows.labels[each]]).tobytes()).hexdigest() for each in chosen],
    )
    train, validation, test = (_split(rows, each, chosen[0]) for each in chosen)
    return Dataset(
        name=source.name,
        grade=grade,
        note=f"{rows.note} {note}".strip(),
        kind=rows.kind,
        taxonomy=rows.taxonomy,
        train=train,
        validation=validation,
        test=test,
        digest=digest,
        file_digest=file_digest,
    )


def _choose_rows(rows: Rows, source: Source) -> list[np.ndarray]:
    chosen = []
    for split, split_name in enumerate(("training", "validation", "test")):
        members = np.flatnonzero(rows.splits == split)
        if not len(members):
            where = source.table.path if source.table else source.data_dir / source.name
            raise DataError(f"{where}: too few rows, for none is left as {split_name} data")
        groups = None if rows.groups is None else rows.groups[members]
        size = source.max_rows or len(members)
        chosen.append(members[subsample(rows.labels[members], size, groups)])
    return chosen


def _options(source: Source, rows: Rows) -> tuple[object, ...]:
    """The options that apply to this data set, beyond those that only choose its rows."""
    if source.name == "power":
        return float(source.imbalance), int(source.seed)
    if source.name == "table" and source.table:
        return source.table.labels, source.table.group
    return (source.pixels,) if rows.kind == "photo" else ()


def _grade(source: Source) -> tuple[Grade, str]:
    if _stands_in(source):
        return "stand-in", "Generated data, in place of the real data set."
    if source.name == "table":
        return "official", ""
    path = source.data_dir / source.name / "SOURCE.txt"
    with reading(path):
        note = " ".join(path.read_text(encoding="utf-8-sig").split()) if path.exists() else ""
    return catalog.grade_on_disk(source.name, source.data_dir), note


def _split(rows: Rows, members: np.ndarray, training: np.ndarray) -> Split:
    labels = rows.labels[members].astype(np.int64)
    if rows.groups is None:
        groups = blocks(labels)
    else:
        groups = np.unique(rows.groups[members], return_inverse=True)[1]
    inputs = partial(_inputs, rows, members, training)
    return Split(torch.from_numpy(labels), torch.from_numpy(groups), inputs)


def _inputs(rows: Rows, members: np.ndarray, training: np.ndarray) -> torch.Tensor:
    if rows.kind != "table":
        return torch.from_numpy(np.ascontiguousarray(rows.inputs(members)))
    reference = rows.inputs(training)
    mean = reference.mean(axis=0, dtype=np.float64)
    # Rounding can give a constant column a tiny deviation, so constancy is tested exactly.
    scale = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0, dtype=np.float64), 1)
    centred = rows.inputs(members) - mean
    centred /= scale
    return torch.from_numpy(centred.astype(np.float32, order="C"))
