"""What an experiment works with: it names entries, and gets their outcomes over all seeds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from benchmarks.config.profile import Profile
from benchmarks.data import Dataset, load
from benchmarks.execution.scheduler import Scheduler
from benchmarks.scoring.metrics import Tally
from benchmarks.units.plan import Plan
from benchmarks.units.tasks import Task, recipe_name
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Unit, ancestry
from lam.methods.method import Method


@dataclass(frozen=True)
class Entry:
    """A method on a task. `leaves_only` and `matched` are as in `Trial`."""

    task: str
    method: type[Method]
    alpha: float | None = None
    leaves_only: bool = False
    matched: bool = False
    imbalance: float | None = None

    @property
    def name(self) -> str:
        """A method that has read test labels says so in its name."""
        return self.method.name + ("-matched" if self.matched else "")


class Bench:
    def __init__(self, profile: Profile, tasks: dict[str, Task], scheduler: Scheduler) -> None:
        self.profile, self.tasks, self.scheduler = profile, tasks, scheduler
        self.cache, self.seeds = scheduler.cache, range(profile.seeds)
        self._plans, self.tally = cache(self._plan), cache(self._tally)
        self._trial: Callable[..., Trial] = cache(Plan.trial)
        self.used: dict[Unit, None] = {}  # Every unit asked for, for the record of time spent.

    def data(self, task: str) -> Dataset:
        return load(self.tasks[task].source)

    def trials(self, entry: Entry, seeds: Sequence[int] | None = None) -> tuple[Trial, ...]:
        """An entry's trial for each seed, not yet run."""
        plans = (self.plan(entry.task, seed, entry.imbalance) for seed in seeds or self.seeds)
        how = entry.method, entry.alpha, entry.leaves_only, entry.matched
        return tuple(self._trial(plan, *how) for plan in plans)

    def units(self, entries: Sequence[Entry]) -> list[Unit]:
        """All trials: task by task and seed by seed, since a worker keeps its latest arrays."""
        tasks = list(dict.fromkeys(entry.task for entry in entries))
        trials = [(entry.task, trial) for entry in entries for trial in self.trials(entry)]
        trials.sort(key=lambda pair: (tasks.index(pair[0]), pair[1].seed))
        return [trial for _, trial in trials]

    def prepare(self, entries: Sequence[Entry], others: Sequence[Unit] = ()) -> None:
        """Train for many entries at once, so that every worker has something to do."""
        if self.profile.tune_once:
            first = [trial for entry in entries for trial in self.trials(entry, [0])]
            # With their ancestors, whose scores say what the later seeds start from.
            self.scheduler.attempt(ancestry([*first, *others]))
            self._plans.cache_clear()  # Later seeds' plans change once the first seed has chosen.
        self.scheduler.attempt([*self.units(entries), *others])

    def plan(self, task: str, seed: int, imbalance: float | None = None) -> Plan:
        return self._plans(task, seed, imbalance)

    def require(self, units: Iterable[Unit]) -> None:
        """Have these units in the cache, or raise the reason why not."""
        units = list(units)
        self.scheduler.require(units)
        self.used |= dict.fromkeys(units)

    def outcome(self, entry: Entry, split: str = "test") -> Tally:
        trials = self.trials(entry)
        self.require(trials)
        return self.tally(trials, split)

    def _tally(self, trials: tuple[Trial, ...], split: str) -> Tally:
        """The counts of finished trials, one per seed."""
        predictions = [trial.artifact(self.cache).tensors[split] for trial in trials]
        rows = [getattr(trial.data, split) for trial in trials]
        return Tally(trials[0].taxonomy, rows, predictions)

    def _plan(self, task: str, seed: int, imbalance: float | None) -> Plan:
        source, recipe = self.tasks[task].source, self.tasks[task].recipe
        if source.name == "power":
            source = replace(source, seed=seed, imbalance=imbalance or source.imbalance)
        first = self.plan(task, 0, imbalance) if seed and self.profile.tune_once else None
        return Plan(recipe_name(task), source, seed, recipe, self.profile, self.cache, first)
