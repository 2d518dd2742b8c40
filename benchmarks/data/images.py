"""CIFAR10 and SVHN, with 2,000 test images set aside for validation as in Liu et al. 2019."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION, Rows, Source
from benchmarks.data.files import reading
from benchmarks.data.sampling import subsample
from lam.taxonomy import Taxonomy

N_VALIDATION = 2000
CIFAR_BATCH = 10_000
CIFAR_RECORD = np.dtype([("label", np.uint8), ("image", np.uint8, (3, 32, 32))])
CIFAR_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
DIGITS = tuple("0123456789")


def read_cifar10(source: Source, files: list[Path]) -> Rows:
    batches = [_cifar_batch(path) for path in files]
    labels = [batch["label"] for batch in batches]

    def images(official_test: bool) -> np.ndarray:
        wanted = batches[-1:] if official_test else batches[:-1]
        return np.concatenate([batch["image"] for batch in wanted])

    return _rows(CIFAR_CLASSES, np.concatenate(labels[:-1]), labels[-1], images)


def _cifar_batch(path: Path) -> np.ndarray:
    with reading(path):
        size, expected = path.stat().st_size, CIFAR_BATCH * CIFAR_RECORD.itemsize
        if size != expected:
            raise ValueError(f"is truncated or damaged: {size:,} bytes, not {expected:,}")
        batch = np.memmap(path, CIFAR_RECORD, mode="r")
        if batch["label"].max() > 9:
            raise ValueError("has a label above 9")
        return batch


def read_svhn(source: Source, files: list[Path]) -> Rows:
    train, test = (_svhn_labels(path) for path in files)

    def images(official_test: bool) -> np.ndarray:
        shape = (32, 32, 3, len(test if official_test else train))
        with reading(files[official_test]):
            pixels = _matlab_variable(files[official_test], "X")
            if pixels.shape != shape or pixels.dtype != np.uint8:
                raise ValueError(f"X is {pixels.dtype} {pixels.shape}, not uint8 {shape}")
        return pixels.transpose(3, 2, 0, 1)

    return _rows(DIGITS, train, test, images)


def _svhn_labels(path: Path) -> np.ndarray:
    with reading(path):
        labels = _matlab_variable(path, "y").ravel()
        if not np.isin(labels, range(1, 11)).all():
            raise ValueError("has a label outside 1 to 10")
    return labels.astype(np.int64) % 10  # the digit 0 is stored as 10


def _matlab_variable(path: Path, name: str) -> np.ndarray:
    from scipy.io.matlab import MatReadError, loadmat  # slow to import, and only SVHN needs it

    try:
        return loadmat(path, variable_names=[name])[name]
    except (MatReadError, OSError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"is truncated or damaged: its variable {name} cannot be read") from error


def _rows(
    classes: Sequence[str],
    train: np.ndarray,
    test: np.ndarray,
    images: Callable[[bool], np.ndarray],
) -> Rows:
    """Join the official splits. `images(official_test)` reads all the images of one of them."""
    splits = np.repeat([TRAIN, TEST], [len(train), len(test)])
    splits[len(train) + subsample(test, N_VALIDATION)] = VALIDATION

    def inputs(rows: np.ndarray) -> np.ndarray:
        return images(False)[rows] if splits[rows[0]] == TRAIN else images(True)[rows - len(train)]

    return Rows("image", Taxonomy.flat(classes), np.concatenate([train, test]), splits, inputs)
