"""What the command line was asked for. `cli.setup` resolves it, and nothing below sees it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SlurmOptions:
    """What each job asks the cluster for. None leaves a choice to the cluster."""

    partition: str | None = None
    minutes: int = 240
    gpus: int = 1


@dataclass(frozen=True)
class Options:
    """The options that `lam reproduce` and `lam run` share.

    Attributes:
        changes: To the profile, each as `dotted.key=value`.
        birds: `aves`, `cub`, or None for iNaturalist if it is on disk and otherwise CUB.
        skips: Whether the profile's `skip` applies, as it does when no figure is asked for.
    """

    data_dir: Path
    cache_dir: Path
    out: Path = Path("reports")
    profile: str = "standard"
    changes: tuple[str, ...] = ()
    device: str = "auto"
    jobs: int | None = None
    download: bool = True
    birds: str | None = None
    slurm: SlurmOptions | None = None
    skips: bool = False
