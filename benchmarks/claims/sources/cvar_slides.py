"""The claims of the slides on "Class-Weighted Classification: Trade-offs and Robust Approaches"."""

from collections.abc import Iterator
from itertools import product

from benchmarks.claims.claim import TOLERANCE, agrees, claim, rise
from benchmarks.claims.verdicts import RATIO_MARGIN, SHARE_MARGIN, Exact, Measured, Part
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import average, derived
from benchmarks.scoring.tally import ratio

_ROBUST = {"lcvar": "LCVaR", "lhcvar": "LHCVaR"}
_RIVALS = "standard", "balanced"


@claim(
    "cvar-tradeoff",
    says="Training for the wrong class weighting leaves an error that no amount of data removes.",
    where="Label CVaR slides, the fundamental trade-off",
)
def irreducible_error(found: Findings) -> Iterator[Part]:
    """The exact irreducible error on the synthetic task is positive."""
    for method in _RIVALS:
        error = found.exact("irreducible_error", method=method)
        yield Exact(f"Irreducible error of the {method} weighting", error, error > TOLERANCE)


@claim(
    "oracle",
    says="The robust risk equals a dual form that is minimised over one number λ.",
    where="Label CVaR slides, optimization",
)
def cvar_dual(found: Findings) -> Iterator[Part]:
    """The dual's minimum against an LP solver, on seeded cases."""
    yield agrees(f"Worst gap in {found.exact('risk_cases'):.0f} cases", found.exact("dual_gap"))


@claim(
    "oracle",
    says="The explicit λ that the slides print minimises that dual.",
    where="Label CVaR slides, dual form optimization tricks",
)
def cvar_lambda(found: Findings) -> Iterator[Part]:
    """The dual at the printed λ against an LP solver, on seeded cases."""
    cases = found.exact("risk_cases")
    yield agrees(f"Worst gap in {cases:.0f} cases", found.exact("printed_lambda_gap"))


@claim(
    "cvar-synthetic",
    "power",
    says="LCVaR and LHCVaR beat balanced on the majority class, and standard on the minority.",
    where="Label CVaR slides, synthetic experiment",
)
def cvar_between(found: Findings) -> Iterator[Part]:
    """The difference in exact class risk, averaged over the imbalance p."""
    rivals = ("balanced", "majority"), ("standard", "minority")
    for (method, label), (rival, leaf) in product(_ROBUST.items(), rivals):
        ours, theirs = (
            average(found.along("imbalance", "class_risk", method=m, leaf=leaf)[1])
            for m in (method, rival)
        )
        name = f"Risk on the {leaf}: {rival} − {label}"
        yield Measured(name, theirs - ours, "risk", SHARE_MARGIN)


@claim(
    "cvar-synthetic",
    "power",
    says="The worst-class advantage of LCVaR and LHCVaR grows with imbalance.",
    where="Label CVaR slides, synthetic experiment",
)
def cvar_imbalance(found: Findings) -> Iterator[Part]:
    """The ratio of their exact worst-class risk to standard's, and to balanced's, falls with p."""
    for (method, label), rival in product(_ROBUST.items(), _RIVALS):
        (p, ours), (_, theirs) = (
            found.along("imbalance", "worst_class_risk", method=m) for m in (method, rival)
        )
        pairs = zip(ours, theirs, strict=True)
        ratios = [derived(ratio(a.values, b.values), [a, b]) for a, b in pairs]
        name = f"Fall of {label} / {rival} from p = {min(p):g} to {max(p):g}"
        yield Measured(name, rise(-p, ratios), "ratio of risks", RATIO_MARGIN)


@claim(
    "cvar-covertype",
    "covertype-linear",
    says="On Covertype, LCVaR and LHCVaR beat standard and balanced on the worst class.",
    where="Label CVaR slides, real data experiment",
)
def cvar_covertype(found: Findings) -> Iterator[Part]:
    """Worst-class risk on the test split, each against standard and balanced."""
    for (method, label), rival in product(_ROBUST.items(), _RIVALS):
        ours, theirs = (found.get("worst_class_risk", method=m) for m in (method, rival))
        yield Measured(f"Worst-class risk: {rival} − {label}", theirs - ours, "risk", SHARE_MARGIN)
