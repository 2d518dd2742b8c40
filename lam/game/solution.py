"""One layer's abstention game.

The adversary h mixes the k classes, and the predictor g mixes the k classes and abstaining.
With scores f, and C_a the 0-1 loss with a last row α, the game's value is

    V(f) = max_h min_g  gᵀ C_a h + f·h  =  max_h  f·h + min(1 − max_i h_i, α·h)

docs/closed-forms.md derives the solutions, which are in `one_alpha` and `class_alphas`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from lam.arrays import Array, as_scores, finite_top
from lam.costs import check_alpha
from lam.game import class_alphas, one_alpha

# `decide` takes about this many scores at a time, which bounds its memory and stays in cache.
BLOCK_SCORES = 2**21


class Solution(NamedTuple):
    """A game's value (...), its adversary h* (..., classes) and its predictor g* (..., actions)."""

    value: Tensor
    adversary: Tensor
    predictor: Tensor


def solve_game(scores: Array, alpha: Array) -> Solution:
    """Solve the game for each row of `scores` (..., k), with one α or one per class, in (0, 1).

    The predictor is (..., k + 1), with abstaining last. Where the optimum is not unique, it
    abstains as much as it can, and classes with equal scores and costs get equal weight. A score
    of −inf masks its class. Half precision is solved in float32, and there is no gradient.

    Raises:
        ValueError: If a row holds a NaN, +inf or nothing but −inf. Under `torch.compile`, which
            cannot raise, its value and predictor are NaN instead.
    """
    scores = as_scores(scores).detach()
    alpha = check_alpha(alpha, scores.shape[-1])
    top = finite_top(scores)
    value, adversary, abstain = solve_below_top(scores, top, alpha)
    # g*_i = max(0, f_i + λα_i + 1 − λ − V), where λ is the weight on abstaining.
    drift = alpha - 1 if isinstance(alpha, float) else (alpha - 1).to(scores)
    predictor = torch.cat([scores, abstain], -1)
    predictor[..., :-1].sub_(top).add_(abstain * drift + (1 - value)).relu_()
    return Solution((value + top).squeeze(-1), adversary, predictor)


def solve_below_top(
    scores: Tensor, top: Tensor, alpha: float | Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """V − f₁ (..., 1), h* (..., k) and g*'s weight on abstaining (..., 1).

    `top` is f₁, each row's maximum. Measuring from it keeps large scores from costing precision.
    """
    if isinstance(alpha, Tensor):
        return class_alphas.solve(scores, top, alpha)
    return one_alpha.solve(scores, top, alpha, one_alpha.max_support(alpha))


def decide(scores: Array, alpha: Array) -> Tensor:
    """The largest entry of g* for each row of `scores` (..., k): a class, or k for abstaining.

    A tie goes to predicting, and then to the first class. For α ≤ ½ a row is predicted exactly
    when f₁ − f₂ ≥ ½. The input is as for `solve_game`.
    """
    scores = as_scores(scores).detach()
    alpha = check_alpha(alpha, scores.shape[-1])
    rows, top = torch.atleast_2d(scores, finite_top(scores))
    step = max(1, BLOCK_SCORES * rows.shape[-2] // max(1, rows.numel()))
    blocks = zip(rows.split(step, -2), top.split(step, -2), strict=True)
    return torch.cat([_decide(f - f_1, alpha) for f, f_1 in blocks], -1).view(scores.shape[:-1])


def _decide(shifted: Tensor, alpha: float | Tensor) -> Tensor:
    if isinstance(alpha, float):
        abstains = one_alpha.abstains(shifted, one_alpha.max_support(alpha))
        return shifted.max(-1).indices.masked_fill_(abstains, shifted.shape[-1])
    predictor = solve_game(shifted.cpu().double(), alpha).predictor
    # Entries within rounding of the largest tie with it, and abstaining comes last.
    best = predictor.amax(-1, keepdim=True) - class_alphas.TOLERANCE
    return predictor.ge_(best).max(-1).indices.to(shifted.device)
