"""What `lam reproduce` and `lam run` do. Each returns whether everything succeeded."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from rich.table import Table

from benchmarks.cli.console import announce, console
from benchmarks.cli.dry_run import dry_run
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.registry import resolve
from benchmarks.data import OwnScores, Reader
from benchmarks.errors import InputError, UnitError, unknown
from benchmarks.experiments import EXPERIMENTS, Experiment, Leaderboard, select
from benchmarks.experiments.leaderboard import contenders
from benchmarks.experiments.run import Run
from benchmarks.report.contents import Report
from benchmarks.report.publish import check_free, publish
from benchmarks.report.rankings import rankings
from benchmarks.report.render import render
from benchmarks.report.tables import write_tables
from benchmarks.report.views import mishaps
from lam import Hedging, Method


def reproduce(only: Sequence[str], methods: Sequence[str], options: Options, is_dry: bool) -> bool:
    experiments = select(only)
    if methods:
        board = copy(EXPERIMENTS[Leaderboard.id])
        board.methods = [*resolve([*(each.name for each in board.methods), *methods]).values()]
        experiments = [each for each in experiments if each.id != board.id] + [board]
    options = replace(options, skips=not (only or methods))
    if is_dry:
        dry_run(experiments, options)
        return True
    run, report, earlier, undrawn = _publish(experiments, options)
    table = Table("Claim", "Verdict", "Data", box=None)
    for claim in report.claims:
        data = ", ".join(f"{each['dataset']} ({each['grade']})" for each in claim["data"])
        table.add_row(claim["id"], claim["verdict"], claim["reason"] or data)
    console().print(table)
    if run.changes:
        console().print(f"These verdicts are for a changed profile: {' '.join(run.changes)}")
    return announce(options.out / "index.html", earlier, _conclude(run, report) | undrawn)


def rank(
    methods: Sequence[str],
    data: Mapping[str, str | Reader],
    against: str | None,
    accuracy: float | None,
    options: Options,
) -> bool:
    own = {name: each for name, each in data.items() if not isinstance(each, str)}
    chosen = _methods(methods, any(isinstance(each, OwnScores) for each in own.values()), accuracy)
    if against and against not in (names := [each.name for each in chosen]):
        raise unknown("method for --against", against, names)
    run, report, earlier, undrawn = _publish([Leaderboard(chosen, [*data], against)], options, own)
    alphas = ", ".join(map(str, run.profile.alphas.leaderboard))
    for board in rankings(report):
        shown, ranking = board.data, board.table(brief=True)
        title = shown.name if shown.name in own else f"{shown.name} ({shown.grade})"
        table = Table(*ranking.header, box=None)
        for row in ranking.rows:
            table.add_row(*row)
        console().print(
            f"\n{title}, test rows, means over α = {alphas}. {shown.facts['note']}", table
        )
        if caution := board.caution():
            console().print(caution)
    seeds = max(len(run.seeds(task, ranked=True)) for task in run.tasks)
    covers = f"{seeds} seeds and the test set" if seeds > 1 else "the test set but not seeds"
    console().print(
        f"Intervals are 95% (worst class: 99%), and cover {covers}. Methods that the data cannot "
        "tell apart share a rank."
    )
    return announce(options.out / "index.html", earlier, _conclude(run, report) | undrawn)


def _methods(words: Sequence[str], saved: bool, accuracy: float | None) -> list[type[Method]]:
    """Those asked for, or else all that can do the job: read `saved` scores, or guarantee."""

    def obstacle(method: type[Method]) -> str:
        if saved and not method.reads_any_scores():
            return "trains on a loss of its own, and saved scores can be given to a rule alone"
        if accuracy and not issubclass(method, Hedging):
            return "has no knob by which to guarantee --accuracy"
        return ""

    asked = list(resolve(words).values())
    for method in filter(obstacle, asked):
        raise InputError(f"{method.name} {obstacle(method)}")
    return asked or [method for method in contenders() if not obstacle(method)]


def _publish(
    experiments: Sequence[Experiment], options: Options, own: Mapping[str, Reader] = {}
) -> tuple[Run, Report, Path | None, dict[str, str]]:
    """Run and report. Also returns where the earlier report went, and why a figure is missing."""
    check_free(options.out)
    run, undrawn = perform(experiments, options, own), {}
    if all(errors := [each.error for each in run.findings.values()]):
        raise UnitError("; ".join(dict.fromkeys(errors)))  # There is nothing to report.

    def write(folder: Path) -> None:
        write_tables(run, folder)
        undrawn.update(render(folder))

    earlier = publish(options.out, write)
    return run, Report(options.out), earlier, undrawn


def _conclude(run: Run, report: Report) -> dict[str, str]:
    """Say how the run went, and return why each experiment or method that failed did."""
    lines = [f"\nComputed {len(run.scheduler.computed)} units; any others were cached."]
    lines += [line for section in report.sections() for line in mishaps(section)]
    for task in (task for task in run.tasks.values() if task.missing):
        lines.append(f"The data folder is {task.source.data_dir}")
        lines.append(f"A stand-in was used for {task.source.name}: {task.missing}")
    console().print(*dict.fromkeys(lines), sep="\n")
    errors = {name: each.error for name, each in run.findings.items() if each.error}
    return errors | {k: v for each in run.findings.values() for k, v in each.failures.items()}
