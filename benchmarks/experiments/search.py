"""Figure 6: the search for per-class costs under which LAM has a target's three rates."""

import numpy as np

from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.experiments.variants import TargetDARTS
from benchmarks.scoring.metrics import BY_LAYER, RATES
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import Samples, derived, per_seed, stacked
from benchmarks.scoring.tally import Tally, ratio
from benchmarks.units.trial import Trial
from lam.methods.alpha_search import START, next_alpha, returned_round
from lam.methods.layerwise import LAM

_START = Entry("birds", LAM, START, leaves_only=True)
_TARGET = Entry("birds", TargetDARTS, START)

Trials = tuple[Trial, ...]  # One for each seed.


class ProfileSearch(Experiment):
    id = "fig6"
    title = "Matching a profile with per-class costs"
    caption = (
        "The leaf layer's test profile on the birds, at the start and after each round of the "
        "per-class search, then the round that the search returns, and its target: DARTS with a "
        "guarantee of 0.9 accuracy. The search itself sees validation data only, and so does the "
        "choice of one α for all classes, among Figure 4's, that it is compared with."
    )
    tasks = ("birds",)

    def entries(self, run: Run) -> list[Entry]:
        return [*_single_alphas(run), _TARGET]

    def measure(self, run: Run, findings: Findings) -> None:
        for entry in _START, _TARGET:
            self.record(run, findings, entry)
        rounds, data = _search(run), run.data("birds")
        singles = [run.trials(entry) for entry in _single_alphas(run)]
        run.require(trial for trials in singles for trial in trials)

        def profiles(candidates: list[Trials]) -> np.ndarray:
            """On validation data, as (seeds, candidates, 3)."""
            rates = [stacked(_profile(run.count(each, "validation"))) for each in candidates]
            return np.stack(rates, 1)[:, :, 0]

        wanted = profiles([run.trials(_TARGET)])
        kept = list(map(returned_round, profiles(rounds), wanted[:, 0]))
        nearest = abs(profiles(singles) - wanted).sum(-1).argmin(1)
        returned = tuple(rounds[index][seed] for seed, index in enumerate(kept))
        single = tuple(singles[index][seed] for seed, index in enumerate(nearest))
        last = len(rounds) - 1
        findings.add("round_returned", per_seed(kept, (0, last)), data, method="lam-returned")
        chosen = per_seed([trial.alpha for trial in single], (0, 1))
        findings.add("alpha_chosen", chosen, data, method="lam-one-alpha")

        shown: list[tuple[Trials, str, int | None]] = [
            *((trials, "lam", index) for index, trials in enumerate(rounds)),
            (returned, "lam-returned", None),
            (single, "lam-one-alpha", None),
            (run.trials(_TARGET), _TARGET.name, None),
        ]
        for split in "validation", "test":
            goal = stacked(_profile(run.tally(_TARGET, split)))
            for trials, method, index in shown:
                keys = {"method": method, "round": index, "split": split, "layer": 0}
                rates = _profile(run.count(trials, split))
                for name, rate in zip(RATES, rates, strict=True):
                    findings.add(name, rate, data, **keys)
                gap = derived(abs(stacked(rates) - goal).sum(-1), rates, (0, 2))
                findings.add("profile_gap", 0 if method == _TARGET.name else gap, data, **keys)


def _single_alphas(run: Run) -> list[Entry]:
    alphas = sorted({START, *run.profile.alphas.fig4})
    return [Entry("birds", LAM, alpha, leaves_only=True) for alpha in alphas]


def _search(run: Run) -> list[Trials]:
    """The finished trials of the start, and of each round."""
    wanted = _class_errors(run.tally(_TARGET, "validation"))
    plans = [run.plan("birds", seed) for seed in run.seeds("birds")]
    alphas, rounds = [(START,) * wanted.shape[1]] * len(plans), [run.trials(_START)]
    for _ in range(run.profile.search_rounds):
        errors = _class_errors(run.count(rounds[-1], "validation"))
        alphas = list(map(next_alpha, alphas, errors, wanted))
        pairs = zip(plans, alphas, strict=True)
        rounds.append(tuple(plan.trial(LAM, alpha, leaves_only=True) for plan, alpha in pairs))
        run.require(rounds[-1])
    return rounds


def _class_errors(tally: Tally) -> np.ndarray:
    """(seeds, leaves): the share of a leaf's rows that are predicted as another leaf."""
    wrong = tally.total_by_leaf((tally.layer == 0) & ~tally.right)
    return ratio(wrong, tally.total_by_leaf(1))[:, 0]


def _profile(tally: Tally) -> list[Samples]:
    """The leaf layer's three rates."""
    return [BY_LAYER[rate](tally, 0) for rate in RATES]
