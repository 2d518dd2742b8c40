"""The abstention game solved exactly when each class has its own α.

With λ the predictor's weight on abstaining, V = min over λ in [0, 1] of the highest of the lines

    ℓ_S(λ) = mean over i in S of (f_i + λ α_i)  +  (1 − λ)(1 − 1/|S|)

one for each set S of classes. Each row keeps one falling and one rising line. Where they cross,
at (λ, V), the classes with f_i + λ α_i + 1 − λ ≥ V give a higher line if there is one, and it
replaces the line of the same sign. So the rounds need no sorting, and end at the exact optimum.

The rounds run in NumPy on the CPU, whatever the scores' device. They need float64, which not every
device has, and they are many small steps, which NumPy starts several times faster than torch.
"""

import numpy as np
import torch
from torch import Tensor

# Slopes and gains below this are float64 rounding. A level line counts as falling, which makes
# the solution the one with the largest λ, as it is with one α.
TOLERANCE = 1e-12
# Far beyond need: random games take up to about 10 rounds with 10 classes, and 25 with 8,142.
MAX_ROUNDS = 200


def solve(scores: Tensor, top: Tensor, alphas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """V − f₁ (..., 1), h* (..., k) and g*'s weight on abstaining (..., 1).

    `top` is f₁, each row's maximum, and `alphas` is (k,). Where f₁ is not finite, all are NaN.
    """
    # As an operator it is one step to torch.compile, which cannot trace a loop of unknown length.
    return torch.ops.lam.solve_class_alphas(scores, top, alphas)


def _solve(scores: Tensor, top: Tensor, alphas: Tensor) -> tuple[Tensor, ...]:
    shifted = (scores - top).contiguous().numpy(force=True).reshape(-1, len(alphas))
    broken = ~np.isfinite(top.numpy(force=True).ravel())
    shifted[broken] = 0

    # Only classes within 1 of the top can get weight. They are packed into a column for each row,
    # and the rest of the column is out of reach.
    near = np.flatnonzero(shifted >= -1)
    rows = near // len(alphas)
    counts = np.bincount(rows, minlength=len(shifted))
    places = (np.arange(len(near)) - (counts.cumsum() - counts)[rows]) * len(shifted) + rows
    shape = counts.max(initial=1), len(shifted)
    f, costs = np.full(shape, -2.0), np.zeros(shape)
    f.ravel()[places] = shifted.ravel()[near]
    # The floor keeps the line of a single class rising.
    costs.ravel()[places] = alphas.numpy(force=True).clip(2 * TOLERANCE)[near - rows * len(alphas)]

    value, weights, abstain = _lowest_point(f, costs)
    adversary = shifted
    adversary.fill(0)
    adversary.ravel()[near] = weights.ravel()[places]
    value[broken] = adversary[broken] = abstain[broken] = np.nan
    parts = (value, top), (adversary, scores), (abstain, top)
    return tuple(torch.from_numpy(part).view(like.shape).to(like) for part, like in parts)


# At the optimum, rounding may leave no bidder. That set's line is not higher.
@np.errstate(divide="ignore", invalid="ignore")
def _lowest_point(f: np.ndarray, alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """V (rows,), h* (classes, rows) and λ* (rows,) for `f` and `alphas` (classes, rows)."""
    # Class i's bid is base_i + λ·drift_i, and ℓ_S(λ) = (Σ_S bids − (1 − λ)) / |S|.
    base, drift = f + 1, alphas - 1

    def bidders(abstain: np.ndarray, value: np.ndarray) -> np.ndarray:
        bids = drift * abstain
        bids += base
        return np.greater_equal(bids, value, out=bids)

    # A line is its intercept, its slope, and the (λ, V) from which `bidders` gives back its set.
    # The first rising line is the mean of the top classes' own lines. The first falling line
    # lies below it from λ = 0 on, so it never gets any weight.
    zero = np.zeros(f.shape[1])
    top = bidders(zero, zero + 1)
    rising = np.array([zero, (top * alphas).sum(0) / top.sum(0), zero, zero + 1])
    falling = np.array([zero - 1, zero - 1, zero, zero + 1])
    for _ in range(MAX_ROUNDS):
        (low, rise), (high, fall) = rising[:2], falling[:2]
        crossing = (high - low) / (rise - fall)
        abstain = crossing.clip(0, 1)
        value = np.maximum(low + rise * abstain, high + fall * abstain)
        members = bidders(abstain, value)
        size = members.sum(0)
        intercept = (np.einsum("ij,ij->j", members, base) - 1) / size
        slope = (np.einsum("ij,ij->j", members, drift) + 1) / size
        higher = intercept + slope * abstain - value > TOLERANCE
        if not higher.any():
            break
        line, rises = np.array([intercept, slope, abstain, value]), slope > TOLERANCE
        rising = np.where(higher & rises, line, rising)
        falling = np.where(higher & ~rises, line, falling)
    else:
        raise RuntimeError(f"the game with one α per class is unsolved after {MAX_ROUNDS} rounds")

    # h* mixes the two sets so that the slope is 0, or is one of them if λ* is at an end.
    mix = np.select([crossing < 0, crossing > 1], [0, 1], np.minimum(rise / (rise - fall), 1))
    up, down = bidders(*rising[2:]), bidders(*falling[2:])
    return value, up * ((1 - mix) / up.sum(0)) + down * (mix / down.sum(0)), abstain


def _shapes(scores: Tensor, top: Tensor, alphas: Tensor) -> tuple[Tensor, ...]:
    return tuple(like.new_empty(like.shape) for like in (top, scores, top))


_OPERATOR = "lam::solve_class_alphas"
torch.library.define(_OPERATOR, "(Tensor f, Tensor top, Tensor alphas) -> (Tensor, Tensor, Tensor)")
torch.library.impl(_OPERATOR, "default", _solve)
torch.library.register_fake(_OPERATOR, _shapes)
