"""One run of some experiments: they name entries, and get their predictions over all seeds."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from benchmarks.config.profile import Profile
from benchmarks.data import Dataset, load
from benchmarks.errors import explain
from benchmarks.execution.scheduler import Scheduler
from benchmarks.scoring.records import Findings
from benchmarks.scoring.tally import Tally
from benchmarks.units.folds import JoinedTrial
from benchmarks.units.plan import Plan
from benchmarks.units.task import Task
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Unit, ancestry
from lam.methods.curves import Curve
from lam.methods.method import Method
from lam.training.threads import limit_threads

if TYPE_CHECKING:
    from benchmarks.experiments.experiment import Experiment


@dataclass(frozen=True)
class Entry:
    """A method on a task. For `leaves_only` see `Trial`, and for `matched` see `MatchedTrial`."""

    task: str
    method: type[Method]
    alpha: float | None = None
    leaves_only: bool = False
    matched: bool = False
    imbalance: float | None = None
    ranked: bool = False  # Whether it is for a ranking, which has a seed count of its own.

    @property
    def name(self) -> str:
        """A method that has read test labels says so in its name."""
        return f"{self.method.name}-matched" if self.matched else self.method.name


class Run:
    """`changes` are those made to the profile, and `findings` is filled by `measure`."""

    def __init__(
        self,
        experiments: Sequence["Experiment"],
        profile: Profile,
        changes: Sequence[str],
        tasks: dict[str, Task],
        scheduler: Scheduler,
    ) -> None:
        self.experiments = {experiment.id: experiment for experiment in experiments}
        self.profile, self.changes, self.tasks = profile, list(changes), tasks
        self.scheduler, self.cache = scheduler, scheduler.cache
        self.findings: dict[str, Findings] = {}
        self._plan, self.count = cache(self._new_plan), cache(self._count)
        self._trial = cache(self._new_trial)
        self._used: dict[Unit, None] = {}

    @limit_threads(1)
    def measure(self) -> None:
        """Train for all experiments in one pool, and then measure each. One that fails does not
        stop the others. Like a unit it keeps to one thread: on busy cores, more threads wait
        milliseconds for each other at every small operation."""
        if self.profile.tune_once:
            self.scheduler.attempt(self.known_units(first_seed=True))
            for memo in self._plan, self._trial:  # Later seeds now know what the first chose.
                memo.cache_clear()
        self.scheduler.attempt(self.known_units())
        self.findings = {name: self._measure(each) for name, each in self.experiments.items()}

    def known_units(self, first_seed: bool = False) -> list[Unit]:
        """All that can be planned now: task by task and seed by seed, since a worker keeps its
        latest arrays. What cannot be planned fails again when it is measured, which reports it."""
        trials, others = [], []
        for experiment in self.experiments.values():
            with suppress(Exception):
                for entry in experiment.entries(self):
                    with suppress(Exception):
                        seeds = self.seeds(entry.task, entry.ranked)[: 1 if first_seed else None]
                        trials += [
                            (entry.task, each, each.key) for each in self.trials(entry, seeds)
                        ]
                if not first_seed:  # These may rest on later seeds, whose settings are still open.
                    others += [(each, each.key) for each in experiment.units(self)]
        trials.sort(key=lambda each: (list(self.tasks).index(each[0]), each[1].seed))
        return [trial for _, trial, _ in trials] + [unit for unit, _ in others]

    def data(self, task: str) -> Dataset:
        return load(self.tasks[task].source)

    def seeds(self, task: str, ranked: bool = False) -> range:
        """Saved scores are one model's, so they have one seed."""
        seeds = self.profile.seeds_of(task, ranked)
        return seeds[:1] if self.tasks[task].recipe_name == "scores" else seeds

    def plan(self, task: str, seed: int, imbalance: float | None = None, fold: int = 0) -> Plan:
        return self._plan(task, seed, imbalance, fold)

    def trials(self, entry: Entry, seeds: Sequence[int] | None = None) -> tuple[Trial, ...]:
        """An entry's trial for each seed, not yet run."""
        seeds = seeds or self.seeds(entry.task, entry.ranked)
        return tuple(self._trial(entry, seed) for seed in seeds)

    def require(self, units: Iterable[Unit]) -> None:
        """Have these units in the cache, or raise the reason why not."""
        units = list(units)
        self.scheduler.require(units)
        self._used |= dict.fromkeys(units)

    def tally(self, entry: Entry, split: str = "test") -> Tally:
        self.require(trials := self.trials(entry))
        return self.count(trials, split)

    def curves(self, entry: Entry) -> list[Curve] | None:
        """Each seed's curve of risk against coverage, if the entry's rule has a knob."""
        self.require(trials := self.trials(entry))
        return [curve for trial in trials if (curve := trial.curve(self.cache))] or None

    def _count(self, trials: tuple[Trial, ...], split: str) -> Tally:
        """The tally of finished trials, one per seed."""
        predictions = [trial.artifact(self.cache).tensors[split] for trial in trials]
        rows = [getattr(trial.data, split) for trial in trials]
        return Tally(trials[0].taxonomy, rows, predictions, trials[0].data.grouped)

    def _new_trial(self, entry: Entry, seed: int) -> Trial:
        if entry.matched:
            return self.plan(entry.task, seed).matched(entry.method, entry.alpha)
        how = (
            entry.method,
            entry.alpha,
            entry.leaves_only,
            self.profile.accuracy if entry.ranked else None,
        )
        folds = range(self.data(entry.task).folds)
        return JoinedTrial.of(
            [self.plan(entry.task, seed, entry.imbalance, fold).trial(*how) for fold in folds]
        )

    def _new_plan(self, name: str, seed: int, imbalance: float | None, fold: int) -> Plan:
        task, first_seed = self.tasks[name], self.seeds(name)[0]
        source = replace(task.source, fold=fold)
        if name == "power" and not source.own:
            source = replace(source, seed=seed, imbalance=imbalance or source.imbalance)
        follows = self.profile.tune_once and seed != first_seed
        first = self.plan(name, first_seed, imbalance, fold) if follows else None
        task = replace(task, source=source)
        return Plan(task, seed, self.profile, self.cache, self.scheduler.notes, first)

    def _measure(self, experiment: "Experiment") -> Findings:
        findings, started = Findings(), time.perf_counter()
        self._used.clear()
        try:
            experiment.measure(self, findings)
        except Exception as failure:
            if os.environ.get("LAM_DEBUG"):
                raise
            findings = Findings(error=explain(failure))
        findings.seconds = time.perf_counter() - started
        findings.unit_seconds = sum(map(self.scheduler.seconds, ancestry(self._used)))
        return findings
