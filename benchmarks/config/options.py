"""What the command line was asked for. It imports nothing heavy, so that `--help` is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmarks.data import OwnTable


@dataclass(frozen=True)
class DataOptions:
    """`birds` is `aves`, `cub`, or None for iNaturalist if it is on disk and otherwise CUB."""

    data_dir: Path
    cache_dir: Path
    download: bool = True
    birds: str | None = None
    table: "OwnTable | None" = None


@dataclass(frozen=True)
class SlurmOptions:
    """What each job asks the cluster for. None leaves a choice to the cluster."""

    partition: str | None = None
    minutes: int = 240
    gpus: int = 1


@dataclass(frozen=True)
class Options:
    """`changes` are to the profile, each as `dotted.key=value`."""

    data: DataOptions
    out: Path = Path("reports")
    profile: str = "standard"
    changes: tuple[str, ...] = ()
    device: str = "auto"
    jobs: int | None = None
    slurm: SlurmOptions | None = None
