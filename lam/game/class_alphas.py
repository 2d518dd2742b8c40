"""The abstention game solved exactly when each class has its own α.

With λ the predictor's weight on abstaining, V = min over λ in [0, 1] of the highest of the lines

    ℓ_S(λ) = mean over i in S of (f_i + λ α_i)  +  (1 − λ)(1 − 1/|S|)

one for each set S of classes. Each row keeps one falling and one rising line. Where they cross,
at (λ, V), the classes with f_i + λ α_i + 1 − λ ≥ V give a higher line if there is one, and it
replaces the line of the same sign. So the rounds need no sorting, and end at the exact optimum.
"""

import torch
from torch import Tensor

# Slopes and gains below this are float64 rounding. A level line counts as falling, which makes
# the solution the one with the largest λ, as it is with one α.
TOLERANCE = 1e-12
# Far beyond need: random games take up to about 10 rounds with 10 classes, and 25 with 8,142.
MAX_ROUNDS = 200


def solve_(scores: Tensor, alphas: Tensor) -> tuple[Tensor, Tensor]:
    """Overwrite `scores` with h*, and return V and g*'s weight on abstaining, both (..., 1).

    `scores` (..., k) are less each row's maximum, and `alphas` is (k,). A row of NaN gives NaN.
    The work is done in float64.
    """
    # Only classes within 1 of the top can get weight.
    in_reach = torch.ge(scores, -1, out=torch.empty_like(scores)).sum(-1)
    near, classes = scores.topk(max(1, int(in_reach.amax())) if scores.numel() else 1)
    # The floors keep -inf out of the sums, and the line of a single class rising.
    f = near.movedim(-1, 0).contiguous().double().clamp_min(-2)
    alphas = alphas.to(f.device).clamp_min(2 * TOLERANCE).take(classes.movedim(-1, 0))
    value, weights, abstain = (x.to(scores.dtype) for x in _lowest_point(f, alphas))
    scores.zero_().scatter_(-1, classes, weights.movedim(0, -1))
    return value.unsqueeze(-1), abstain.unsqueeze(-1)


def _lowest_point(f: Tensor, alphas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """V (...), h* (classes, ...) and λ* (...) for `f` and `alphas` (classes, ...)."""
    # Class i's bid is base_i + λ·drift_i, and ℓ_S(λ) = (Σ_S bids − (1 − λ)) / |S|.
    base, drift = f + 1, alphas - 1

    def bidders(abstain: Tensor, value: Tensor) -> Tensor:
        return base.addcmul(drift, abstain).ge_(value)

    # A line is its intercept, its slope, and the (λ, V) from which `bidders` gives back its set.
    # The first rising line is the mean of the top classes' own lines. The first falling line
    # lies below it from λ = 0 on, so it never gets any weight.
    zero = torch.zeros_like(f[0])
    top = bidders(zero, zero + 1)
    rising = torch.stack([f[0], (top * alphas).sum(0) / top.sum(0), zero, zero + 1])
    falling = torch.stack([zero - 1, zero - 1, zero, zero + 1])
    for _ in range(MAX_ROUNDS):
        (low, rise, *_), (high, fall, *_) = rising, falling
        crossing = (high - low) / (rise - fall)
        abstain = crossing.clamp(0, 1)
        value = torch.maximum(low.addcmul(rise, abstain), high.addcmul(fall, abstain))
        members = bidders(abstain, value)
        size = members.sum(0)
        intercept = ((members * base).sum(0) - 1) / size
        slope = (members.mul_(drift).sum(0) + 1) / size
        higher = intercept.addcmul(slope, abstain) - value > TOLERANCE
        if not higher.any():
            break
        line, rises = torch.stack([intercept, slope, abstain, value]), slope > TOLERANCE
        rising, falling = line.where(higher & rises, rising), line.where(higher & ~rises, falling)
    else:
        raise RuntimeError(f"the game with one α per class is unsolved after {MAX_ROUNDS} rounds")

    # h* mixes the two sets so that the slope is 0, or is one of them if λ* is at an end.
    mix = (rise / (rise - fall)).clamp(max=1).masked_fill(crossing < 0, 0)
    mix = mix.masked_fill(crossing > 1, 1)
    up, down = bidders(*rising[2:]), bidders(*falling[2:])
    return value, up * ((1 - mix) / up.sum(0)) + down * (mix / down.sum(0)), abstain
