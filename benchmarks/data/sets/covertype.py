"""Forest Covertype, split by row number as its publisher describes."""

from pathlib import Path

import numpy as np

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import parsed_once
from benchmarks.data.reader import Download, Reader
from benchmarks.data.stand_ins import StandIn
from lam.taxonomy import Taxonomy

CLASSES = (
    *("Spruce/Fir", "Lodgepole Pine", "Ponderosa Pine", "Cottonwood/Willow"),
    *("Aspen", "Douglas-fir", "Krummholz"),
)
N_FEATURES = 54
SPLIT_SIZES = (11_340, 3_780, 565_892)
_UNPACKED = "0a9371cef7c964b5475d6053cc3e0894a5aa6f65ad1ed3ecb01c45aa96217945"


class Covertype(Reader):
    name = "covertype"
    title = "Covertype"
    size = "75 MB once unpacked"
    terms = "unlimited reuse, if the copyright notice is kept"
    credit = "Jock A. Blackard and Colorado State University"
    files = ("covtype.data",)
    downloads = (
        Download(
            "https://archive.ics.uci.edu/ml/machine-learning-databases/covtype/covtype.data.gz",
            "sha256:614360d0257557dd1792834a85a1cdebfadc3c4f30b011d56afee7ffb5b15771",
            holds="covtype.data",
            mirrors=("https://ndownloader.figshare.com/files/5976039",),
        ),
    )
    checksums = {files[0]: f"sha256:{_UNPACKED}"}
    gigabytes = 0.1
    stand_in = StandIn([(each,) for each in CLASSES], [8, 10, 3, 1, 1, 2, 2], N_FEATURES)

    def read(self, source: Source, files: list[Path]) -> Examples:
        table = parsed_once(files[0], _parse, source.cache_dir)
        splits = np.repeat(range(3), SPLIT_SIZES)
        taxonomy = Taxonomy.flat(CLASSES)
        return Examples("table", taxonomy, table[:, -1] - 1, splits, lambda rows: table[rows, :-1])


def _parse(path: Path) -> np.ndarray:
    if not path.stat().st_size:
        raise ValueError("is empty")
    try:
        table = np.loadtxt(path, dtype=np.int16, delimiter=",", ndmin=2)
    except ValueError as error:
        # What follows the semicolon is NumPy's advice to programmers.
        raise ValueError(f"is truncated or damaged: {str(error).partition(';')[0]}") from error
    shape = (sum(SPLIT_SIZES), N_FEATURES + 1)
    if table.shape != shape:
        raise ValueError(f"is truncated or damaged: {table.shape} rows and columns, not {shape}")
    if not np.isin(table[:, -1], range(1, len(CLASSES) + 1)).all():
        raise ValueError(f"has a label outside 1 to {len(CLASSES)}")
    return table
