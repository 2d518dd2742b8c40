"""Scores as real models leave them: in half precision, with masked classes or an extreme value."""

import torch
from torch import Tensor

from lam.arrays import as_scores

# Stands in for +inf, with room to subtract and to add in float32.
_HUGE = 1e30


def usable(scores: Tensor) -> Tensor:
    """Scores (rows, outputs) in at least float32, with a finite top score in every row.

    −inf masks a class, and +inf, as half precision overflows to, is a very high score.

    Raises:
        ValueError: If a row holds a NaN, or every class of it is masked.
    """
    return _with_top(scores)[0]


def below_top(scores: Tensor) -> Tensor:
    """A copy of the `usable` scores, less each row's highest."""
    scores, top = _with_top(scores)
    return scores - top


def block_rows(width: int) -> int:
    """How many rows of this width to take at once, so that they stay in the processor's cache."""
    return max(16, 2**19 // width)


def _with_top(scores: Tensor) -> tuple[Tensor, Tensor]:
    scores = as_scores(scores).detach()
    top = scores.amax(1, keepdim=True)
    if top.sum().isfinite():
        return scores, top
    if top.isnan().any():
        raise ValueError("a row of scores holds a NaN")
    if (top == -torch.inf).any():
        raise ValueError("a row of scores holds nothing but -inf")
    return scores.nan_to_num(posinf=_HUGE, neginf=-torch.inf), top.nan_to_num(posinf=_HUGE)
