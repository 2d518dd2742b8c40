"""The abstention game in closed form when all classes share one α.

Scores are (..., k), less each row's maximum. Nothing here waits on the device, and tied classes get
equal weight. Booleans and `topk` are avoided: on a CPU they take 5 to 100 times as long as
`amax`. tests/lam/game/test_one_alpha.py states the same solution plainly, for one sorted row.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor

# A class more than 1 below the top plays no part, so subtracting this removes one from the game.
OUT_OF_REACH = 4


def max_support(alpha: float) -> int:
    """M, the most classes that the predictor ever mixes: the largest m with m·(1 − α) < 1."""
    # Rounded, since 1 / (1 - 0.9) is not 10 in floating point.
    return max(1, math.ceil(round(1 / (1 - alpha), 9)) - 1)


def solve_(scores: Tensor, alpha: float | Tensor, support: int) -> tuple[Tensor, Tensor]:
    """Overwrite `scores` with h*, and return V and g*'s weight on abstaining, both (..., 1).

    `support` is `max_support(alpha)`. Several α that share it may broadcast against (..., 1).
    """
    return _theorem_1(scores, alpha) if support == 1 else _any_alpha(scores, alpha, support)


def abstains(scores: Tensor, support: int) -> Tensor:
    """Whether g* has more weight on abstaining than on any class, (...).

    With d_i = f_i − f_{M+1} for the top M classes, that is when 1 − Σd > d₁.
    """
    if scores.shape[-1] <= support:
        return scores.new_zeros(scores.shape[:-1], dtype=torch.bool)
    top = _largest(scores, support + 1)
    leads = top[..., :-1] - top[..., -1:]
    # Unlike sum, cumsum adds in one order whatever the layout, so the batch cannot tip a tie.
    return leads.cumsum(-1)[..., -1] + leads[..., 0] < 1


def _theorem_1(scores: Tensor, alpha: float | Tensor) -> tuple[Tensor, Tensor]:
    """α ≤ ½: g* abstains with weight max(0, 1 − (f₁ − f₂)), and V is f₁ plus α times that.

    h* has α on the runner-up if that is within 1 of the top, and the rest on the top.
    """
    first = torch.eq(scores, 0, out=torch.empty_like(scores))
    n_first = first.sum(-1, keepdim=True)
    rest = scores.sub_(first, alpha=OUT_OF_REACH)
    runner_up = rest.amax(-1, keepdim=True)
    second = rest.eq_(runner_up)
    # A tie for the top means f₂ = f₁: the tied classes share all of h*, and g* only abstains.
    ties = n_first - 1
    abstain = runner_up.add_(1).clamp_min_(ties).clamp_max_(1)
    share = ties.lt_(abstain).mul_(alpha)
    second.mul_(share / second.sum(-1, keepdim=True)).addcmul_(first, (1 - share).div_(n_first))
    return abstain * alpha, abstain


def _any_alpha(scores: Tensor, alpha: float | Tensor, support: int) -> tuple[Tensor, Tensor]:
    """g*_i = max(0, f_i − t), where the level t falls until they sum to 1 or it meets f_{M+1}.

    In the first case h* is uniform on the classes from t up. In the second, g* abstains with what
    is left, and h* has 1 − α on each class above t and the rest on those at t.
    """
    top = _largest(scores, min(support + 1, scores.shape[-1]))
    ranks = torch.arange(1, top.shape[-1] + 1, dtype=top.dtype, device=top.device)
    level = top.cumsum(-1).sub_(1).div_(ranks).amax(-1, keepdim=True)
    if top.shape[-1] > support:
        level.clamp_min_(top[..., -1:])
    predict = top.sub_(level).relu_()
    abstain = (1 - predict.sum(-1, keepdim=True)).relu_()

    # 1 above the level, 0 at it and -1 below it: two masks in the memory of one.
    side = scores.sub_(level).sign_()
    n_above = predict.ceil_().sum(-1, keepdim=True)
    n_at = side.sum(-1, keepdim=True).sub_(n_above, alpha=2).add_(side.shape[-1])
    # 1/m is at most 1 − α just when m > M, so this covers both cases.
    weight = (n_above + n_at).reciprocal_().clamp_min_(1 - alpha)
    rest = (1 - n_above * weight).div_(n_at.clamp_min_(1))
    side.add_(rest).relu_().clamp_max_(weight)
    return level.add_(1).sub_(abstain * weight), abstain


def _largest(scores: Tensor, count: int) -> Tensor:
    """Each row's `count` largest scores in falling order, exact for those within reach."""
    # On a CPU, topk is quick only with 64 classes or more for each one taken. Below that it costs
    # as much as 30 of the rounds here, unless the batch is so small that calls outweigh the work.
    few_classes, many_scores = scores.shape[-1] < 64 * count, scores.numel() > 2000 * count
    if not (scores.is_cpu and few_classes and many_scores and count <= 30):
        return scores.topk(count).values
    # With the rows adjacent in memory, each pass is vectorised across them.
    scores = scores.mT.contiguous().mT
    top = scores.new_zeros(count, *scores.shape[:-1], 1)
    taken = torch.empty_like(scores)
    for rank, (last, following) in enumerate(pairwise(top), 1):
        untied = torch.ge(scores, last, out=taken).sum(-1, keepdim=True).le_(rank)
        below = torch.sub(scores, taken, alpha=OUT_OF_REACH, out=taken).amax(-1, keepdim=True)
        torch.lerp(last, below, untied, out=following)
    return top.squeeze(-1).movedim(0, -1)
