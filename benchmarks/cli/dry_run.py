"""`lam reproduce --dry-run`: lists the run's own plan, with times from its finished units."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rich.table import Column, Table

from benchmarks.cli.console import console
from benchmarks.cli.setup import new_run
from benchmarks.config.options import Options
from benchmarks.data import Reader, describe
from benchmarks.execution.pool import Inline
from benchmarks.experiments import Experiment
from benchmarks.models.weights import find_weights
from benchmarks.units.unit import Unit, ancestry


def dry_run(experiments: Sequence[Experiment], options: Options) -> None:
    """Print what `reproduce` would do. Nothing is downloaded, and no unit is computed."""
    lines: dict[str, None] = {}

    def get_data(readers: list[Reader]) -> dict[str, str]:
        absent = [each for each in readers if each.missing(options.data_dir)]
        fetched = [each for each in absent if options.download and not each.on_request]
        lines.update({f"Would download {each.name}. {describe(each)}": None for each in fetched})
        return {each.name: "it is not on disk" for each in absent if each not in fetched}

    def get_weights(trunk: str) -> None:
        if not find_weights(trunk):
            lines[f"Would download the weights timm/{trunk} from the Hugging Face Hub."] = None

    run = new_run(experiments, options, {}, Inline("cpu"), get_data, get_weights, strict=False)
    for task in run.tasks.values():
        if task.missing:
            lines[f"Lacks {task.source.name}: {task.missing}"] = None
    console().print("\n".join(lines) or "Nothing to download.")

    kinds: dict[tuple[str, str], list[Unit]] = defaultdict(list)
    for unit in ancestry(run.known_units()):
        kinds[unit.source.name, unit.kind].append(unit)
    numbers = (Column(name, justify="right") for name in ("Units", "Cached", "Time left"))
    table, total = Table("Data set", "Work", *numbers, box=None), np.zeros(3)
    for names, units in sorted(kinds.items()):
        spent = [run.scheduler.seconds(unit) for unit in units if run.scheduler.notes(unit)]
        row = len(units), len(spent), (len(units) - len(spent)) * np.mean(spent or [np.nan])
        table.add_row(*names, *_cells(*row))
        total += row
    table.add_row("All", "", *_cells(*total))
    console().print(
        "",
        table,
        "",
        "Times are for one job, at the mean time of the finished units of each kind. The later "
        "rounds of fig6 depend on results, and are not listed.",
    )


def _cells(units: float, cached: float, seconds: float) -> tuple[str, ...]:
    return f"{units:,.0f}", f"{cached:,.0f}", _span(seconds)


def _span(seconds: float) -> str:
    for name, length in ("days", 86_400), ("h", 3600), ("min", 60), ("s", 0):
        if seconds >= 2 * length:
            return f"{seconds / max(length, 1):,.1f} {name}"
    return "unknown"
