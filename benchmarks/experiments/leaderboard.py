"""Every method on every data set, chosen on validation data only, and ranked."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.config.registry import built_in
from benchmarks.errors import UnitError, explain
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.scoring.intervals import level_for
from benchmarks.scoring.ranking import ranks
from benchmarks.scoring.records import HEADLINE, Findings
from benchmarks.units.trial import Trial
from lam.methods.method import Method


def contenders() -> list[type[Method]]:
    """The built-in methods, less any that must train on a cap of rows, as LP-based DRL does."""
    return [method for method in built_in().values() if not method.objective.max_rows]


class Leaderboard(Experiment):
    id = "leaderboard"
    title = "Leaderboard"
    caption = (
        "Test cost against α for every method, side by side in the legend's order. All share each "
        "data set's trunk, splits and seeds, and every choice is made on validation data. This "
        "goes beyond the two sources."
    )

    def __init__(
        self,
        methods: Sequence[type[Method]] = (),
        tasks: Sequence[str] = ("birds", "tnbc", "cifar10", "svhn", "covertype", "power"),
    ) -> None:
        self.methods, self.tasks = methods or contenders(), tuple(tasks)

    def entries(self, run: Run) -> Iterator[Entry]:
        for task in self.tasks:
            for method in self.methods:
                yield from _entries(run, task, method)

    def measure(self, run: Run, findings: Findings) -> None:
        working = {task: self._working(run, task, findings) for task in self.tasks}
        for entry in self.entries(run):
            if entry.method in working[entry.task]:
                self.record(run, findings, entry)
        for task in self.tasks:
            data = run.data(task)
            for method in working[task]:
                keys: dict[str, Any] = {"method": method.name, "split": "test"}
                for metric in HEADLINE:
                    _, samples = findings.along("alpha", metric, dataset=data.name, **keys)
                    findings.add(f"mean_{metric}", samples.mean(-1), data, **keys)
                trials = zip(*map(run.trials, _entries(run, task, method)), strict=True)
                seconds = [np.mean([_seconds(run, trial) for trial in seed]) for seed in trials]
                findings.add("seconds_training", np.c_[seconds], data, method=method.name)
            ranked = [("cost", alpha) for alpha in run.profile.alphas.leaderboard]
            for metric, alpha in [*ranked, ("mean_cost", None), ("mean_worst_class_risk", None)]:
                rivals = findings.select(metric, dataset=data.name, alpha=alpha)
                places = ranks([record.samples for record in rivals], level_for(metric))
                for record, place in zip(rivals, places, strict=True):
                    keys = {"method": record.keys["method"], "alpha": alpha, "split": "test"}
                    findings.add(f"{metric}_rank", place, data, **keys)

    def _working(self, run: Run, task: str, findings: Findings) -> list[type[Method]]:
        """The methods that ran on a task at every α. One that crashed leaves the rest ranked."""
        run.data(task)  # Data that cannot be read is no method's fault.
        working = []
        for method in self.methods:
            try:
                for entry in _entries(run, task, method):
                    run.require(run.trials(entry))
                working.append(method)
            except Exception as error:
                if os.environ.get("LAM_DEBUG"):
                    raise
                findings.failures.setdefault(method.name, explain(error))
        if not working:
            raise UnitError("; ".join(dict.fromkeys(findings.failures.values())))
        return working


def _entries(run: Run, task: str, method: type[Method]) -> list[Entry]:
    return [Entry(task, method, alpha) for alpha in run.profile.alphas.leaderboard]


def _seconds(run: Run, trial: Trial) -> float:
    """The time to train all of a trial's candidates and what they start from, and to fit its rule.

    A stack's time is shared equally among its models. A frozen trunk is common to all methods,
    and left out.
    """
    models, waiting = set(), [model for layer in trial.candidates for model in layer]
    while waiting:
        if (model := waiting.pop()) not in models:
            models.add(model)
            waiting += model.sweep.start
    shares = [run.scheduler.seconds(each.sweep) / len(each.sweep.settings) for each in models]
    return run.scheduler.seconds(trial) + sum(shares)
