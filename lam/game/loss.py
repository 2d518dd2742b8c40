"""The abstention loss V(f) − f_y, whose subgradient is h* − onehot(y)."""

from functools import lru_cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from lam.arrays import Array, as_indices, as_scores
from lam.costs import check_alpha
from lam.game import one_alpha
from lam.game.solution import solve_shifted_


def abstention_loss(scores: Array, target: Array, alpha: Array, reduction: str = "mean") -> Tensor:
    """LAM's loss, a drop-in for `torch.nn.functional.cross_entropy`.

    With one α it never waits on the device. So a row with a NaN, +inf or nothing but −inf gives
    a loss of NaN, where `solve_game` raises an error. Half precision gives a float32 loss.

    Args:
        scores: (rows, k), or (..., rows, k) for several models. A score of −inf masks its class.
        target: (rows,), in 0 … k − 1.
        alpha: The cost of abstaining, in (0, 1): one number, or one per class.
        reduction: "mean", "sum" or "none".
    """
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', got {reduction!r}")
    scores = as_scores(scores)
    index = _target_index(target, scores)
    work = _shift(scores)
    own = work.gather(-1, index)
    value, _ = solve_shifted_(work, check_alpha(alpha, scores.shape[-1]))
    return _GameLoss.apply(scores, (value.sub_(own), work, index), reduction)


def stacked_abstention_loss(scores: Tensor, target: Tensor, alphas: tuple[float, ...]) -> Tensor:
    """The losses (models, rows) of `scores` (models, rows, k), with one α for each model.

    It is fastest when `alphas` is sorted and the scores are a transposed view of contiguous
    (models, k, rows) memory. The gradient has the layout of the scores.
    """
    scores = as_scores(scores)
    if scores.ndim != 3 or not 0 < len(scores) == len(alphas):
        raise ValueError(
            f"scores must be (models, rows, classes) with a model for each of {len(alphas)} "
            f"alphas, got shape {tuple(scores.shape)}"
        )
    index = _target_index(target, scores)
    work = _shift(scores)
    losses = work.gather(-1, index).neg_()
    for models, alpha, support in _runs(tuple(alphas), scores.dtype, scores.device):
        value, _ = one_alpha.solve_(work[models], alpha, support)
        losses[models].add_(value)
    return _GameLoss.apply(scores, (losses, work, index), "none")


def value_loss(scores: Tensor, target: Tensor, value: Tensor, adversary: Tensor) -> Tensor:
    """V − f_y for each row, with the gradient h − onehot(y), from any solver's solution.

    `scores` and `adversary` are (..., rows, k), `value` is (..., rows) and `target` is (rows,).
    """
    scores = as_scores(scores)
    index = _target_index(target, scores)
    losses = value.to(scores).unsqueeze(-1) - scores.gather(-1, index)
    return _GameLoss.apply(scores, (losses.detach(), adversary.to(scores), index), "none")


class _GameLoss(torch.autograd.Function):
    """Reduces `solved` = (V − f_y, h, y), and gives `scores` the gradient h − onehot(y).

    The reduction is done here to save a graph node: on a small batch, calls are the whole cost.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, solved: tuple[Tensor, ...], reduction: str) -> Tensor:
        losses, adversary, index = solved
        ctx.save_for_backward(adversary, index)
        ctx.reduction = reduction
        if reduction == "none":
            return losses.squeeze(-1).clone()
        return losses.mean() if reduction == "mean" else losses.sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        adversary, index = ctx.saved_tensors
        grad = grad / index.numel() if ctx.reduction == "mean" else grad.unsqueeze(-1)
        return (adversary * grad).scatter_add_(-1, index, (-grad).expand_as(index)), None, None


def _shift(scores: Tensor) -> Tensor:
    scores = scores.detach()
    return scores - scores.amax(-1, keepdim=True)


def _target_index(target: Array, scores: Tensor) -> Tensor:
    """`target` as an index (..., rows, 1) into `scores`."""
    shape = scores.shape
    target = as_indices(target, "target", shape[-1])
    if target.shape != shape[-2:-1]:
        raise ValueError(
            f"target must have shape {tuple(shape[-2:-1])} for scores of shape {tuple(shape)}, "
            f"got {tuple(target.shape)}"
        )
    return target.to(scores.device).unsqueeze(-1).expand(*shape[:-1], 1)


@lru_cache(maxsize=64)
def _runs(
    alphas: tuple[float, ...], dtype: torch.dtype, device: torch.device
) -> list[tuple[slice, Tensor, int]]:
    """The runs of models that one call can solve: their slice, their α (n, 1, 1) and their M.

    Cached, since copying α to a GPU waits for it.
    """
    check_alpha(alphas)
    column = torch.tensor(alphas, dtype=dtype, device=device).view(-1, 1, 1)
    runs, start = [], 0
    for support, run in groupby(map(float, alphas), one_alpha.max_support):
        models = slice(start, start + len(list(run)))
        runs.append((models, column[models], support))
        start = models.stop
    return runs
