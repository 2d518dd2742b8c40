"""What `lam reproduce` and `lam run` do. Each returns whether everything succeeded."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.data import NAMES
from benchmarks.errors import UnitError
from benchmarks.experiments import EXPERIMENTS, Leaderboard
from benchmarks.intervals import interval, level_for
from benchmarks.options import Options
from benchmarks.profile import PROFILES, load_profile
from benchmarks.records import HEADLINE, Findings
from benchmarks.registry import resolve, unknown
from benchmarks.report.publish import check_free, publish
from benchmarks.report.render import render
from benchmarks.report.tables import write_tables
from benchmarks.run import Run, run, select


def reproduce(only: Sequence[str], options: Options) -> bool:
    experiments = select(only)
    check_free(options.out)
    done = run(experiments, options)
    errors = {name: outcome.error for name, outcome in done.outcomes.items() if outcome.error}

    def write(folder: Path) -> dict[str, str]:
        write_tables(done, folder)
        errors.update(render(folder))
        return errors

    folder = publish(options.out, _standing(done), write)
    claims = json.loads((folder / "claims.json").read_text(encoding="utf-8"))
    table = Table("Claim", "Verdict", "Data", box=None)
    for claim in claims:
        data = ", ".join(f"{each['dataset']} ({each['grade']})" for each in claim["data"])
        table.add_row(claim["id"], claim["verdict"], claim["reason"] or data)
    _console().print(table)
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
    folder = publish(options.out, (), partial(write_tables, done))
    for task in board.tasks:
        data = done.bench.data(task)
        alphas = ", ".join(map(str, done.bench.profile.alphas.leaderboard))
        _console().print(f"\n{data.name} ({data.grade}), test rows, α = {alphas}. {data.note}")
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


def _standing(done: Run) -> tuple[int, ...]:
    """How much a report is worth, as `publish` compares it."""
    profile = done.bench.profile
    if len(done.outcomes) < len(EXPERIMENTS):
        return ()
    real = sum(not task.source.stand_in for task in done.bench.tasks.values())
    as_shipped = profile.model_copy(update={"seeds": 1}) == load_profile(profile.name, ["seeds=1"])
    return real, as_shipped * (1 + PROFILES.index(profile.name)), profile.seeds


def _conclude(done: Run, errors: dict[str, str], path: Path) -> bool:
    console = _console()
    console.print(f"\nComputed {len(done.bench.runner.computed)} units; any others were cached.")
    if path.parent != done.options.out:
        console.print(f"{done.options.out} holds a fuller report, which was left as it is.")
    console.print(f"Wrote {path}")
    for dataset, why in {t.source.name: t.missing for t in done.bench.tasks.values()}.items():
        if why:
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
