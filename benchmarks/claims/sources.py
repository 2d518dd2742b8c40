"""The seventeen claims of the two sources. Each is defined here and nowhere else."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from benchmarks.claims.verdicts import Claim, Exact, Measured, Part
from benchmarks.experiments.oracle import PAPER_CLASSES
from benchmarks.scoring.intervals import WORST_CLASS_LEVEL
from benchmarks.scoring.records import Findings

CLAIMS: list[Claim] = []

_TOLERANCE = 1e-7
_DARTS = {"darts-reward-matched": "DARTS (reward)", "darts-abstain-matched": "DARTS (abstain loss)"}
_GAMBLERS = {
    "deep-gambler": "Deep Gambler (largest output)",
    "deep-gambler-tuned": "Deep Gambler (threshold)",
}
_ROBUST = {"lcvar": "LCVaR", "lhcvar": "LHCVaR"}

Parts = Callable[[Findings], Iterable[Part]]


def claim(experiment: str, *tasks: str, says: str, where: str) -> Callable[[Parts], Parts]:
    """Register a claim. Its id is the function's name, and the docstring says how it is judged."""

    def register(parts: Parts) -> Parts:
        name, how = parts.__name__.replace("_", "-"), " ".join(str(parts.__doc__).split())
        CLAIMS.append(Claim(name, says, where, how, experiment, tasks, parts))
        return parts

    return register


@claim(
    "fig1",
    says="Layer costs determine the tree's cost matrix, and back (with a misprint corrected).",
    where="LAM paper, Lemma 1",
)
def lemma_1(found: Findings) -> Iterator[Part]:
    """Round trips from costs to matrix and back on random trees, with the misprint corrected."""
    yield _agrees(
        f"Worst gap in {found.get('round_trips'):.0f} round trips", found.get("round_trip_gap")
    )


@claim(
    "fig3",
    says="Every cost matrix that meets four conditions decomposes into layer costs.",
    where="LAM paper, Lemma 2",
)
def lemma_2(found: Findings) -> Iterator[Part]:
    """A search for counter-examples on a tree of four leaves."""
    tried, failing = found.get("matrices_meeting_conditions"), float(found.get("counter_examples"))
    name = f"Of {tried:.0f} matrices that meet all four, those that do not decompose"
    yield Exact(name, failing, failing == 0)


@claim(
    "oracle",
    says="A closed form solves the abstention game for one α ≤ ½.",
    where="LAM paper, Theorem 1",
)
def theorem_1(found: Findings) -> Iterator[Part]:
    """Its value and both strategies against an LP solver, on seeded games and trained scores."""
    yield _agrees(f"Worst gap in {found.get('games'):.0f} seeded games", found.get("theorem_gap"))
    yield _agrees(
        "Worst gap on trained scores", found.along("dataset", "game_gap_small_alpha")[1].max()
    )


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
    yield Measured("log₁₀(LP's time / closed form's time) − 1", np.log10(lp / ours) - 1)


@claim("fig4", "birds", says="A larger α means more errors.", where="LAM paper, Figure 4a")
def error_rises(found: Findings) -> Iterator[Part]:
    """The slope of the leaf layer's error rate over α."""
    yield Measured(
        "Rise of the error rate per unit of α", _slope(*found.along("alpha", "error_rate", layer=0))
    )


@claim("fig4", "birds", says="A larger α means fewer abstentions.", where="LAM paper, Figure 4b")
def abstention_falls(found: Findings) -> Iterator[Part]:
    """The slope of the leaf layer's abstain rate over α."""
    fall = -_slope(*found.along("alpha", "abstain_rate", layer=0))
    yield Measured("Fall of the abstain rate per unit of α", fall)


@claim(
    "fig5",
    "birds",
    says="At equal overall accuracy, LAM is more accurate than DARTS at every layer.",
    where="LAM paper, Figure 5a and b",
)
def layer_accuracy(found: Findings) -> Iterator[Part]:
    """Cumulative non-abstained accuracy at each layer below the root, for both α and both
    variants of calibrated, matched DARTS."""
    return _leads_on_birds(found, "non_abstained_accuracy", _DARTS)


@claim(
    "fig5",
    "tnbc",
    says="At equal, high accuracy, LAM costs less than DARTS.",
    where="LAM paper, Figure 5c",
)
def cost_vs_darts(found: Findings) -> Iterator[Part]:
    """The mean cost on TNBC over α ≤ 0.15, against both variants of calibrated, matched DARTS."""
    alphas, ours = found.along("alpha", "cost", dataset="tnbc", method="lam")
    for method, label in _DARTS.items() if min(alphas) <= 0.15 else ():
        _, theirs = found.along("alpha", "cost", dataset="tnbc", method=method)
        yield Measured(f"Cost of {label} − LAM's", (theirs - ours)[..., alphas <= 0.15].mean(-1))


@claim(
    "fig6",
    "birds",
    says="Four rounds of adjusting per-class costs bring LAM close to a target profile.",
    where="LAM paper, Figure 6",
)
def profile_search(found: Findings) -> Iterator[Part]:
    """The sum of the three rates' gaps to the target, at the round returned, is below 0.1 and below
    the starting model's."""
    gap = found.get("profile_gap", method="lam-returned")
    yield Measured("0.1 − the gap returned", 0.1 - gap)
    yield Measured("The starting gap − the gap returned", found.get("profile_gap", round=0) - gap)


@claim(
    "fig7",
    "cifar10",
    "svhn",
    says="At equal accuracy, LAM costs less than Deep Gambler.",
    where="LAM paper, Figure 7a and b",
)
def cost_vs_gambler(found: Findings) -> Iterator[Part]:
    """The mean difference in cost at equal absolute accuracy, where the curves overlap, and at
    equal α; on each data set, against each of Deep Gambler's rules."""

    def curve(**keys: Any) -> np.ndarray:
        accuracy = found.along("alpha", "cumulative_accuracy", layer=0, **keys)[1]
        return np.stack([accuracy, found.along("alpha", "cost", **keys)[1]], -2)

    for dataset, (method, label) in product(("cifar10", "svhn"), _GAMBLERS.items()):
        ours, theirs = curve(dataset=dataset, method="lam"), curve(dataset=dataset, method=method)
        name = f"{dataset}: cost of {label} − LAM's"
        yield Measured(f"{name}, at equal accuracy", mean_gap(theirs, ours))
        yield Measured(f"{name}, at equal α", (theirs - ours)[..., 1, :].mean(-1))


@claim(
    "fig7",
    "birds",
    says="LAM's cumulative accuracy is above Deep Gambler's at every layer.",
    where="LAM paper, Figure 7c and d",
)
def accuracy_vs_gambler(found: Findings) -> Iterator[Part]:
    """Cumulative accuracy at each layer below the root, for both α and both of Deep Gambler's
    rules."""
    return _leads_on_birds(found, "cumulative_accuracy", _GAMBLERS)


@claim(
    "cvar-tradeoff",
    says="Training for the wrong class weighting leaves an error that no amount of data removes.",
    where="Label CVaR slides, the fundamental trade-off",
)
def irreducible_error(found: Findings) -> Iterator[Part]:
    """The exact irreducible error on the synthetic task is positive."""
    for method, error in zip(*found.along("method", "irreducible_error"), strict=True):
        yield Exact(f"Irreducible error of the {method} weighting", error, error > _TOLERANCE)


@claim(
    "oracle",
    says="The robust risk equals a dual form that is minimised over one number λ.",
    where="Label CVaR slides, optimization",
)
def cvar_dual(found: Findings) -> Iterator[Part]:
    """The dual's minimum against an LP solver, on seeded cases."""
    yield _agrees(f"Worst gap in {found.get('risk_cases'):.0f} cases", found.get("dual_gap"))


@claim(
    "oracle",
    says="The explicit λ that the slides print minimises that dual.",
    where="Label CVaR slides, dual form optimization tricks",
)
def cvar_lambda(found: Findings) -> Iterator[Part]:
    """The dual at the printed λ against an LP solver, on seeded cases."""
    yield _agrees(
        f"Worst gap in {found.get('risk_cases'):.0f} cases", found.get("printed_lambda_gap")
    )


@claim(
    "cvar-synthetic",
    "power",
    says="LCVaR and LHCVaR beat balanced on the majority class, and standard on the minority.",
    where="Label CVaR slides, synthetic experiment",
)
def cvar_between(found: Findings) -> Iterator[Part]:
    """The difference in class risk, averaged over the imbalance p."""
    rivals = ("balanced", "majority"), ("standard", "minority")
    for (method, label), (rival, leaf) in product(_ROBUST.items(), rivals):
        ours, theirs = (
            found.along("imbalance", "class_risk", method=m, leaf=leaf)[1] for m in (method, rival)
        )
        yield Measured(f"Risk on the {leaf}: {rival} − {label}", (theirs - ours).mean(-1))


@claim(
    "cvar-synthetic",
    "power",
    says="The worst-class advantage of LCVaR and LHCVaR grows with imbalance.",
    where="Label CVaR slides, synthetic experiment",
)
def cvar_imbalance(found: Findings) -> Iterator[Part]:
    """The ratio of their worst-class risk to standard's, and to balanced's, falls with p."""
    for (method, label), rival in product(_ROBUST.items(), ("standard", "balanced")):
        (p, ours), (_, theirs) = (
            found.along("imbalance", "worst_class_risk", method=m) for m in (method, rival)
        )
        name = f"Fall of {label} / {rival} per unit of p"
        yield Measured(
            name, -_slope(p, ours / np.where(theirs > 0, theirs, np.nan)), WORST_CLASS_LEVEL
        )


@claim(
    "cvar-covertype",
    "covertype-linear",
    says="On Covertype, LCVaR and LHCVaR beat standard and balanced on the worst class.",
    where="Label CVaR slides, real data experiment",
)
def cvar_covertype(found: Findings) -> Iterator[Part]:
    """Worst-class risk on the test split, each against standard and balanced."""
    for (method, label), rival in product(_ROBUST.items(), ("standard", "balanced")):
        ours, theirs = (found.get("worst_class_risk", method=m) for m in (method, rival))
        yield Measured(f"Worst-class risk: {rival} − {label}", theirs - ours, WORST_CLASS_LEVEL)


def _agrees(name: str, gap: Any) -> Exact:
    return Exact(name, float(gap), bool(gap <= _TOLERANCE))


def _leads_on_birds(found: Findings, metric: str, rivals: dict[str, str]) -> Iterator[Part]:
    records = [
        r for r in found.select(metric, method="lam") if r.keys["dataset"] in ("aves", "cub")
    ]
    root = max(record.keys["layer"] for record in records)
    for (method, label), record in product(rivals.items(), records):
        if (layer := record.keys["layer"]) < root:
            theirs = found.get(**record.keys | {"method": method})
            name = f"α = {record.keys['alpha']}, layer {layer}: LAM − {label}"
            yield Measured(name, record.samples - theirs)


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The least-squares slope along y's last axis. NaN for a single point."""
    return y @ (x - x.mean()) / (len(x) * x.var() or np.nan)


@np.vectorize(signature="(2,n),(2,m)->()")
def mean_gap(first: np.ndarray, second: np.ndarray) -> float:
    """The mean height of one curve (x, y) above another, over the x that both span. Else NaN."""
    low, high = max(first[0].min(), second[0].min()), min(first[0].max(), second[0].max())
    x = np.linspace(low, high, 101)
    heights = [
        np.interp(x, *curve[:, curve[0].argsort(kind="stable")]) for curve in (first, second)
    ]
    return float(np.mean(heights[0] - heights[1])) if low < high else np.nan
