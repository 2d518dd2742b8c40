"""What `lam reproduce` and `lam run` do. Each returns whether everything succeeded."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.config.options import Options
from benchmarks.config.profile import PROFILES, load_profile
from benchmarks.config.registry import resolve
from benchmarks.data import NAMES
from benchmarks.errors import UnitError, unknown
from benchmarks.experiments import EXPERIMENTS, Leaderboard
from benchmarks.experiments.run import Run, run, select
from benchmarks.report.publish import check_free, publish
from benchmarks.report.render import render
from benchmarks.report.tables import write_tables
from benchmarks.scoring.intervals import interval, level_for
from benchmarks.scoring.records import HEADLINE, Findings


def reproduce(only: Sequence[str], options: Options) -> bool:
    experiments = select(only)
    check_free(options.out)
    done = run(experiments, options)
    errors = {name: outcome.error for name, outcome in done.outcomes.items() if outcome.error}

    def write(folder: Path) -> tuple[int, ...]:
        write_tables(done, folder)
        errors.update(render(folder))
        return _standing(done, errors)

    folder = publish(options.out, write)
    claims = json.loads((folder / "claims.json").read_text(encoding="utf-8"))
    table = Table("Claim", "Verdict", "Data", box=None)
    for claim in claims:
        data = ", ".join(f"{each['dataset']} ({each['grade']})" for each in claim["data"])
        table.add_row(claim["id"], claim["verdict"], claim["reason"] or data)
    _console().print(table)
    if done.changes:
        _console().print(f"These verdicts are for a changed profile: {' '.join(done.changes)}")
    if done.bench.profile.seeds == 1:
        _console().print("One seed: the intervals leave out how results vary between trainings.")
    return _conclude(done, errors, folder / "index.html")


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

    def write(folder: Path) -> tuple[int, ...]:
        write_tables(done, folder)
        return 0, *_standing(done, {})[1:]  # It has no figures.

    folder = publish(options.out, write)
    for task in board.tasks:
        data = done.bench.data(task)
        alphas = ", ".join(map(str, done.bench.profile.alphas.leaderboard))
        title = data.name if task == "table" else f"{data.name} ({data.grade})"
        _console().print(f"\n{title}, test rows, α = {alphas}. {data.note}")
        _console().print(_ranking(outcome.findings, data.name))
    seeds = len(done.bench.seeds)
    covers = f"{seeds} seeds and the test set" if seeds > 1 else "the test set but not seeds"
    _console().print(
        f"Intervals are 95% (worst class: 99%), and cover {covers}. Methods that the data cannot "
        "tell apart share a rank."
    )
    return _conclude(done, {}, folder / "results.csv")


def _ranking(findings: Findings, dataset: str) -> Table:
    table = Table("Rank", "Method", "Cost", "Accuracy", "Worst class", "Training", box=None)
    methods, places = findings.along("method", "mean_cost_rank", dataset=dataset)
    rows = []
    for method, place in zip(methods, places.astype(int), strict=True):
        metrics = [f"mean_{name}" for name in HEADLINE]
        found = [
            interval(findings.get(m, dataset=dataset, method=method), level_for(m)) for m in metrics
        ]
        seconds = findings.get("seconds_training", dataset=dataset, method=method).mean()
        tied = "=" * (Counter(places)[place] > 1)
        cells = [f"{each.mean:.4f} ± {each.high - each.mean:.4f}" for each in found]
        rows.append((found[0].mean, [f"{place}{tied}", method, *cells, f"{seconds:.1f} s"]))
    for _, row in sorted(rows):
        table.add_row(*row)
    return table


def _standing(done: Run, errors: dict[str, str]) -> tuple[int, ...]:
    """A report's figures, real data sets, profile, lack of changes and seeds.

    Partial reports are told apart only coarsely, so that one may replace another.
    """
    profile, drawn = done.bench.profile, len(done.outcomes) - len(errors)
    sources = [task.source for task in done.bench.tasks.values() if task.source.name != "power"]
    real, size = sum(not source.stand_in for source in sources), PROFILES.index(profile.name)
    if len(done.outcomes) < len(EXPERIMENTS):
        return min(drawn, 1), min(real, 1), size, 0, 0
    as_shipped = profile.model_copy(update={"seeds": 1}) == load_profile(profile.name, ["seeds=1"])
    return drawn, real, size, as_shipped, profile.seeds


def _conclude(done: Run, errors: dict[str, str], path: Path) -> bool:
    console = _console()
    console.print(f"\nComputed {len(done.bench.scheduler.computed)} units; any others were cached.")
    if path.parent != done.options.out:
        console.print(f"{done.options.out} holds a fuller report, which was left as it is.")
    console.print(f"Wrote {path}")
    missing = {task.source.name: task.missing for task in done.bench.tasks.values() if task.missing}
    if missing:
        console.print(f"The data folder is {done.options.data.data_dir}")
    for dataset, why in missing.items():
        console.print(f"A stand-in was used for {dataset}: {why}")
    for name, error in errors.items():
        _console(stderr=True).print(f"error: {name} failed: {error}")
    return not errors


def _console(stderr: bool = False) -> Console:
    """Names and labels are the user's text, never markup."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200
    return console
