"""Where the sources are wrong or incomplete, each with any evidence that can be computed."""

import torch

from baselines.label_cvar import robust_risk
from benchmarks.claims.document import why_untested
from benchmarks.experiments.lemmas import PAIRS, conditions, fault, on_path, symmetric_costs
from benchmarks.experiments.oracle import printed_lambda
from benchmarks.experiments.run import Run
from benchmarks.scoring.records import Findings
from lam.costs import abstention_costs, cost_matrix
from lam.game.solution import solve_game
from lam.taxonomy import Taxonomy


def errata(run: Run) -> list[dict[str, str]]:
    """The plain data of `errata.json`."""
    untested = why_untested(run, "cvar-covertype", ["covertype-linear"])
    items = [
        _misprint(),
        _conditions(),
        _equal_costs(),
        _optimum(),
        _printed_lambda(),
        (
            "The slides' α for LHCVaR is inverted",
            "They call α inversely proportional to a class's share. In the authors' code it is the "
            "cap 1/α that is, and we follow the code.",
            "",
        ),
        _balanced_split(None if untested else run.findings["cvar-covertype"]),
    ]
    return [dict(zip(("title", "text", "evidence"), item, strict=True)) for item in items]


def _misprint() -> tuple[str, str, str]:
    right = on_path(PAIRS).double()
    printed = cost_matrix(PAIRS, 0.2) - (1 - right) + right
    return (
        "Lemmas 1 and 2 misprint the indicator",
        'They charge 1 when the prediction is on the true path. It must be "is not", and their '
        '"k > i" must mean that k is in a lower layer than i.',
        f"As printed, the right leaf costs {printed[0, 0]:g} and a wrong leaf {printed[1, 0]:g}.",
    )


def _conditions() -> tuple[str, str, str]:
    costs = symmetric_costs(0.2, 1.1, 0.4)
    deep = Taxonomy.from_paths([["a"] * 4, ["b"] * 4])
    cases = (PAIRS, [0.1, 0.2, 0.3, 0.4, 0.2, 0.2]), (deep, 0.25)
    broken = [
        [n for n, holds in enumerate(conditions(tree, cost_matrix(tree, alpha)), 1) if not holds]
        for tree, alpha in cases
    ]
    return (
        "Lemma 2's conditions are neither sufficient nor necessary",
        "Take two parents of two leaves each, with 0-1 costs for the leaves, 0.2 for the right "
        "parent, 1.1 for the wrong one and 0.4 for the root.",
        f"That meets {sum(conditions(PAIRS, costs))} conditions of 4, yet {fault(PAIRS, costs)}. "
        f"Of matrices that do decompose, per-class costs break conditions {broken[0]}, and "
        f"α = 0.25 on a five-level tree breaks {broken[1]}.",
    )


def _equal_costs() -> tuple[str, str, str]:
    scores, alpha = torch.tensor([[0.2, 0.0]], dtype=torch.float64), [0.1, 0.5]
    conceded = (solve_game(scores, 0.5).predictor @ abstention_costs(alpha, 2) + scores).max()
    return (
        "Theorem 1 needs equal costs",
        "It is introduced for any costs up to ½, one per class, but holds only if all are equal.",
        f"At scores (0.2, 0) and costs (0.1, 0.5) its strategy concedes {conceded:.3f}, while the "
        f"game's value is {solve_game(scores, alpha).value[0]:.3f}.",
    )


def _optimum() -> tuple[str, str, str]:
    expected = cost_matrix(PAIRS, 0.3) @ torch.tensor([0.6, 0.15, 0.15, 0.1], dtype=torch.float64)
    return (
        "The costs decompose, but the optimum does not",
        "A limitation that the paper concedes in passing. With α = 0.3, a top leaf at probability "
        "0.6 and its parent at 0.75, the best choice of each layer alone is to abstain on the leaf "
        "and predict the parent. Tuned LAM, in the leaderboard, is built to reduce this loss.",
        f"That costs {expected[PAIRS.parent[0]]:.2f} on average; the leaf costs {expected[0]:.2f}.",
    )


def _printed_lambda() -> tuple[str, str, str]:
    risks, shares = torch.tensor([[0.9, 0.5, 0.1]]), torch.full((3,), 1 / 3)
    multiplier = printed_lambda(risks, shares, 0.5)[0]
    printed = multiplier + (risks[0] - multiplier) @ (shares / 0.5)
    return (
        "The backup slide's dual and λ are wrong",
        "It drops the positive part from the main slide's dual, and its explicit λ is a minimum "
        "over a set that includes 0.",
        f"With risks (0.9, 0.5, 0.1), equal shares and α = ½ it gives λ = {multiplier:g} and "
        f"{printed:.3f}, where the robust risk is {robust_risk(risks[0], shares, 0.5):.3f}.",
    )


def _balanced_split(covertype: Findings | None) -> tuple[str, str, str]:
    evidence = ""
    if covertype:
        sizes, published = covertype.details["class_sizes"], covertype.details["published"]
        rows = ", ".join(f"{risk * sizes['validation'][0]:.1f}" for risk in published.values())
        evidence = (
            f"The training classes have {min(sizes['train']):,} to {max(sizes['train']):,} rows. "
            f"The published risks come to {rows} of a validation class's {sizes['validation'][0]}."
        )
    return (
        "Covertype's training split is balanced",
        "So the balanced weighting is the standard one there, and LHCVaR is LCVaR at α = c/7; our "
        "runs of each pair differ only by training and selection. The published "
        "worst-class risks appear to be from the validation split.",
        evidence,
    )
