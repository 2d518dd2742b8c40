"""Temperature scaling (Guo et al. 2017), which masked classes and wild rows do not disturb."""

import math

import torch
from torch import Tensor, nn

from lam.methods.probabilities import LOG_FLOOR
from lam.methods.scores import below_top, block_rows

# The temperature stays within this factor of the gaps between scores.
_LOG_RANGE = math.log(1e4)
# A true class this many typical gaps below the top is masked, or lies beside a wild score.
_WILD = 20
# Masses below e^-60 count for nothing, and would be slow as denormal numbers.
_NEGLIGIBLE = -60.0


def fit_temperature(scores: Tensor, target: Tensor, weights: Tensor | None = None) -> float:
    """The temperature T at which softmax(scores / T) has the least log loss.

    That is where the true class lies as far below the top, on average, as the softmax expects.
    `scores` is (rows, classes), and `weights` (rows,) says how much each row counts.

    One wild row would decide T alone, so such rows are left out. Half an error is added on an
    unsure row, as in Platt scaling, or rows that are all right would ask for T = 0.
    """
    if not len(scores):
        raise ValueError("a temperature cannot be fitted on no rows")
    target = target.to(scores.device)
    blocks = scores.split(block_rows(scores.shape[1]))
    pairs = zip(blocks, target[:, None].long().split(len(blocks[0])), strict=True)
    misses = -torch.cat([below_top(block).gather(1, own)[:, 0] for block, own in pairs]).double()
    unsure, typical = gap_sizes(scores, target)
    weights = torch.ones_like(misses) if weights is None else weights.to(misses)
    tame = misses <= _WILD * typical
    weights = weights / weights.mean() * tame
    wanted = float(weights @ misses.where(tame, 0)) + unsure / 2

    # Newton's method on log(expected / wanted), which falls with u = log(typical / T).
    low, high, u = -_LOG_RANGE, _LOG_RANGE + math.log(typical / unsure), 1.0
    for _ in range(50):
        sharpness = math.exp(u) / typical
        moments = torch.cat([_moments(block, sharpness) for block in blocks])
        mean, variance = (weights @ moments.double()).clamp(min=1e-300).tolist()
        excess = math.log(mean / sharpness / wanted)
        low, high = (u, high) if excess > 0 else (low, u)
        step = excess * mean / variance
        if not low <= u + step <= high:
            step = (low + high) / 2 - u
        u += max(-2.0, min(2.0, step))
        if abs(step) < 0.01:
            break
    return typical / math.exp(u)


def gap_sizes(scores: Tensor, target: Tensor) -> tuple[float, float]:
    """A small and a typical gap: the first decile and the median, over a sample of rows, of how far
    the top score is above the true class's, or above the next one's if it is right."""
    stride = math.ceil(len(scores) / max(128, block_rows(scores.shape[1])))
    gaps, target = below_top(scores[::stride]), target[::stride, None].to(scores.device).long()
    own = gaps.gather(1, target)[:, 0]
    sizes = -torch.minimum(own, gaps.scatter_(1, target, -torch.inf).amax(1)).double()
    sizes = sizes[(sizes > 0) & sizes.isfinite()].sort().values
    return (float(sizes[len(sizes) // 10]), float(sizes.median())) if len(sizes) else (1.0, 1.0)


def calibrated_log_loss(scores: Tensor, target: Tensor) -> float:
    """The log loss of scores (rows, classes) at their best temperature."""
    logits = below_top(scores) / fit_temperature(scores, target)
    losses = nn.functional.cross_entropy(logits, target.to(scores.device), reduction="none")
    return float(losses.clamp(max=-LOG_FLOOR).mean())


def _moments(scores: Tensor, sharpness: float) -> Tensor:
    """(rows, 2): the mean and variance, under the softmax, of a logit's gap to the top."""
    logits = below_top(scores).mul_(sharpness).clamp_(min=_NEGLIGIBLE)
    terms = logits.exp()
    total = terms.sum(1)
    mean = terms.mul_(logits).sum(1) / total
    return torch.stack([-mean, terms.mul_(logits).sum(1) / total - mean**2], 1)
