"""LCVaR and LHCVaR, and the two weightings they are compared with.

Xu, Dan, Khim and Ravikumar, "Class-Weighted Classification: Trade-offs and Robust Approaches",
ICML 2020.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from lam import ClassWeighting, CrossEntropy, Grid, Objective, Setting, class_means, cross_entropy
from lam.arrays import Array, as_tensor


def robust_risk(risks: Array, shares: Array, alpha: Array) -> Tensor:
    """max Σ wᵢRᵢ over 0 ≤ wᵢ ≤ pᵢ/αᵢ with Σ wᵢ = 1, differentiable in the risks R.

    Args:
        risks: (..., classes).
        shares: (classes,), the class shares p.
        alpha: One positive number, or one per class.

    Raises:
        ValueError: If the shapes differ, a value is out of range, or the caps sum to less than 1.
    """
    risks = as_tensor(risks, "risks")
    risks = risks if risks.is_floating_point() else risks.double()
    shares, alpha = as_tensor(shares, "shares").double(), as_tensor(alpha, "alpha").double()
    if shares.shape != risks.shape[-1:] or alpha.shape not in ((), shares.shape):
        raise ValueError(
            f"risks of shape {tuple(risks.shape)} need one share per class, and one alpha or one "
            f"per class; got shapes {tuple(shares.shape)} and {tuple(alpha.shape)}"
        )
    if not (alpha > 0).all() or not (shares >= 0).all():
        raise ValueError("alpha must be positive, and no share may be negative or NaN")
    if abs(shares.sum() - 1) > 0.01:  # Room for shares that were rounded by hand.
        raise ValueError(f"the shares must sum to 1, not {shares.sum():g}")
    return _fill_caps(risks, _caps(shares, alpha.to(shares.device)).to(risks))


def _caps(shares: Tensor, alpha: Tensor) -> Tensor:
    caps = torch.where(shares > 0, shares / alpha, 0)
    total = float(caps.sum(-1).min())
    if total < 1 - 1e-6:  # Shares in float32 may sum to a little under 1.
        raise ValueError(f"the caps share / alpha sum to {total:.4g}, less than 1; lower alpha")
    return caps


def _fill_caps(risks: Tensor, caps: Tensor) -> Tensor:
    """Fill the caps from the riskiest class down until the weights reach 1."""
    risks, order = risks.sort(dim=-1, descending=True, stable=True)
    filled = caps.expand_as(risks).gather(-1, order).cumsum(-1).clamp(max=1)
    return (filled.diff(prepend=torch.zeros_like(filled[..., :1])) * risks).sum(-1)


class LabelCVaR(Objective):
    """The robust risk of the classes' cross-entropies, with one α: the setting `level`."""

    grid: Grid = {"level": (0.001, 0.01, 0.05, 0.25)}  # The authors' three, and one more.
    full_batch = True
    caps: Tensor

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__(settings, shares)
        self.register_buffer("caps", _caps(shares, self.levels()))

    def levels(self) -> Tensor:
        return self.setting("level")

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        risks = class_means(cross_entropy(scores, target), target, len(self.shares))
        return _fill_caps(risks, self.caps)


class HeterogeneousCVaR(LabelCVaR):
    """The same with αᵢ = c·pᵢ^κ / Σ pⱼ^κ, so that a rarer class may take more weight."""

    grid: Grid = {"kappa": (0.8, 1.0, 1.2, 1.4), "c": (0.01,)}

    def levels(self) -> Tensor:
        powers = self.shares ** self.setting("kappa")
        return self.setting("c") * powers / powers.sum(1, keepdim=True)


class BalancedCrossEntropy(Objective):
    """Cross-entropy in which every class has the same total weight."""

    grid = CrossEntropy.grid

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        return cross_entropy(scores, target) / (self.shares[target] * (self.shares > 0).sum())


class Standard(ClassWeighting):
    name = "standard"
    label = "Standard"
    summary = "Plain cross-entropy, and the class with the top score."


class Balanced(ClassWeighting):
    name = "balanced"
    label = "Balanced"
    summary = "Cross-entropy in which every class has the same total weight."
    objective = BalancedCrossEntropy


class LCVaR(ClassWeighting):
    name = "lcvar"
    label = "LCVaR"
    summary = "Trains for the worst class weights, each capped at a multiple of its share."
    objective = LabelCVaR


class LHCVaR(ClassWeighting):
    name = "lhcvar"
    label = "LHCVaR"
    summary = "LCVaR with a cap for each class, so that a rarer one may take more weight."
    objective = HeterogeneousCVaR
