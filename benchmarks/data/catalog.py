"""Each data set's files, addresses, terms and credit, and whether it is on disk."""

import os
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data.dataset import DataError, Grade


@dataclass(frozen=True)
class Download:
    """One published file. A name that ends in .tar.gz, .tgz or .gz is unpacked as it arrives."""

    name: str
    published_at: tuple[str, ...]
    checksum: str | None  # "sha256:…", "md5:…" or "git-sha1:…", the id of a git blob
    gives: str  # the file or folder that it adds to the data set's folder
    keep: str = ""  # the folder of an archive that is wanted, if not all of `gives`

    @property
    def addresses(self) -> tuple[str, ...]:
        mirrors = os.environ.get("LAM_DATA_MIRROR", "").split()
        return tuple(f"{base.rstrip('/')}/{self.name}" for base in mirrors) or self.published_at


@dataclass(frozen=True)
class Entry:
    title: str
    size: str
    terms: str
    credit: str
    files: tuple[str, ...] = ()  # what the reader opens, photos aside
    downloads: tuple[Download, ...] = ()


def _under(
    bases: str, name: str, checksum: str | None, gives: str = "", keep: str = ""
) -> Download:
    addresses = tuple(f"{base}/{name}" for base in bases.split())
    return Download(name, addresses, checksum, gives or name, keep)


_INAT = "https://ml-inat-competition-datasets.s3.amazonaws.com/2018"
_CUB_TREE = (
    "https://raw.githubusercontent.com/cvjena/semantic-embeddings/"
    "0d4177422bafbba685fb6a0f976675864f31e09f/CUB-Hierarchy"
)
_TNBC = (
    "https://raw.githubusercontent.com/jhausserlab/NIPMAP/"
    "5057093486cb6e5125b7a4357c43091d125f15df/TMENS_analysis/data"
)
_SVHN = (
    "http://ufldl.stanford.edu/housenumbers https://cseweb.ucsd.edu/~weijian/static/datasets/svhn"
)

CATALOG = {
    "aves": Entry(
        "The birds of iNaturalist 2018",
        "a 120 GB download, of which only the birds are kept",
        "non-commercial use only, and no redistribution",
        "Van Horn et al. 2018",
        ("categories.json", "train2018.json", "val2018.json"),
        (
            # No checksum is published for the categories; gzip's own CRC is all that guards them.
            _under(_INAT, "categories.json.tar.gz", None, "categories.json"),
            _under(
                _INAT,
                "train2018.json.tar.gz",
                "md5:bfa29d89d629cbf04d826a720c0a68b0",
                "train2018.json",
            ),
            _under(
                _INAT, "val2018.json.tar.gz", "md5:f2ed8bfe3e9901cdefceb4e53cd3775d", "val2018.json"
            ),
            _under(
                _INAT,
                "train_val2018.tar.gz",
                "md5:b1c6952ce38f31868cc50ea72d066cc3",
                "train_val2018",
                keep="train_val2018/Aves",
            ),
        ),
    ),
    "cub": Entry(
        "Caltech-UCSD Birds-200-2011",
        "a 1.1 GB download",
        "non-commercial use only; the taxonomy is under the MIT licence",
        "Wah et al. 2011; taxonomy by Barz and Denzler 2020",
        (
            "hierarchy_flat.txt",
            "classes_wikispecies.txt",
            "CUB_200_2011/images.txt",
            "CUB_200_2011/image_class_labels.txt",
            "CUB_200_2011/train_test_split.txt",
            "CUB_200_2011/bounding_boxes.txt",
        ),
        (
            _under(
                _CUB_TREE,
                "hierarchy_flat.txt",
                "sha256:046e871012bc43af81d391b2fe258421490cca5b42379827789dcf20facb649e",
            ),
            _under(
                _CUB_TREE,
                "classes_wikispecies.txt",
                "sha256:c03b8ce4616043740308579634c3a6fb025c2847f0dc4f7e9fd21d90e7b78f04",
            ),
            _under(
                "https://data.caltech.edu/records/65de6-vp158/files",
                "CUB_200_2011.tgz",
                "md5:97eceeb196236b17998738112f37df78",
                "CUB_200_2011",
            ),
        ),
    ),
    "tnbc": Entry(
        "Cells of triple-negative breast cancer, by multiplexed imaging",
        "an 85 MB download",
        "see https://www.angelolab.com/mibi-data",
        "Keren et al. 2018",
        ("cellData.csv",),
        (_under(_TNBC, "cellData.csv", "git-sha1:da9017f5d1e5c9996489f1bbb1055aff3f3cd30c"),),
    ),
    "cifar10": Entry(
        "CIFAR10",
        "a 170 MB download",
        "see https://www.cs.toronto.edu/~kriz/cifar.html",
        "Krizhevsky 2009",
        (
            *(f"cifar-10-batches-bin/data_batch_{batch}.bin" for batch in range(1, 6)),
            "cifar-10-batches-bin/test_batch.bin",
        ),
        (
            _under(
                "https://www.cs.toronto.edu/~kriz",
                "cifar-10-binary.tar.gz",
                "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
                "cifar-10-batches-bin",
            ),
        ),
    ),
    "svhn": Entry(
        "Street View House Numbers",
        "a 246 MB download",
        "non-commercial use only",
        "Netzer et al. 2011",
        ("train_32x32.mat", "test_32x32.mat"),
        (
            _under(
                _SVHN,
                "train_32x32.mat",
                "sha256:435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
            ),
            _under(
                _SVHN,
                "test_32x32.mat",
                "sha256:cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
            ),
        ),
    ),
    "covertype": Entry(
        "Forest Covertype",
        "75 MB once unpacked",
        "unlimited reuse, if the copyright notice is kept",
        "Jock A. Blackard and Colorado State University",
        ("covtype.data",),
        (
            Download(
                "covtype.data.gz",
                ("https://ndownloader.figshare.com/files/5976039",),
                "sha256:614360d0257557dd1792834a85a1cdebfadc3c4f30b011d56afee7ffb5b15771",
                "covtype.data",
            ),
        ),
    ),
    "power": Entry(
        "Two classes with P(Y = 1 | x) a power of x",
        "generated, so nothing to download",
        "none",
        "the synthetic task of the Label CVaR slides",
    ),
}
NAMES = tuple(CATALOG)


def entry(name: str) -> Entry:
    if name not in CATALOG:
        raise DataError(f"There is no data set {name!r}; choose from {', '.join(NAMES)}.")
    return CATALOG[name]


def missing_files(name: str, data_dir: Path) -> list[str]:
    """The files and folders that a data set lacks, as paths from its own folder."""
    needed = [*entry(name).files, *(each.keep or each.gives for each in entry(name).downloads)]
    return [file for file in dict.fromkeys(needed) if not (data_dir / name / file).exists()]


def is_present(name: str, data_dir: Path) -> bool:
    return not missing_files(name, data_dir)


def grade_on_disk(name: str, data_dir: Path) -> Grade:
    """The grade that results would carry if nothing were downloaded."""
    if not is_present(name, data_dir):
        return "stand-in"
    differs = name == "cub" or (data_dir / name / "SOURCE.txt").exists()
    return "substitute" if differs else "official"


def describe(name: str) -> str:
    """What a user should know before a download: its size, its terms and whom to credit."""
    found = entry(name)
    return f"{found.title}: {found.size}. Terms: {found.terms}. Credit: {found.credit}."


def how_to_get(name: str) -> str:
    found = entry(name)
    if not found.downloads:
        return f"{name} is {found.size}."
    files = ", ".join(download.gives for download in found.downloads)
    return (
        f"Run `lam data fetch {name}` ({found.size}), "
        f"or put your own copy of {files} in {name}/ under the data folder."
    )
