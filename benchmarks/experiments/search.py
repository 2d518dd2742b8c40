"""Figure 6: the search for per-class costs under which LAM has a target's profile."""

import numpy as np

from benchmarks.experiments.bench import Bench, Entry
from benchmarks.experiments.experiment import Experiment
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

    def entries(self, bench: Bench) -> list[Entry]:
        return [_START, _TARGET]

    def measure(self, bench: Bench, findings: Findings) -> None:
        super().measure(bench, findings)
        target = {split: bench.outcome(_TARGET, split) for split in ("validation", "test")}
        wanted = target["validation"].class_errors()[:, 0]
        alphas = [(START,) * wanted.shape[1]] * len(bench.seeds)
        rounds = [bench.trials(_START)]
        bench.require(rounds[0])
        for _ in range(bench.profile.search_rounds):
            errors = bench.tally(rounds[-1], "validation").class_errors()[:, 0]
            alphas = list(map(next_alpha, alphas, errors, wanted))
            plans = (bench.plan("birds", seed) for seed in bench.seeds)
            pairs = zip(plans, alphas, strict=True)
            rounds.append(tuple(plan.trial(LAM, alpha, leaves_only=True) for plan, alpha in pairs))
            bench.require(rounds[-1])

        profiles = np.stack([_profile(bench.tally(each, "validation")) for each in rounds], 1)
        kept = list(map(returned_round, profiles[:, :, 0], _profile(target["validation"])[:, 0]))
        returned = tuple(rounds[index][seed] for seed, index in enumerate(kept))
        data = bench.data("birds")
        findings.add("round_returned", np.c_[kept], data, method="lam-returned")
        for split, goal in target.items():
            shown: list[tuple[Tally, str, int | None]] = [
                (bench.tally(each, split), "lam", index) for index, each in enumerate(rounds)
            ]
            shown += [
                (bench.tally(returned, split), "lam-returned", None),
                (goal, _TARGET.name, None),
            ]
            for tally, method, index in shown:
                keys = {"method": method, "round": index, "split": split, "layer": 0}
                for rate, samples in zip(RATES, np.moveaxis(_profile(tally), -1, 0), strict=True):
                    findings.add(rate, samples, data, **keys)
                gap = abs(_profile(tally) - _profile(goal)).sum(-1)
                findings.add("profile_gap", gap, data, **keys)


def _profile(tally: Tally) -> np.ndarray:
    """The leaf layer's three rates, as (seeds, 1 + groups, 3)."""
    return np.stack([tally.by_layer()[rate][..., 0] for rate in RATES], -1)
