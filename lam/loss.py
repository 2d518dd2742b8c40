"""The abstention loss V(f) − f_y, whose subgradient is h* − onehot(y)."""

from typing import Any

import torch
from torch import Tensor

from lam import class_alphas, one_alpha
from lam.arrays import Array, as_indices, as_scores
from lam.costs import check_alpha


def abstention_loss(scores: Array, target: Array, alpha: Array, reduction: str = "mean") -> Tensor:
    """LAM's loss on `scores` (rows, k) and `target` (rows,), a drop-in for `cross_entropy`."""
    scores = as_scores(scores)
    target = as_indices(target, "target", scores.shape[-1])
    alpha = check_alpha(alpha, scores.shape[-1])
    shifted = scores - scores.detach().amax(-1, keepdim=True)
    if isinstance(alpha, float):
        value, adversary, _ = one_alpha.solve(shifted.detach(), alpha)
    else:
        value, adversary, _ = class_alphas.solve(shifted.detach(), alpha)
    losses = value_loss(shifted, target, value.squeeze(-1), adversary)
    return {"mean": losses.mean, "sum": losses.sum, "none": losses.clone}[reduction]()


def stacked_abstention_loss(scores: Tensor, target: Tensor, alphas: tuple[float, ...]) -> Tensor:
    """The losses (models, rows) of `scores` (models, rows, k), with one α for each model."""
    pairs = zip(scores, alphas, strict=True)
    return torch.stack([abstention_loss(f, target, alpha, "none") for f, alpha in pairs])


def value_loss(scores: Tensor, target: Tensor, value: Tensor, adversary: Tensor) -> Tensor:
    """V − f_y for each row, with the gradient h − onehot(y), from any solver's V and h."""
    return _ValueLoss.apply(scores, target, value.to(scores), adversary.to(scores))


class _ValueLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, target: Tensor, value: Tensor, h: Tensor) -> Tensor:
        index = target.expand(value.shape).unsqueeze(-1)
        ctx.save_for_backward(index, h)
        return value - scores.gather(-1, index).squeeze(-1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        index, h = ctx.saved_tensors
        grad = grad.unsqueeze(-1)
        return (h * grad).scatter_add_(-1, index, -grad), None, None, None
