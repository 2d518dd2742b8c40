"""The `lam` command. Each command imports what it needs, so that `--help` does not load torch."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path
from typer import Argument, Option

from benchmarks.config.options import Options, SlurmOptions
from benchmarks.errors import InputError, explain

app = typer.Typer(
    help="Reproduce and extend the paper on layer-wise abstention (LAM).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="List and download data sets.", no_args_is_help=True)
app.add_typer(data_app, name="data")

_DATA, _CACHE = (user_cache_path("lam-bench") / name for name in ("data", "cache"))
_REPORTS = Path("reports")
_INTERRUPTED = 130  # The exit status that typer turns Ctrl-C into.

DataDir = Annotated[Path, Option(envvar="LAM_DATA_DIR", help="Holds a folder per data set.")]
CacheDir = Annotated[Path, Option(envvar="LAM_CACHE_DIR", help="Holds finished work.")]
Out = Annotated[Path, Option(help="Where the results go.")]
NoDownload = Annotated[
    bool, Option("--no-download", envvar="LAM_NO_DOWNLOAD", help="Download no data set.")
]
ProfileName = Annotated[
    str, Option("--profile", help="smoke, standard, dinov2, thorough or paper.")
]
Seeds = Annotated[int | None, Option(min=1, help="How many seeds, if not the profile's number.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May repeat.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Units at once. By default up to 4, on the CPU or on each GPU.")
]


@app.command()
def reproduce(
    profile: ProfileName = "standard",
    only: Annotated[list[str] | None, Option(metavar="ID", help="One figure. May repeat.")] = None,
    method: Annotated[
        list[str] | None, Option(metavar="FILE", help="Add to the leaderboard. May repeat.")
    ] = None,
    birds: Annotated[str | None, Option(help="aves or cub.")] = None,
    seeds: Seeds = None,
    changes: Changes = None,
    device: Device = "auto",
    jobs: Jobs = None,
    slurm: Annotated[bool, Option("--slurm", help="Send training to a Slurm cluster.")] = False,
    partition: Annotated[str | None, Option(help="Slurm: the partition.")] = None,
    time: Annotated[int, Option(min=1, help="Slurm: minutes a job.")] = SlurmOptions.minutes,
    gpus: Annotated[int, Option(min=0, help="Slurm: GPUs a job.")] = SlurmOptions.gpus,
    dry_run: Annotated[bool, Option("--dry-run", help="List the work, and do none.")] = False,
    data_dir: DataDir = _DATA,
    cache_dir: CacheDir = _CACHE,
    out: Out = _REPORTS,
    no_download: NoDownload = False,
) -> None:
    """Draw every figure and judge every claim."""
    cluster = SlurmOptions(partition, time, gpus)
    if cluster != SlurmOptions() and not slurm:
        raise InputError("--partition, --time and --gpus need --slurm")
    folders, changed = (data_dir.resolve(), cache_dir.resolve(), out), _changes(changes, seeds)
    options = Options(
        *folders, profile, changed, device, jobs, not no_download, birds, cluster if slurm else None
    )
    from benchmarks.cli import commands

    raise typer.Exit(not commands.reproduce(only or [], method or [], options, dry_run))


@app.command()
def run(
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name, a file, or LOSS+RULE. May repeat. By default all."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="The method that differences are taken from.")
    ] = None,
    alpha: Annotated[list[float] | None, Option(help="May repeat. By default 0.1.")] = None,
    accuracy: Annotated[
        float | None, Option(help="Have each rule guarantee this, and not cost the least.")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(help="A name or a file. May repeat. By default tnbc.")
    ] = None,
    scores: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A model's saved outputs. May repeat.")
    ] = None,
    tree: Annotated[Path | None, Option(metavar="FILE", help="Scores: a path a row.")] = None,
    edges: Annotated[Path | None, Option(metavar="FILE", help="Scores: parent,child.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Photos in nested folders.")] = None,
    trunk: Annotated[str | None, Option(metavar="NAME", help="Photos: any timm model.")] = None,
    table: Annotated[Path | None, Option(metavar="FILE", help="Your own table.")] = None,
    labels: Annotated[str | None, Option(metavar="COARSE,…,FINE", help="Table: labels.")] = None,
    group: Annotated[str | None, Option(help="Table: a column that no split may cut.")] = None,
    features: Annotated[str | None, Option(metavar="A,B,…", help="Table: only these.")] = None,
    ignore: Annotated[str | None, Option(metavar="A,B,…", help="Table: not these.")] = None,
    folds: Annotated[int | None, Option(min=1, help="Table: cross-validate.")] = None,
    profile: ProfileName = "standard",
    seeds: Seeds = None,
    changes: Changes = None,
    device: Device = "auto",
    jobs: Jobs = None,
    data_dir: DataDir = _DATA,
    cache_dir: CacheDir = _CACHE,
    out: Out = _REPORTS,
    no_download: NoDownload = False,
) -> None:
    """Rank methods on data sets, or on your own scores, photos or table."""
    for name, values in ("--alpha", alpha or []), ("--accuracy", [accuracy]):
        for each in (each for each in values if each is not None and not 0 < each < 1):
            raise InputError(f"{name} must lie strictly between 0 and 1, got {each:g}")
    if trunk and not (images or any(each.endswith(".py") for each in dataset or [])):
        raise InputError("--trunk needs --images, or a data set's file that holds photos")
    from benchmarks.cli import commands, inputs

    data = [
        *inputs.datasets(dataset or []),
        *inputs.scores(scores or [], tree, edges),
        *inputs.photos(images),
        *inputs.table(table, labels, group, features, ignore, folds),
    ]
    alphas = sorted(set(alpha or [0.1]))
    given = {"alphas.leaderboard": alphas, "accuracy": accuracy, "recipes.photo.trunk": trunk}
    changed = [f"{key}={json.dumps(value)}" for key, value in given.items() if value]
    folders = data_dir.resolve(), cache_dir.resolve(), out
    options = Options(
        *folders, profile, (*changed, *_changes(changes, seeds)), device, jobs, not no_download
    )
    raise typer.Exit(
        not commands.rank(
            method or [], inputs.by_name(data or ["tnbc"]), against, accuracy, options
        )
    )


def _changes(changes: list[str] | None, seeds: int | None) -> tuple[str, ...]:
    return (*(changes or []), *([f"seeds={seeds}"] if seeds else []))


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A report of any release.")],
    out: Annotated[Path | None, Option(help="Where to draw it, if not in DIR.")] = None,
) -> None:
    """Draw the figures and the page again from a report's tables."""
    from benchmarks.cli.console import announce
    from benchmarks.report.render import redraw

    written, errors, earlier = redraw(folder, out)
    raise typer.Exit(not announce(written / "index.html", earlier, errors))


@app.command()
def new(
    file: Annotated[Path, Argument(help="The Python file to create.")],
    rule: Annotated[
        bool, Option("--rule", help="A rule alone, which can read saved scores.")
    ] = False,
) -> None:
    """Write a working method to start from."""
    from benchmarks.cli.new import write_template

    write_template(file, rule)


@app.command()
def check(file: Annotated[Path, Argument(help="A Python file that defines methods.")]) -> None:
    """Check a method against the contract."""
    from benchmarks.checks.method import check_file

    raise typer.Exit(not check_file(file))


@app.command()
def speed(
    file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Also write the figures here.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Time the closed forms and the sweeps beside their peers."""
    from benchmarks.checks.speed import report_speed

    report_speed(device, file)


@data_app.command("list")
def list_data(data_dir: DataDir = _DATA) -> None:
    """Show what is on disk, and the grade that results on it carry."""
    from benchmarks import data

    for name in data.NAMES:
        state = data.grade_on_disk(name, data_dir) if data.is_present(name, data_dir) else "missing"
        print(f"{name:<11}{state:<12}{data.describe(name)}")


@data_app.command()
def fetch(name: str, data_dir: DataDir = _DATA, no_download: NoDownload = False) -> None:
    """Download a data set."""
    from benchmarks import data

    if no_download and not data.is_present(name, data_dir):
        raise InputError(f"{name} is missing, and --no-download or LAM_NO_DOWNLOAD forbids a fetch")
    data.fetch(name, data_dir)
    print(f"{name} is on disk, with the grade {data.grade_on_disk(name, data_dir)}.")


def main() -> None:
    """Any error becomes one line, unless LAM_DEBUG is set."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A legacy Windows console has no α.
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", _INTERRUPTED) != _INTERRUPTED:
            raise
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if os.environ.get("LAM_DEBUG"):
            raise
        sys.exit(f"error: {explain(error)}")
