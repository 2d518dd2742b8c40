"""Cost-sensitive hierarchical classification by layer-wise abstention."""

from importlib import import_module
from typing import Any

from lam.costs import cost_matrix, decompose_costs
from lam.game.loss import AbstentionLoss, abstention_loss
from lam.game.solution import decide, solve_game
from lam.methods.cascade import Cascade, Decide, abstaining_cost
from lam.methods.curves import best_threshold, step_curve
from lam.methods.layerwise import LAM, Abstention
from lam.methods.method import Calibrated, Candidates, ClassWeighting, Method
from lam.methods.objective import CrossEntropy, Grid, Objective, Setting, class_means, cross_entropy
from lam.taxonomy import Taxonomy

__all__ = [
    "LAM",
    "Abstention",
    "AbstentionLoss",
    "Calibrated",
    "Candidates",
    "Cascade",
    "ClassWeighting",
    "CrossEntropy",
    "Decide",
    "Grid",
    "LAMClassifier",
    "Method",
    "Objective",
    "Setting",
    "Taxonomy",
    "abstaining_cost",
    "abstention_loss",
    "best_threshold",
    "class_means",
    "cost_matrix",
    "cross_entropy",
    "decide",
    "decompose_costs",
    "solve_game",
    "step_curve",
]


def __getattr__(name: str) -> Any:
    """Load scikit-learn and cvxpy only for those who use them."""
    if name == "LAMClassifier":
        return import_module("lam.estimators.lam_classifier").LAMClassifier
    raise AttributeError(f"module 'lam' has no attribute {name!r}")
