"""The abstention game in closed form when all classes share one α."""

import math

import torch
from torch import Tensor


def solve(scores: Tensor, alpha: float) -> tuple[Tensor, Tensor, Tensor]:
    """V (..., 1), h* (..., k) and g*'s weight on abstaining (..., 1)."""
    most = max(1, math.ceil(round(1 / (1 - alpha), 9)) - 1)
    top = scores.topk(min(most + 1, scores.shape[-1])).values
    ranks = torch.arange(1, top.shape[-1] + 1, device=top.device)
    level = ((top.cumsum(-1) - 1) / ranks).amax(-1, keepdim=True)
    if top.shape[-1] > most:
        level = level.maximum(top[..., -1:])
    abstain = (1 - (top - level).clamp(min=0).sum(-1, keepdim=True)).clamp(min=0)
    above, tied = (scores > level).to(scores), (scores == level).to(scores)
    n_above, n_tied = above.sum(-1, keepdim=True), tied.sum(-1, keepdim=True)
    weight = torch.where(n_above + n_tied > most, 1 - alpha, 1 / n_above)
    adversary = above * weight + tied * (1 - n_above * weight) / n_tied.clamp(min=1)
    return level + 1 - (1 - alpha) * abstain, adversary, abstain
