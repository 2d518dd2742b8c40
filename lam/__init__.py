"""Cost-sensitive hierarchical classification by layer-wise abstention."""

from importlib import import_module
from typing import Any

from lam.costs import cost_matrix, decompose_costs
from lam.game.loss import AbstentionLoss, abstention_loss
from lam.game.solution import decide, solve_game
from lam.methods.cascade import Cascade, Decide, abstaining_cost
from lam.methods.curves import Steps, best_threshold, risk_coverage, step_curve
from lam.methods.decoding import Climb, LeastCost
from lam.methods.hedging import Hedging
from lam.methods.layerwise import LAM, Abstention
from lam.methods.method import Calibrated, Candidates, ClassWeighting, Method
from lam.methods.objective import CrossEntropy, Grid, Objective, Setting, class_means, cross_entropy
from lam.methods.scores import usable
from lam.taxonomy import Taxonomy

__all__ = [
    "LAM",
    "Abstention",
    "AbstentionLoss",
    "Calibrated",
    "Candidates",
    "Cascade",
    "ClassWeighting",
    "Climb",
    "CrossEntropy",
    "Decide",
    "Grid",
    "Hedging",
    "HierarchicalClassifier",
    "LAMClassifier",
    "LeastCost",
    "Method",
    "Objective",
    "Setting",
    "Steps",
    "Taxonomy",
    "abstaining_cost",
    "abstention_loss",
    "best_threshold",
    "class_means",
    "cost_matrix",
    "cross_entropy",
    "decide",
    "decompose_costs",
    "metrics",
    "risk_coverage",
    "solve_game",
    "step_curve",
    "usable",
]


def __getattr__(name: str) -> Any:
    """Load scikit-learn and pandas only for those who use them."""
    if name == "metrics":
        return import_module("lam.metrics")
    if name == "HierarchicalClassifier":
        return import_module("lam.estimators.hierarchical_classifier").HierarchicalClassifier
    if name == "LAMClassifier":
        return import_module("lam.estimators.lam_classifier").LAMClassifier
    raise AttributeError(f"module 'lam' has no attribute {name!r}")
