"""The abstention game solved exactly when each class has its own α."""

import torch
from torch import Tensor

TOLERANCE = 1e-9


def solve(scores: Tensor, alphas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """V (..., 1), h* (..., k) and g*'s weight on abstaining (..., 1)."""
    f, a = scores.double().clamp(min=-2), alphas.to(scores.device)

    def line(members: Tensor) -> Tensor:
        h = members.double() / members.sum(-1, keepdim=True)
        miss = 1 - h.amax(-1, keepdim=True)
        intercept, slope = (h * f).sum(-1, keepdim=True), (h * a).sum(-1, keepdim=True)
        return torch.cat([intercept + miss, slope - miss, h], -1)

    rising = line(torch.arange(len(a), device=a.device) == (f + a).argmax(-1, keepdim=True))
    falling = torch.zeros_like(rising)
    falling[..., :2] = -1
    while True:
        spread = rising[..., 1:2] - falling[..., 1:2]
        crossing = (falling[..., :1] - rising[..., :1]) / spread
        abstain = crossing.clamp(0, 1)
        value = torch.maximum(*(x[..., :1] + abstain * x[..., 1:2] for x in (rising, falling)))
        predict = (f + abstain * (a - 1) + 1 - value).clamp(min=0)
        unsolved = predict.sum(-1, keepdim=True) + abstain > 1 + TOLERANCE
        if not unsolved.any():
            break
        new = line(predict > 0)
        falls = new[..., 1:2] <= TOLERANCE
        rising, falling = new.where(unsolved & ~falls, rising), new.where(unsolved & falls, falling)
    mix = (rising[..., 1:2] / spread).clamp(0, 1) * (crossing > 0)
    adversary = rising[..., 2:].lerp(falling[..., 2:], mix)
    return value.to(scores), adversary.to(scores), abstain.to(scores)
