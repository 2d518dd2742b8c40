"""The abstention loss V(f) − f_y, whose subgradient is h* − onehot(y)."""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from lam.arrays import Array, as_indices, as_scores, as_tensor, is_readable, is_transformed
from lam.costs import check_alpha
from lam.game import one_alpha
from lam.game.solution import solve_below_top

Solver = Callable[[Tensor, Tensor, Any], tuple[Tensor, ...]]


def abstention_loss(
    scores: Array,
    target: Array,
    alpha: Array,
    reduction: str = "mean",
    *,
    weight: Array | None = None,
    ignore_index: int = -100,
) -> Tensor:
    """LAM's loss: `torch.nn.functional.cross_entropy` with the game's value for the log-sum-exp.

    With one α it never waits on the device. So a row with a NaN, +inf or nothing but −inf gives
    a loss of NaN, where `solve_game` raises an error. Half precision gives a float32 loss.

    Args:
        scores: (k,), (rows, k) or (rows, k, d₁, …). A score of −inf masks its class.
        target: Classes in 0 … k − 1, shaped like the scores without k, or the classes'
            probabilities, shaped like the scores.
        alpha: The cost of abstaining, in (0, 1): one number, or one per class.
        reduction: "mean", "sum" or "none". For classes, the mean is weighted by `weight`.
        weight: (k,), a factor on the loss of each true class.
        ignore_index: A target that has no loss and no gradient, and does not count in the mean.
    """
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', got {reduction!r}")
    scores, target = as_tensor(scores, "scores"), as_tensor(target, "target")
    is_soft = target.is_floating_point() and target.shape == scores.shape
    if scores.ndim > 2:
        scores, target = scores.movedim(1, -1), target.movedim(1, -1) if is_soft else target
    scores, target = as_scores(scores), target.to(scores.device)
    alpha = check_alpha(alpha, scores.shape[-1])
    if weight is not None:
        weight = as_tensor(weight, "weight").to(scores)
        if weight.shape != scores.shape[-1:]:
            raise ValueError(
                f"weight must have one entry per class ({scores.shape[-1]}), "
                f"got shape {tuple(weight.shape)}"
            )
    if is_soft:
        losses, total = _soft_losses(scores, target, alpha, weight), None
    else:
        losses, total = _hard_losses(scores, target, alpha, weight, ignore_index)
    if reduction == "none":
        return losses
    if reduction == "sum":
        return losses.sum()
    return losses.mean() if total is None else losses.sum() / total


class AbstentionLoss(nn.Module):
    """`abstention_loss` as a module, in place of `torch.nn.CrossEntropyLoss`."""

    weight: Tensor | None

    def __init__(
        self,
        alpha: Array,
        reduction: str = "mean",
        *,
        weight: Array | None = None,
        ignore_index: int = -100,
    ) -> None:
        super().__init__()
        # α is no buffer: it is wanted on the CPU, and `half()` must not round it.
        self.alpha, self.reduction, self.ignore_index = check_alpha(alpha), reduction, ignore_index
        self.register_buffer("weight", None if weight is None else as_tensor(weight, "weight"))

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        options: dict[str, Any] = {"weight": self.weight, "ignore_index": self.ignore_index}
        return abstention_loss(scores, target, self.alpha, self.reduction, **options)


def stacked_abstention_loss(scores: Tensor, target: Tensor, alphas: tuple[float, ...]) -> Tensor:
    """The losses (models, rows) of `scores` (models, rows, k), with one α for each model.

    It is fastest when `alphas` is sorted and the scores are a transposed view of contiguous
    (models, k, rows) memory, and then the gradient has that layout too.
    """
    scores = as_scores(scores)
    if scores.ndim != 3 or not 0 < len(scores) == len(alphas):
        raise ValueError(
            f"scores must be (models, rows, classes) with a model for each of {len(alphas)} "
            f"alphas, got shape {tuple(scores.shape)}"
        )
    return _losses(scores, target.expand(scores.shape[:-1]), tuple(alphas), _solve_stack)


def value_loss(scores: Tensor, target: Tensor, value: Tensor, adversary: Tensor) -> Tensor:
    """V − f_y for each row, with the gradient h − onehot(y), from any solver's solution.

    `scores` and `adversary` are (..., rows, k), `value` is (..., rows) and `target` is (rows,).
    """

    def given(scores: Tensor, top: Tensor, _: None) -> tuple[Tensor, ...]:
        return value.to(scores).unsqueeze(-1) - top, adversary.to(scores, copy=True)

    return _losses(as_scores(scores), target.expand(scores.shape[:-1]), None, given)


def _hard_losses(
    scores: Tensor, target: Tensor, alpha: float | Tensor, weight: Tensor | None, ignore_index: int
) -> tuple[Tensor, Tensor | None]:
    """The weighted losses (...) for scores (..., k) and classes (...), and the weights' sum
    unless all are 1."""
    if target.shape != scores.shape[:-1]:
        raise ValueError(
            f"target must hold classes of shape {tuple(scores.shape[:-1])}, or probabilities "
            f"shaped like the scores, got {target.dtype} of shape {tuple(target.shape)}"
        )
    # Through `long`, since among bytes −100 would wrap around to 156.
    kept = (target if target.is_floating_point() else target.long()) != ignore_index
    if weight is None and is_readable(kept) and kept.all():
        return _losses(scores, target, alpha, solve_below_top), None
    target = target * kept
    losses = _losses(scores, target, alpha, solve_below_top).where(kept, 0)
    if weight is None:
        return losses, kept.sum()
    weights = weight.gather(0, target.long().flatten()).view(target.shape) * kept
    return losses * weights, weights.sum()


def _soft_losses(
    scores: Tensor, shares: Tensor, alpha: float | Tensor, weight: Tensor | None
) -> Tensor:
    """Σ_i weight_i·share_i·(V − f_i) for scores and shares (..., k)."""
    top, best = scores.max(-1, keepdim=True)
    by_class = _losses(scores, best[..., 0], alpha, solve_below_top)[..., None] + (top - scores)
    by_class = by_class.masked_fill(by_class.isinf() & (shares == 0), 0) * shares.to(scores)
    return (by_class if weight is None else by_class * weight).sum(-1)


def _losses(scores: Tensor, target: Tensor, alpha: Any, solve: Solver) -> Tensor:
    """V − f_y (...) for scores (..., k) and classes (...)."""
    if is_transformed():
        return _TransformableLoss.apply(scores, target, alpha, solve)[0]
    return _Loss.apply(scores, target, alpha, solve)


def _with_gradient(
    scores: Tensor, target: Tensor, alpha: Any, solve: Solver
) -> tuple[Tensor, Tensor]:
    """V − f_y (...), and h − onehot(y) (..., k)."""
    index = as_indices(target, "target", scores.shape[-1]).unsqueeze(-1)
    top = scores.amax(-1, keepdim=True)
    value, adversary = solve(scores, top, alpha)[:2]
    # Not `squeeze`: autograd would not let the caller change that view in place.
    losses = (value + (top - scores.gather(-1, index))).sum(-1)
    return losses, adversary.scatter_(-1, index, -1, reduce="add")


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, target: Tensor, alpha: Any, solve: Solver) -> Tensor:
        losses, gradient = _with_gradient(scores, target, alpha, solve)
        ctx.save_for_backward(gradient)
        return losses

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor, None, None, None]:
        return ctx.saved_tensors[0] * grad.unsqueeze(-1), None, None, None


class _TransformableLoss(torch.autograd.Function):
    """`_Loss` in the form that torch.func needs. It is a third slower on a small batch, and
    torch.compile does not take its `jvp`."""

    forward = staticmethod(_with_gradient)
    backward = staticmethod(_Loss.backward)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, outputs: tuple[Tensor, Tensor]) -> None:
        ctx.mark_non_differentiable(outputs[1])
        ctx.save_for_backward(outputs[1])
        ctx.save_for_forward(outputs[1])

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> tuple[Tensor, None]:
        return (ctx.saved_tensors[0] * tangent).sum(-1), None

    @staticmethod
    def vmap(info: Any, dims: Any, scores: Tensor, target: Tensor, *rest: Any) -> tuple[Any, Any]:
        """The mapped axis is one more axis of rows, so the solvers never see it."""
        scores, target = (
            each.expand(info.batch_size, *each.shape) if dim is None else each.movedim(dim, 0)
            for each, dim in zip((scores, target), dims[:2], strict=True)
        )
        return _TransformableLoss.apply(scores, target, *rest), (0, 0)


def _solve_stack(scores: Tensor, top: Tensor, alphas: tuple[float, ...]) -> tuple[Tensor, ...]:
    runs = [
        one_alpha.solve(scores[models], top[models], alpha, support)[:2]
        for models, alpha, support in _runs(alphas, scores.dtype, scores.device)
    ]
    if len(runs) == 1:
        return runs[0]
    return tuple(torch.cat([each.mT for each in parts]).mT for parts in zip(*runs, strict=True))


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
