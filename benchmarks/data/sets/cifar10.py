"""CIFAR10, in its binary version."""

from pathlib import Path

import numpy as np

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.reader import Download, Reader
from benchmarks.data.sampling import with_validation
from benchmarks.data.stand_ins import StandIn
from lam.taxonomy import Taxonomy

BATCH = 10_000
RECORD = np.dtype([("label", np.uint8), ("image", np.uint8, (3, 32, 32))])
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]


class Cifar10(Reader):
    name = "cifar10"
    title = "CIFAR10"
    size = "a 170 MB download"
    terms = "see https://www.cs.toronto.edu/~kriz/cifar.html"
    credit = "Krizhevsky 2009"
    files = tuple(f"cifar-10-batches-bin/{batch}.bin" for batch in _BATCHES)
    downloads = (
        Download(
            "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
            "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
            holds="cifar-10-batches-bin",
        ),
    )
    stand_in = StandIn([(each,) for each in CLASSES])

    def read(self, source: Source, files: list[Path]) -> Examples:
        batches = [_batch(path) for path in files]
        labels = np.concatenate([batch["label"] for batch in batches])

        def images(rows: np.ndarray) -> np.ndarray:
            return np.concatenate([batch["image"] for batch in batches])[rows]

        splits = with_validation(labels, len(labels) - BATCH)
        return Examples("image", Taxonomy.flat(CLASSES), labels, splits, images)


def _batch(path: Path) -> np.ndarray:
    with reading(path):
        size, expected = path.stat().st_size, BATCH * RECORD.itemsize
        if size != expected:
            raise ValueError(f"is truncated or damaged: {size:,} bytes, not {expected:,}")
        batch = np.memmap(path, RECORD, mode="r")
        if batch["label"].max() > 9:
            raise ValueError("has a label above 9")
        return batch
