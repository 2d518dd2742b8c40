"""The abstention game in closed form when all classes share one α.

Nothing here waits on the device, and nothing picks an index, so tied classes get equal weight.
Masks are floats and `topk` is avoided where it can be: on a CPU, boolean and indexed kernels take
5 to 100 times as long as `amax` and `sum`. No argument is changed, but a temporary as large as the
scores is reused once it has served, since fresh memory costs more than the arithmetic.
"""

import math

import torch
from torch import Tensor

# A class more than 1 below the top plays no part, so subtracting this removes one from the game.
OUT_OF_REACH = 4


def max_support(alpha: float) -> int:
    """M, the most classes that the predictor ever mixes: the largest m with m·(1 − α) < 1."""
    # Less a little, since 1 / (1 - 0.9) is just above 10 in floating point.
    return max(1, math.ceil(1 / (1 - alpha) - 5e-10) - 1)


def solve(
    scores: Tensor, top: Tensor, alpha: float | Tensor, support: int
) -> tuple[Tensor, Tensor, Tensor]:
    """V − f₁ (..., 1), h* (..., k) and g*'s weight on abstaining (..., 1).

    `top` is f₁, each row's maximum, and `support` is `max_support(alpha)`. Several α that share
    it may broadcast against (..., 1).
    """
    if support == 1:
        return _theorem_1(scores, top, alpha)
    return _any_alpha(scores, top, alpha, support)


def abstains(shifted: Tensor, support: int) -> Tensor:
    """Whether g* has more weight on abstaining than on any class, (...), for scores less f₁.

    With d_i = f_i − f_{M+1} for the top M classes, that is when 1 − Σd > d₁.
    """
    if shifted.shape[-1] <= support:
        return shifted.new_zeros(shifted.shape[:-1], dtype=torch.bool)
    best = _largest(shifted, support + 1)
    leads = best[..., :-1] - best[..., -1:]
    # Unlike sum, cumsum adds in one order whatever the layout, so the batch cannot tip a tie.
    return leads.cumsum(-1)[..., -1] + leads[..., 0] < 1


def _theorem_1(scores: Tensor, top: Tensor, alpha: float | Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """α ≤ ½: g* abstains with weight max(0, 1 − (f₁ − f₂)), and V is f₁ plus α times that.

    h* has α on the runner-up if that is within 1 of the top, and the rest on the top.
    """
    first = _at_least(scores, top)
    others = (scores - top).sub_(first, alpha=OUT_OF_REACH)
    runner_up = others.amax(-1, keepdim=True)
    second = others.eq_(runner_up)
    n_first, n_second = first.sum(-1, keepdim=True), second.sum(-1, keepdim=True)

    # A tie for the top means f₂ = f₁: the tied classes share all of h*, and g* only abstains.
    ties = n_first - 1
    abstain = torch.maximum(runner_up + 1, ties).clamp(max=1)
    share = alpha * (ties < abstain).to(scores.dtype)
    adversary = second.mul_(share / n_second).addcmul_(first, (1 - share) / n_first)
    return alpha * abstain, adversary, abstain


def _any_alpha(
    scores: Tensor, top: Tensor, alpha: float | Tensor, support: int
) -> tuple[Tensor, Tensor, Tensor]:
    """g*_i = max(0, f_i − t), where the level t falls until they sum to 1 or it meets f_{M+1}.

    In the first case h* is uniform on the classes from t up. In the second, g* abstains with what
    is left, and h* has 1 − α on each class above t and the rest on those at t.
    """
    shifted, classes = scores - top, scores.shape[-1]
    best = _largest(shifted, min(support + 1, classes))
    ranks = torch.arange(1, best.shape[-1] + 1, dtype=best.dtype, device=best.device)
    level = ((best.cumsum(-1) - 1) / ranks).amax(-1, keepdim=True)
    if classes > support:
        level = torch.maximum(level, best[..., -1:])
    predict = (best - level).relu()
    abstain = (1 - predict.sum(-1, keepdim=True)).relu()

    # 1 above the level, 0 at it and -1 below it: two masks in the memory of one.
    side = shifted.sub_(level).sign_()
    n_above = predict.ceil().sum(-1, keepdim=True)
    n_at = side.sum(-1, keepdim=True) + (classes - 2 * n_above)
    # 1/m is at most 1 − α just when m > M, so this covers both cases.
    weight = (n_above + n_at).reciprocal().clamp_min(1 - alpha)
    rest = (1 - n_above * weight) / n_at.clamp_min(1)
    adversary = side.add_(rest).relu_().clamp_max_(weight)
    return level + 1 - abstain * weight, adversary, abstain


def _largest(shifted: Tensor, count: int) -> Tensor:
    """Each row's `count` largest scores in falling order, exact for those within reach."""
    # On a CPU, topk is quick only with 64 classes or more for each one taken. Below that it costs
    # as much as 30 of the rounds here, unless the batch is so small that calls outweigh the work.
    few_classes, many_scores = shifted.shape[-1] < 64 * count, shifted.numel() > 2000 * count
    if not (shifted.is_cpu and few_classes and many_scores and count <= 30):
        return shifted.topk(count).values
    # With the rows adjacent in memory, each pass is vectorised across them.
    shifted = shifted.mT.contiguous().mT
    best = [torch.zeros_like(shifted[..., :1])]
    for rank in range(1, count):
        taken = _at_least(shifted, best[-1])
        untied = taken.sum(-1, keepdim=True).le_(rank)
        below = taken.mul_(-OUT_OF_REACH).add_(shifted).amax(-1, keepdim=True)
        best.append(torch.lerp(best[-1], below, untied))
    return torch.stack(best).squeeze(-1).movedim(0, -1)


def _at_least(scores: Tensor, level: Tensor) -> Tensor:
    """`scores >= level`, in the scores' dtype. As it is, the first form is nine times slower."""
    if torch.compiler.is_compiling():
        return (scores >= level).to(scores.dtype)
    return torch.ge(scores, level, out=torch.empty_like(scores))
