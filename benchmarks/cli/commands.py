"""What `lam reproduce` and `lam run` do. Each returns whether everything succeeded."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.config.options import Options
from benchmarks.config.registry import resolve
from benchmarks.data import NAMES
from benchmarks.errors import UnitError, unknown
from benchmarks.experiments import Leaderboard
from benchmarks.experiments.run import Run, run, select
from benchmarks.report.contents import Report
from benchmarks.report.publish import check_free, publish
from benchmarks.report.rankings import rankings
from benchmarks.report.render import render
from benchmarks.report.tables import write_tables


def reproduce(only: Sequence[str], options: Options) -> bool:
    experiments = select(only)
    check_free(options.out)
    done = run(experiments, options)
    errors = {name: outcome.error for name, outcome in done.outcomes.items() if outcome.error}

    def write(folder: Path) -> None:
        write_tables(done, folder)
        errors.update(render(folder))

    earlier = publish(options.out, write)
    table = Table("Claim", "Verdict", "Data", box=None)
    for claim in Report(options.out).claims:
        data = ", ".join(f"{each['dataset']} ({each['grade']})" for each in claim["data"])
        table.add_row(claim["id"], claim["verdict"], claim["reason"] or data)
    _console().print(table)
    if done.changes:
        _console().print(f"These verdicts are for a changed profile: {' '.join(done.changes)}")
    if done.bench.profile.seeds == 1:
        _console().print("One seed: the intervals leave out how results vary between trainings.")
    return _conclude(done, errors, "index.html", earlier)


def rank(methods: Sequence[str], datasets: Sequence[str], options: Options) -> bool:
    for name in datasets:
        if name not in NAMES:
            raise unknown("data set", name, NAMES)
    tasks = dict.fromkeys([*datasets, *["table"] * bool(options.data.table)] or ["tnbc"])
    board = Leaderboard(list(resolve(methods).values()), list(tasks))
    check_free(options.out)
    done = run([board], options)
    outcome = done.outcomes[board.id]
    if outcome.error:
        raise UnitError(outcome.error)

    earlier = publish(options.out, lambda folder: write_tables(done, folder))
    alphas = ", ".join(map(str, done.bench.profile.alphas.leaderboard))
    for data, ranking in rankings(Report(options.out), brief=True):
        is_table = "table" in board.tasks and data.name == done.bench.data("table").name
        title = data.name if is_table else f"{data.name} ({data.grade})"
        _console().print(f"\n{title}, test rows, α = {alphas}. {data.facts['note']}")
        table = Table(*ranking.header, box=None)
        for row in ranking.rows:
            table.add_row(*row)
        _console().print(table)
    seeds = len(done.bench.seeds)
    covers = f"{seeds} seeds and the test set" if seeds > 1 else "the test set but not seeds"
    _console().print(
        f"Intervals are 95% (worst class: 99%), and cover {covers}. Methods that the data cannot "
        "tell apart share a rank."
    )
    return _conclude(done, {}, "results.csv", earlier)


def _conclude(done: Run, errors: dict[str, str], name: str, earlier: Path | None) -> bool:
    console = _console()
    console.print(f"\nComputed {len(done.bench.scheduler.computed)} units; any others were cached.")
    if earlier:
        console.print(f"The report before this one is now in {earlier}")
    console.print(f"Wrote {done.options.out / name}")
    missing = {task.source.name: task.missing for task in done.bench.tasks.values() if task.missing}
    if missing:
        console.print(f"The data folder is {done.options.data.data_dir}")
    for dataset, why in missing.items():
        console.print(f"A stand-in was used for {dataset}: {why}")
    for failed, error in errors.items():
        _console(stderr=True).print(f"error: {failed} failed: {error}")
    return not errors


def _console(stderr: bool = False) -> Console:
    """Names and labels are the user's text, never markup."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200
    return console
