"""What every experiment declares."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmarks.experiments.run import Entry, Run
from benchmarks.scoring.records import HEADLINE, Findings
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Unit
from lam.methods.method import Method


class Experiment:
    """The work behind one figure. Most only list their entries, and the metrics to record.

    Attributes:
        caption: What the figure shows. It states no result.
        metrics: Recorded for each entry, beside the headline ones.
        methods: Any that it runs beyond the built-in ones.
    """

    id: str
    title: str
    caption: str
    tasks: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    methods: Sequence[type[Method]] = ()

    @property
    def notebook(self) -> str:
        """The notebook in `benchmarks/report/notebooks` that draws it."""
        return self.id

    def tasks_in(self, run: Run) -> list[str]:
        """Its tasks, less any that the run leaves out."""
        return [task for task in self.tasks if task in run.tasks]

    def entries(self, run: Run) -> Iterable[Entry]:
        return ()

    def units(self, run: Run) -> Iterable[Unit]:
        """Any other units that are known before the run, so can share the pool with the rest."""
        return ()

    def measure(self, run: Run, findings: Findings) -> None:
        for entry in self.entries(run):
            self.record(run, findings, entry)

    def record(
        self,
        run: Run,
        findings: Findings,
        entry: Entry,
        splits: Sequence[str] = ("validation", "test"),
    ) -> None:
        """An entry's headline metrics and `metrics`, and its settings."""
        data = run.data(entry.task)
        findings.seeds[data.name] = run.seeds(entry.task, entry.ranked)
        keys = {"method": entry.name, "alpha": entry.alpha, "imbalance": entry.imbalance}
        for split in splits:
            tally = run.tally(entry, split)
            findings.add_tally(tally, data, (*HEADLINE, *self.metrics), split=split, **keys)
        for trial in run.trials(entry):
            where = {"dataset": data.name, **keys, "seed": trial.seed}
            findings.settings += [where | row for row in _choices(trial, run)]


def _choices(trial: Trial, run: Run) -> Iterator[dict[str, Any]]:
    """Each setting that a trial chose, the grid it came from, and what its rule fitted."""
    notes = run.scheduler.notes(trial) or {}
    entries = zip(trial.candidates, notes["picks"], notes["diverged"], strict=True)
    tried = Counter(model.sweep.layer for model in set().union(*trial.candidates))
    own = len(trial.candidates) - len(trial.method.load().companions)
    for index, (models, pick, diverged) in enumerate(entries):
        sweep = models[0].sweep
        where = {"layer": sweep.layer, "candidates": tried[sweep.layer]}
        prefix = "" if index < own else f"{sweep.objective.load().__name__}."  # A companion's.
        for name, value in models[pick].setting.items():
            grid = sorted({model.setting[name] for model in models})
            if name == "alpha" and len(grid) == 1:
                continue
            ends = {grid[0]: "low", grid[-1]: "high"} if len(grid) > 1 else {}
            yield where | {
                "setting": prefix + name,
                "value": value,
                "edge": ends.get(value, ""),
                "grid": " ".join(f"{each:g}" for each in grid),
            }
        if diverged:
            yield where | {"setting": f"{prefix}diverged", "value": len(diverged)}
    yield from ({"setting": name, "value": value} for name, value in notes["rule"].items())
