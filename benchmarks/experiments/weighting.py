"""The label-CVaR slides' three experiments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import brentq, isotonic_regression

from baselines.label_cvar import Balanced, LCVaR, LHCVaR, Standard
from benchmarks.data.dataset import TEST
from benchmarks.data.sets.power import N_ROWS, draw, threshold_risks
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import SHARE, WORST_CLASS_LEVEL, per_seed
from benchmarks.units.sweeps import scores_of
from benchmarks.units.trial import Trial

_METHODS = Standard, Balanced, LCVaR, LHCVaR


class Tradeoff(Experiment):
    id = "cvar-tradeoff"
    title = "Trained for one weighting, judged by another"
    caption = (
        "On the synthetic task at p = 0.9, the excess risk of a plug-in classifier for one class "
        "weighting under the other: the exact irreducible error, and the estimation error over 100 "
        "draws of each size, which is negative where a small sample errs towards the other "
        "weighting. P(Y = 1 | x) is estimated by isotonic regression."
    )
    tasks = ("power",)

    def measure(self, run: Run, findings: Findings) -> None:
        p, data = 0.9, run.data("power")
        exponent, shares = p / (1 - p), np.array([p, 1 - p])
        weights = {"standard": shares, "balanced": np.array([0.5, 0.5])}
        # The Bayes rule for weights w predicts 1 where P(Y = 1 | x) is above q₀/(q₀+q₁), q = w/p.
        cuts = {name: (w / shares)[0] / (w / shares).sum() for name, w in weights.items()}
        for trained, judged in ("standard", "balanced"), ("balanced", "standard"):
            best, limit = (cuts[name] ** (1 / exponent) for name in (judged, trained))
            least, reached = weights[judged] @ np.stack(threshold_risks(np.r_[best, limit], p))
            keys = {"method": trained, "imbalance": p}
            findings.add("irreducible_error", reached - least, data, **keys)
            for rows in 30, 100, 300, 1000, 3000, 10_000:
                found = [_plug_in(rows, seed, exponent, cuts[trained]) for seed in range(100)]
                risks = weights[judged] @ np.stack(threshold_risks(np.array(found), p))
                findings.add("estimation_error", per_seed(risks - reached), data, rows=rows, **keys)


def _plug_in(rows: int, seed: int, exponent: float, cut: float) -> float:
    """The x above which an isotonic estimate of P(Y = 1 | x), from one draw, exceeds `cut`."""
    random = np.random.default_rng([rows, seed])
    x = np.sort(random.random(rows))
    below = (isotonic_regression(random.random(rows) < x**exponent).x <= cut).sum()
    return float(np.r_[0, x, 1][below : below + 2].mean())


class Synthetic(Experiment):
    id = "cvar-synthetic"
    title = "Class weightings under growing imbalance"
    caption = (
        "Risks of a linear model on the synthetic task against the majority's share p: the "
        "majority class, the minority class, and the worse one beside the minimax risk. Each is "
        "integrated from the task's law, and each seed draws its own training rows."
    )
    tasks = ("power",)

    def entries(self, run: Run) -> Iterator[Entry]:
        for p in run.profile.imbalances:
            yield from (Entry("power", method, imbalance=p) for method in _METHODS)

    def measure(self, run: Run, findings: Findings) -> None:
        data = run.data("power")
        for entry in self.entries(run):
            self.record(run, findings, entry, splits=["validation"])
            risks = np.array([_fitted_risks(run, trial) for trial in run.trials(entry)])
            keys: dict[str, Any] = {"method": entry.name, "imbalance": entry.imbalance}
            keys["split"] = "test"
            for leaf, each in zip(("majority", "minority"), risks.T, strict=True):
                findings.add("class_risk", per_seed(each, SHARE), data, leaf=leaf, **keys)
            worst = per_seed(risks.max(1), SHARE, WORST_CLASS_LEVEL)
            findings.add("worst_class_risk", worst, data, **keys)
        for p in run.profile.imbalances:
            findings.add("minimax_risk", minimax_risk(p), data, imbalance=p)


def _fitted_risks(run: Run, trial: Trial) -> np.ndarray:
    """The exact risks of the model that a trial chose. The test rows only locate its boundary."""
    model = trial.candidates[0][trial.artifact(run.cache).notes["picks"][0]]
    lead = scores_of([model], run.cache, "test")[0].double().diff()[:, 0].numpy()
    x = draw(trial.seed, TEST)[0][trial.data.test.ids - TEST * N_ROWS]
    return exact_risks(x, lead, trial.source.imbalance)


def exact_risks(x: np.ndarray, lead: np.ndarray, p: float) -> np.ndarray:
    """The (majority, minority) risks of predicting the minority wherever its score leads.

    `lead` is known at these x, and taken to be straight between and beyond them, as it is for a
    linear model.
    """
    line = make_interp_spline(np.sort(x), lead[x.argsort()], k=1)
    x = np.r_[0, np.sort(x), 1]
    lead = line(x)
    signs = np.diff(lead > 0, prepend=False) * np.where(lead > 0, 1, -1)
    turns = np.flatnonzero(signs[1:])
    roots = x[turns] - lead[turns] * np.diff(x)[turns] / np.diff(lead)[turns]
    # Each turn to the minority adds all x above it to that side, and each turn back removes them.
    above = np.stack(threshold_risks(np.r_[0, roots], p)) - [[0], [1]]
    return above @ np.r_[signs[0], signs[1:][turns]] + [0, 1]


def minimax_risk(p: float) -> float:
    """The least worst-class risk on the synthetic task: that where the two risks are equal."""
    threshold = brentq(lambda t: np.subtract(*threshold_risks(t, p)), 0, 1)
    return float(threshold_risks(threshold, p)[0])


class OnCovertype(Experiment):
    id = "cvar-covertype"
    title = "Class weightings on Covertype"
    caption = (
        "Class risks of a linear model, on the validation and the test split. The slides' "
        "worst-class values are marked on the validation split, where they appear to be measured."
    )
    tasks = ("covertype-linear",)
    metrics = ("class_risk",)

    def entries(self, run: Run) -> Iterator[Entry]:
        yield from (Entry("covertype-linear", method) for method in _METHODS)

    def measure(self, run: Run, findings: Findings) -> None:
        super().measure(run, findings)
        data = run.data("covertype-linear")
        findings.details = {
            "published": {"balanced": 0.5333, "lcvar": 0.5037, "lhcvar": 0.4907},
            "class_sizes": {
                split: getattr(data, split).labels.bincount().tolist()
                for split in ("train", "validation")
            },
        }
