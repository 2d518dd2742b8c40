"""Every method on every data set, chosen on validation data only, and ranked."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.config.registry import built_in
from benchmarks.experiments.bench import Bench, Entry
from benchmarks.experiments.experiment import Experiment
from benchmarks.scoring.intervals import interval, level_for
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

    def entries(self, bench: Bench) -> Iterator[Entry]:
        for task in self.tasks:
            for method in self.methods:
                yield from _entries(bench, task, method)

    def measure(self, bench: Bench, findings: Findings) -> None:
        super().measure(bench, findings)
        for task in self.tasks:
            data = bench.data(task)
            for method in self.methods:
                keys: dict[str, Any] = {"method": method.name, "split": "test"}
                for metric in HEADLINE:
                    _, samples = findings.along("alpha", metric, dataset=data.name, **keys)
                    findings.add(f"mean_{metric}", samples.mean(-1), data, **keys)
                trials = zip(*map(bench.trials, _entries(bench, task, method)), strict=True)
                seconds = [np.mean([_seconds(bench, trial) for trial in seed]) for seed in trials]
                findings.add("seconds_training", np.c_[seconds], data, method=method.name)
            ranked = [("cost", alpha) for alpha in bench.profile.alphas.leaderboard]
            for metric, alpha in [*ranked, ("mean_cost", None), ("mean_worst_class_risk", None)]:
                rivals = findings.select(metric, dataset=data.name, alpha=alpha)
                places = ranks([record.samples for record in rivals], level_for(metric))
                for record, place in zip(rivals, places, strict=True):
                    keys = {"method": record.keys["method"], "alpha": alpha, "split": "test"}
                    findings.add(f"{metric}_rank", place, data, **keys)


def ranks(samples: Sequence[np.ndarray], level: float) -> list[int]:
    """Rank from the lowest mean up. One whose paired difference from the best of the current rank
    has an interval that reaches 0 shares that rank."""
    order = sorted(range(len(samples)), key=lambda index: samples[index][:, 0].mean())
    places, leader = {order[0]: 1}, order[0]
    for place, index in enumerate(order[1:], 2):
        if interval(samples[index] - samples[leader], level).low > 0:
            leader = index
        places[index] = places.get(leader, place)
    return [places[index] for index in range(len(samples))]


def _entries(bench: Bench, task: str, method: type[Method]) -> list[Entry]:
    return [Entry(task, method, alpha) for alpha in bench.profile.alphas.leaderboard]


def _seconds(bench: Bench, trial: Trial) -> float:
    """The time to train all of a trial's candidates and what they start from, and to fit its rule.

    A stack's time is shared equally among its models. A frozen trunk is common to all methods,
    and left out.
    """
    models, waiting = set(), [model for layer in trial.candidates for model in layer]
    while waiting:
        if (model := waiting.pop()) not in models:
            models.add(model)
            waiting += model.sweep.start
    shares = [bench.scheduler.seconds(each.sweep) / len(each.sweep.settings) for each in models]
    return bench.scheduler.seconds(trial) + sum(shares)
