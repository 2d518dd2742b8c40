"""Every method on every data set, chosen on validation data only, and ranked."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.config.registry import built_in
from benchmarks.data import Dataset
from benchmarks.errors import UnitError, explain
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.scoring.metrics import haurc
from benchmarks.scoring.predictions import Predictions
from benchmarks.scoring.ranking import best, ranks
from benchmarks.scoring.records import HEADLINE, Findings
from benchmarks.scoring.samples import average, per_seed
from benchmarks.units.trial import Trial
from lam.methods.method import Method

# Gaps are taken from the first of these that ran. LAM cannot run on saved scores.
_REFERENCES = "lam", "bayes-decoding"


def contenders() -> list[type[Method]]:
    """The built-in methods, less any that must train on a cap of rows, as LP-based DRL does."""
    return [method for method in built_in().values() if not method.objective.max_rows]


class Leaderboard(Experiment):
    id = "leaderboard"
    title = "Leaderboard"
    caption = (
        "Each method's test cost, averaged over α, less the best method's, with the interval of "
        "that paired difference. All share each data set's trunk, splits and seeds, and every "
        "choice is made on validation data."
    )
    metrics = ("coverage", "hierarchical_f1")

    def __init__(
        self,
        methods: Sequence[type[Method]] = (),
        tasks: Sequence[str] = ("birds", "tnbc", "cifar10", "svhn", "covertype", "power"),
        against: str | None = None,
        max_predictions: int | None = None,
    ) -> None:
        """`against` names the method that gaps are taken from. `max_predictions` limits how many
        test rows of each data set are listed with their predictions."""
        self.methods, self.tasks = methods or contenders(), tuple(tasks)
        self.references = (against,) if against else _REFERENCES
        self.max_predictions = max_predictions

    def entries(self, run: Run) -> Iterator[Entry]:
        for task in self.tasks_in(run):
            for method in self.methods:
                yield from _entries(run, task, method)

    def measure(self, run: Run, findings: Findings) -> None:
        findings.details = {"reference": {}, "predictions": {}}
        for task in self.tasks_in(run):
            data, working = run.data(task), self._working(run, task, findings)
            for method in working:
                self._record_method(run, findings, _entries(run, task, method))
            names = [method.name for method in working]
            reference = next((name for name in self.references if name in names), None)
            for alpha in run.profile.alphas.leaderboard:
                _compare(findings, data, "cost", alpha, reference)
            for metric in "mean_cost", "mean_worst_class_risk", "mean_haurc":
                _compare(findings, data, metric, None, reference)
            listed = findings.predictions[-1]
            rows = {"written": len(listed.rows), "rows": len(listed.tally.first_split)}
            findings.details["reference"][data.name] = reference
            findings.details["predictions"][data.name] = rows

    def _record_method(self, run: Run, findings: Findings, entries: Sequence[Entry]) -> None:
        """One method on one task: at each α, and then on average."""
        task, name = entries[0].task, entries[0].name
        data, seed = run.data(task), run.seeds(task, ranked=True)[0]
        for entry in entries:
            self.record(run, findings, entry)
            where = {"dataset": data.name, "method": name, "alpha": entry.alpha, "seed": seed}
            tally = run.tally(entry)
            findings.predictions.append(Predictions(where, tally, self.max_predictions))
            if curves := run.curves(entry):
                keys: dict[str, Any] = {"method": name, "alpha": entry.alpha, "split": "test"}
                findings.add("haurc", haurc(tally, curves), data, **keys)
                points = {"coverage": curves[0].coverage.numpy(), "risk": curves[0].risk.numpy()}
                findings.curves.append(pd.DataFrame(where | points))
        for metric in (*HEADLINE, *self.metrics, "haurc"):
            if each := findings.along("alpha", metric, dataset=data.name, method=name)[1]:
                findings.add(f"mean_{metric}", average(each), data, method=name, split="test")
        by_seed = zip(*map(run.trials, entries), strict=True)
        seconds = [np.mean([_seconds(run, trial) for trial in trials]) for trials in by_seed]
        findings.add("seconds_training", per_seed(seconds, (0, np.inf)), data, method=name)

    def _working(self, run: Run, task: str, findings: Findings) -> list[type[Method]]:
        """The methods that ran on a task at every α. One that crashed leaves the rest ranked."""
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


def _compare(
    findings: Findings, data: Dataset, metric: str, alpha: float | None, reference: str | None
) -> None:
    """Record each method's rank on a metric, and its paired gaps to the best and the reference."""
    names, values = findings.along("method", metric, dataset=data.name, alpha=alpha)
    scores = dict(zip(names.tolist(), values, strict=True))
    for name, place in ranks(scores).items():
        keys: dict[str, Any] = {"method": name, "alpha": alpha, "split": "test"}
        findings.add(f"{metric}_rank", place, data, **keys)
        for role, other in ("best", best(scores)), ("reference", reference):
            if other in scores:
                gap = 0 if name == other else scores[name] - scores[other]
                findings.add(f"{metric}_gap_to_{role}", gap, data, **keys)


def _entries(run: Run, task: str, method: type[Method]) -> list[Entry]:
    return [Entry(task, method, alpha, ranked=True) for alpha in run.profile.alphas.leaderboard]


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
