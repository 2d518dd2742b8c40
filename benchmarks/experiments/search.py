"""Figure 6: the search for per-class costs under which LAM has a target's three rates."""

import numpy as np

from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.experiments.variants import TargetDARTS
from benchmarks.scoring.metrics import RATES, Tally
from benchmarks.scoring.records import Findings
from lam.methods.alpha_search import START, next_alpha, returned_round
from lam.methods.layerwise import LAM

_START = Entry("birds", LAM, START, leaves_only=True)
_TARGET = Entry("birds", TargetDARTS, START)


class ProfileSearch(Experiment):
    id = "fig6"
    title = "Matching a profile with per-class costs"
    caption = (
        "The leaf layer's test profile on the birds, at the start and after each round of the "
        "per-class search, then the round that the search returns, and its target: DARTS with a "
        "guarantee of 0.9 accuracy. The search itself sees validation data only."
    )
    tasks = ("birds",)

    def entries(self, run: Run) -> list[Entry]:
        return [_START, _TARGET]

    def measure(self, run: Run, findings: Findings) -> None:
        super().measure(run, findings)
        target = {split: run.tally(_TARGET, split) for split in ("validation", "test")}
        wanted = target["validation"].class_errors()[:, 0]
        alphas = [(START,) * wanted.shape[1]] * len(run.seeds("birds"))
        rounds = [run.trials(_START)]
        run.require(rounds[0])
        for _ in range(run.profile.search_rounds):
            errors = run.count(rounds[-1], "validation").class_errors()[:, 0]
            alphas = list(map(next_alpha, alphas, errors, wanted))
            plans = (run.plan("birds", seed) for seed in run.seeds("birds"))
            pairs = zip(plans, alphas, strict=True)
            rounds.append(tuple(plan.trial(LAM, alpha, leaves_only=True) for plan, alpha in pairs))
            run.require(rounds[-1])

        rates = np.stack([_rates(run.count(each, "validation")) for each in rounds], 1)
        kept = list(map(returned_round, rates[:, :, 0], _rates(target["validation"])[:, 0]))
        returned = tuple(rounds[index][seed] for seed, index in enumerate(kept))
        data = run.data("birds")
        findings.add("round_returned", np.c_[kept], data, method="lam-returned")
        for split, goal in target.items():
            shown: list[tuple[Tally, str, int | None]] = [
                (run.count(each, split), "lam", index) for index, each in enumerate(rounds)
            ]
            shown += [
                (run.count(returned, split), "lam-returned", None),
                (goal, _TARGET.name, None),
            ]
            for tally, method, index in shown:
                keys = {"method": method, "round": index, "split": split, "layer": 0}
                for rate, samples in zip(RATES, np.moveaxis(_rates(tally), -1, 0), strict=True):
                    findings.add(rate, samples, data, **keys)
                gap = abs(_rates(tally) - _rates(goal)).sum(-1)
                findings.add("profile_gap", gap, data, **keys)


def _rates(tally: Tally) -> np.ndarray:
    """The leaf layer's three rates, as (seeds, 1 + groups, 3)."""
    return np.stack([tally.by_layer()[rate][..., 0] for rate in RATES], -1)
