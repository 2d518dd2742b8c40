"""Cost-sensitive hierarchical classification by layer-wise abstention."""

from importlib import import_module
from typing import Any

from lam.costs import cost_matrix, decompose_costs
from lam.game.loss import abstention_loss
from lam.game.solution import solve_game
from lam.methods.cascade import Cascade
from lam.methods.method import Calibrated, ClassWeighting, Method
from lam.methods.objective import Objective, class_means, cross_entropy
from lam.taxonomy import Taxonomy

__all__ = [
    "Calibrated",
    "Cascade",
    "ClassWeighting",
    "LAMClassifier",
    "Method",
    "Objective",
    "Taxonomy",
    "abstention_loss",
    "class_means",
    "cost_matrix",
    "cross_entropy",
    "decompose_costs",
    "solve_game",
]


def __getattr__(name: str) -> Any:
    """Load scikit-learn and cvxpy only for those who use them."""
    if name == "LAMClassifier":
        return import_module("lam.estimators.lam_classifier").LAMClassifier
    raise AttributeError(f"module 'lam' has no attribute {name!r}")
