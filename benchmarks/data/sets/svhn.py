"""Street View House Numbers, as cropped digits."""

import zlib
from pathlib import Path

import numpy as np

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.reader import Download, Reader
from benchmarks.data.sampling import with_validation
from benchmarks.data.stand_ins import StandIn
from lam.taxonomy import Taxonomy

_SERVER = "http://ufldl.stanford.edu/housenumbers"
_MIRROR = "https://cseweb.ucsd.edu/~weijian/static/datasets/svhn"
_CHECKSUMS = {
    "train_32x32.mat": "sha256:435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
    "test_32x32.mat": "sha256:cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
}


class Svhn(Reader):
    name = "svhn"
    title = "SVHN"
    size = "a 246 MB download"
    terms = "non-commercial use only"
    credit = "Netzer et al. 2011"
    files = tuple(_CHECKSUMS)
    downloads = tuple(
        Download(f"{_SERVER}/{name}", checksum, mirrors=(f"{_MIRROR}/{name}",))
        for name, checksum in _CHECKSUMS.items()
    )
    gigabytes = 0.5
    stand_in = StandIn([(digit,) for digit in "0123456789"])

    def read(self, source: Source, files: list[Path]) -> Examples:
        train, test = map(_labels, files)

        def images(rows: np.ndarray) -> np.ndarray:
            if rows[0] < len(train):
                return _images(files[0], len(train))[rows]
            return _images(files[1], len(test))[rows - len(train)]

        labels = np.concatenate([train, test])
        splits = with_validation(labels, len(train))
        return Examples("image", Taxonomy.flat(10), labels, splits, images)


def _images(path: Path, count: int) -> np.ndarray:
    with reading(path):
        pixels, shape = _matlab_variable(path, "X"), (32, 32, 3, count)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise ValueError(f"X is {pixels.dtype} {pixels.shape}, not uint8 {shape}")
    return pixels.transpose(3, 2, 0, 1)


def _labels(path: Path) -> np.ndarray:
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
