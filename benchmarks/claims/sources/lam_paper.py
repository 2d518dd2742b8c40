"""The claims of "Cost-Sensitive Hierarchical Classification through Layer-wise Abstentions"."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from benchmarks.claims.claim import Context, agrees, claim, rise
from benchmarks.claims.verdicts import COST_MARGIN, SHARE_MARGIN, Exact, Measured, Part
from benchmarks.experiments.oracle import PAPER_CLASSES
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import Samples, average, derived, stacked, weighted

_DARTS = {"darts-reward-matched": "DARTS (reward)", "darts-abstain-matched": "DARTS (abstain loss)"}
_GAMBLERS = {
    "deep-gambler": "Deep Gambler (largest output)",
    "deep-gambler-tuned": "Deep Gambler (threshold)",
}
_BIRD_LAYERS = "species", "genus", "family", "order"


@claim(
    "fig1",
    says="Layer costs determine the tree's cost matrix, and back (with a misprint corrected).",
    where="LAM paper, Lemma 1",
)
def lemma_1(found: Findings) -> Iterator[Part]:
    """Round trips from costs to matrix and back on random trees, with the misprint corrected."""
    trips = found.exact("round_trips")
    yield agrees(f"Worst gap in {trips:.0f} round trips", found.exact("round_trip_gap"))


@claim(
    "fig3",
    says="Every cost matrix that meets four conditions decomposes into layer costs.",
    where="LAM paper, Lemma 2",
)
def lemma_2(found: Findings) -> Iterator[Part]:
    """A search for counter-examples on a tree of four leaves."""
    tried, failing = found.exact("matrices_meeting_conditions"), found.exact("counter_examples")
    name = f"Of {tried:.0f} matrices that meet all four, those that do not decompose"
    yield Exact(name, failing, failing == 0)


@claim(
    "oracle",
    says="A closed form solves the abstention game for one α ≤ ½.",
    where="LAM paper, Theorem 1",
)
def theorem_1(found: Findings) -> Iterator[Part]:
    """Its value and both strategies against an LP solver, on seeded games and trained scores."""
    games = found.exact("games")
    yield agrees(f"Worst gap in {games:.0f} seeded games", found.exact("theorem_gap"))
    if gaps := [record.value for record in found.select("game_gap_small_alpha")]:
        yield agrees("Worst gap on trained scores", float(np.array(gaps).max()))


@claim(
    "oracle",
    says="Solving the game by a linear program is too slow for many classes.",
    where="LAM paper, section 1",
)
def lp_scaling(found: Findings) -> Iterator[Part]:
    """At the paper's 155 classes the LP takes at least 10 times as long as the closed form."""
    lp, ours = (
        found.get("seconds_per_row", method=m, classes=PAPER_CLASSES) for m in ("lp-drl", "lam")
    )
    excess = derived(np.log10(lp.values / ours.values) - 1, [lp, ours])
    name = "log₁₀(LP's time / closed form's time) − 1"
    yield Measured(name, excess, "log₁₀ of a ratio of times", margin=None)


@claim("fig4", "birds", says="A larger α means more errors.", where="LAM paper, Figure 4a")
def error_rises(found: Findings) -> Iterator[Part]:
    """The slope of the leaf layer's error rate over α."""
    alphas, rates = found.along("alpha", "error_rate", layer=0)
    name = f"Fitted rise of the error rate from α = {min(alphas):g} to {max(alphas):g}"
    yield Measured(name, rise(alphas, rates), "rate", SHARE_MARGIN)


@claim("fig4", "birds", says="A larger α means fewer abstentions.", where="LAM paper, Figure 4b")
def abstention_falls(found: Findings) -> Iterator[Part]:
    """The slope of the leaf layer's abstain rate over α."""
    alphas, rates = found.along("alpha", "abstain_rate", layer=0)
    name = f"Fitted fall of the abstain rate from α = {min(alphas):g} to {max(alphas):g}"
    yield Measured(name, rise(-alphas, rates), "rate", SHARE_MARGIN)


@claim(
    "fig5",
    "birds",
    says="At equal overall accuracy, LAM is more accurate than DARTS at every layer.",
    where="LAM paper, Figure 5a and b",
)
def layer_accuracy(found: Findings) -> Iterator[Part | Context]:
    """Cumulative non-abstained accuracy at each layer below the root, for each α and both
    variants of calibrated, matched DARTS. Any method is more accurate when it answers fewer rows,
    so the context gives the share that each has answered, and the lead left when those are equal.
    """
    yield from _leads_on_birds(found, "non_abstained_accuracy", _DARTS)
    for (method, label), (place, keys) in product(_DARTS.items(), _bird_layers(found)):
        ours = found.get("non_abstained_accuracy", method="lam", **keys)
        theirs = found.get("accuracy_at_lams_share", method=method, **keys)
        name = f"{place}: LAM − {label}, when DARTS answers as many rows"
        yield Context(name, ours - theirs, "accuracy")
    for (place, keys), (method, label) in product(
        _bird_layers(found), {"lam": "LAM", **_DARTS}.items()
    ):
        share = found.get("answered_share", method=method, **keys)
        yield Context(f"{place}: share of rows answered by {label}", share, "rate")


@claim(
    "fig5",
    "tnbc",
    says="At equal, high accuracy, LAM costs less than DARTS.",
    where="LAM paper, Figure 5c",
)
def cost_vs_darts(found: Findings) -> Iterator[Part]:
    """The mean cost on TNBC over α ≤ 0.15, against both variants of calibrated, matched DARTS."""
    alphas = [a for a in found.along("alpha", "cost", dataset="tnbc", method="lam")[0] if a <= 0.15]
    for method, label in _DARTS.items() if alphas else ():
        ours, theirs = (
            average([found.get("cost", dataset="tnbc", method=m, alpha=a) for a in alphas])
            for m in ("lam", method)
        )
        yield _saving(f"Cost of {label} − LAM's", theirs, ours)


@claim(
    "fig6",
    "birds",
    says="Four rounds of adjusting per-class costs bring LAM close to a target profile.",
    where="LAM paper, Figure 6",
)
def profile_search(found: Findings) -> Iterator[Part | Context]:
    """The sum of the three rates' gaps to the target is, at the round returned, under half of the
    starting model's."""
    start = found.get("profile_gap", round=0)
    returned, one = (found.get("profile_gap", method=m) for m in ("lam-returned", "lam-one-alpha"))
    closed = weighted([start, returned], [0.5, -1])
    yield Measured("Half the starting gap − the gap returned", closed, "rate", SHARE_MARGIN)
    yield Context("The starting gap", start, "rate")
    yield Context("The gap returned", returned, "rate")
    yield Context("The gap left by one α for all classes, chosen on validation data", one, "rate")
    yield Context("That gap − the gap returned", one - returned, "rate")


@claim(
    "fig7",
    "cifar10",
    "svhn",
    says="At equal accuracy, LAM costs less than Deep Gambler.",
    where="LAM paper, Figure 7a and b",
)
def cost_vs_gambler(found: Findings) -> Iterator[Part | Context]:
    """The mean difference in cost at equal absolute accuracy, interpolated where the curves
    overlap; on each data set, against each of Deep Gambler's rules."""
    for dataset, (method, label) in product(("cifar10", "svhn"), _GAMBLERS.items()):
        keys: list[dict[str, Any]] = [{"dataset": dataset, "method": m} for m in (method, "lam")]
        costs = [found.along("alpha", "cost", **each)[1] for each in keys]
        right = [found.along("alpha", "cumulative_accuracy", layer=0, **each)[1] for each in keys]
        curves = (np.stack([stacked(x), stacked(y)], -2) for x, y in zip(right, costs, strict=True))
        theirs, ours = (
            derived(height, each, each[0].bounds)
            for height, each in zip(mean_heights(*curves), costs, strict=True)
        )
        name = f"{dataset}: cost of {label} − LAM's"
        yield _saving(f"{name}, at equal accuracy", theirs, ours)
        yield Context(f"{name}, at equal α", average(costs[0]) - average(costs[1]), "cost")


@claim(
    "fig7",
    "birds",
    says="LAM's cumulative accuracy is above Deep Gambler's at every layer.",
    where="LAM paper, Figure 7c and d",
)
def accuracy_vs_gambler(found: Findings) -> Iterator[Part]:
    """Cumulative accuracy at each layer below the root, for each α and both of Deep Gambler's
    rules."""
    return _leads_on_birds(found, "cumulative_accuracy", _GAMBLERS)


def _saving(name: str, theirs: Samples, ours: Samples) -> Measured:
    return Measured(name, theirs - ours, "cost", COST_MARGIN * theirs.mean)


def _leads_on_birds(found: Findings, metric: str, rivals: dict[str, str]) -> Iterator[Part]:
    for (method, label), (place, keys) in product(rivals.items(), _bird_layers(found)):
        ours, theirs = (found.get(metric, method=m, **keys) for m in ("lam", method))
        yield Measured(f"{place}: LAM − {label}", ours - theirs, "accuracy", SHARE_MARGIN)


def _bird_layers(found: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each α and layer below the root: in words, and as the keys of its records."""
    for record in found.select("cost", method="lam"):
        dataset, alpha = record.keys["dataset"], record.keys["alpha"]
        for layer, name in enumerate(_BIRD_LAYERS) if dataset in ("aves", "cub") else ():
            yield f"α = {alpha:g}, {name}", {"dataset": dataset, "alpha": alpha, "layer": layer}


@np.vectorize(signature="(2,n),(2,m)->(),()")
def mean_heights(first: np.ndarray, second: np.ndarray) -> tuple[float, ...]:
    """The mean height of each of two curves (x, y) over the x that both span. NaN if none."""
    low, high = max(first[0].min(), second[0].min()), min(first[0].max(), second[0].max())
    if not low < high:
        return np.nan, np.nan
    x = np.linspace(low, high, 101)
    ordered = (curve[:, curve[0].argsort(kind="stable")] for curve in (first, second))
    return tuple(float(np.interp(x, *curve).mean()) for curve in ordered)
