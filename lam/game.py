"""One layer's abstention game.

The adversary h mixes the k classes, and the predictor g mixes the k classes and abstaining.
With scores f, and C_a the 0-1 loss with a last row α, the game's value is

    V(f) = max_h min_g  gᵀ C_a h + f·h  =  max_h  f·h + min(1 − max_i h_i, α·h)

docs/closed-forms.md derives the solutions, which are in `lam.one_alpha` and `lam.class_alphas`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from lam import class_alphas, one_alpha
from lam.arrays import Array, as_finite_scores
from lam.costs import check_alpha


class Solution(NamedTuple):
    """A game's value (...), its adversary h* (..., classes) and its predictor g* (..., actions)."""

    value: Tensor
    adversary: Tensor
    predictor: Tensor


def solve_game(scores: Array, alpha: Array) -> Solution:
    """Solve the game for each row of `scores` (..., k), with one α or one per class, in (0, 1)."""
    scores = as_finite_scores(scores)
    alpha = check_alpha(alpha, scores.shape[-1])
    top = scores.amax(-1, keepdim=True)
    shifted = scores - top
    if isinstance(alpha, float):
        value, adversary, abstain = one_alpha.solve(shifted, alpha)
    else:
        value, adversary, abstain = class_alphas.solve(shifted, alpha)
        alpha = alpha.to(scores)
    predict = (shifted + abstain * (alpha - 1) + (1 - value)).clamp_(min=0)
    return Solution((value + top).squeeze(-1), adversary, torch.cat([predict, abstain], -1))


def decide(scores: Array, alpha: Array) -> Tensor:
    """The largest entry of g* for each row of `scores` (..., k): a class, or k for abstaining."""
    return solve_game(scores, alpha).predictor.argmax(-1)
