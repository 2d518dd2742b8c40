"""What `lam reproduce` and `lam run` do. Each returns whether everything succeeded."""

from collections.abc import Sequence
from pathlib import Path

from rich.table import Table

from benchmarks.cli.console import announce, console
from benchmarks.cli.dry_run import dry_run
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.profile import load_profile
from benchmarks.config.registry import resolve
from benchmarks.data import NAMES
from benchmarks.data.reader import Reader
from benchmarks.errors import UnitError, unknown
from benchmarks.experiments import Leaderboard, select
from benchmarks.experiments.run import Run
from benchmarks.report.contents import Report
from benchmarks.report.publish import check_free, publish
from benchmarks.report.rankings import rankings
from benchmarks.report.render import render
from benchmarks.report.tables import write_tables
from benchmarks.report.views import mishaps


def reproduce(only: Sequence[str], options: Options, is_dry: bool) -> bool:
    skipped = (
        ()
        if only
        else load_profile(
            options.profile, [each for each in options.changes if each.startswith("skip")]
        ).skip
    )
    experiments = [each for each in select(only) if each.id not in skipped]
    if is_dry:
        dry_run(experiments, options)
        return True
    check_free(options.out)
    run, undrawn = perform(experiments, options), {}

    def write(folder: Path) -> None:
        write_tables(run, folder)
        undrawn.update(render(folder))

    earlier, report = publish(options.out, write), Report(options.out)
    table = Table("Claim", "Verdict", "Data", box=None)
    for claim in report.claims:
        data = ", ".join(f"{each['dataset']} ({each['grade']})" for each in claim["data"])
        table.add_row(claim["id"], claim["verdict"], claim["reason"] or data)
    console().print(table)
    if run.changes:
        console().print(f"These verdicts are for a changed profile: {' '.join(run.changes)}")
    if run.profile.seeds == 1:
        console().print("One seed: the intervals leave out how results vary between trainings.")
    return announce(options.out / "index.html", earlier, _conclude(run, report) | undrawn)


def rank(
    methods: Sequence[str], datasets: Sequence[str], own: Sequence[Reader], options: Options
) -> bool:
    for name in datasets:
        if name not in NAMES:
            raise unknown("data set", name, NAMES)
    readers = {reader.name: reader for reader in own}
    board = Leaderboard(
        list(resolve(methods).values()), [*dict.fromkeys(datasets), *readers] or ["tnbc"]
    )
    check_free(options.out)
    run = perform([board], options, readers)
    if error := run.findings[board.id].error:
        raise UnitError(error)
    earlier = publish(options.out, lambda folder: write_tables(run, folder))
    report, alphas = Report(options.out), ", ".join(map(str, run.profile.alphas.leaderboard))
    for data, ranking in rankings(report, brief=True):
        title = data.name if data.name in readers else f"{data.name} ({data.grade})"
        table = Table(*ranking.header, box=None)
        for row in ranking.rows:
            table.add_row(*row)
        console().print(f"\n{title}, test rows, α = {alphas}. {data.facts['note']}", table)
    seeds = run.profile.seeds
    covers = f"{seeds} seeds and the test set" if seeds > 1 else "the test set but not seeds"
    console().print(
        f"Intervals are 95% (worst class: 99%), and cover {covers}. Methods that the data cannot "
        "tell apart share a rank."
    )
    return announce(options.out / "results.csv", earlier, _conclude(run, report))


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
