"""The contract of a data set: subclass `Reader`."""

import os
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import has_checksum
from benchmarks.data.stand_ins import StandIn


@dataclass(frozen=True)
class Download:
    """One published file. A name that ends in .tar.gz, .tgz or .gz is unpacked as it arrives."""

    address: str
    checksum: str  # such as "sha256:…" or "md5:…"; of several with spaces between, any one
    holds: str = ""  # the file or folder to unpack from it
    mirrors: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]

    @property
    def is_packed(self) -> bool:
        return self.name.endswith((".gz", ".tgz"))

    @property
    def gives(self) -> str:
        """What it adds to the data set's folder."""
        return self.holds or self.name

    @property
    def addresses(self) -> list[str]:
        bases = os.environ.get("LAM_DATA_MIRROR", "").split()
        own = [f"{base.rstrip('/')}/{self.name}" for base in bases]
        return own or [self.address, *self.mirrors]


class Reader:
    """A data set. A subclass gives `name` and `read`, and whatever else applies."""

    name: str
    title = ""  # as figures and tables show it
    size = "nothing to download"
    terms = "not stated"
    credit = "not stated"
    files: tuple[str, ...] = ()  # what `read` opens, photos aside, from <data folder>/<name>
    downloads: tuple[Download, ...] = ()
    checksums: dict[str, str] = {}  # of those `files` that come out of a packed download
    gigabytes = 0.0  # of disk that the download needs
    on_request = False  # whether it is so large that only `lam data fetch` may download it
    is_substitute = False  # whether it takes the place of the set that a source used
    stand_in: StandIn | None = None

    def read(self, source: Source, files: list[Path]) -> Examples:
        """Every row with its label and split. `files` are the paths of `self.files`."""
        raise NotImplementedError

    def paths(self, data_dir: Path) -> list[Path]:
        return [data_dir / self.name / file for file in self.files]

    def missing(self, data_dir: Path) -> list[Path]:
        downloaded = [data_dir / self.name / each.gives for each in self.downloads]
        return [path for path in self.paths(data_dir) + downloaded if not path.exists()]

    def damaged(self, data_dir: Path) -> Path | None:
        """The first file that is not as its publisher gives it."""
        plain = {each.gives: each.checksum for each in self.downloads if not each.is_packed}
        for file, checksum in (plain | self.checksums).items():
            if not has_checksum(path := data_dir / self.name / file, checksum):
                return path
        return None
