"""The threshold that guarantees an accuracy on new rows, or on new groups of rows.

This is conformal risk control (Angelopoulos et al. 2024). With a row to each group it is split
conformal prediction.
"""

import math

import torch
from torch import Tensor, nn


def groups_needed(accuracy: float) -> int:
    """The least n with n + 1 ≥ 1 / (1 − accuracy)."""
    if not 0 < accuracy < 1:
        raise ValueError(f"accuracy must lie strictly between 0 and 1, got {accuracy}")
    return max(1, math.ceil(round(1 / (1 - accuracy), 6)) - 1)


def check_groups(groups: int, accuracy: float) -> None:
    """Refuse a number of groups that is too small to guarantee `accuracy`."""
    if groups < (needed := groups_needed(accuracy)):
        raise ValueError(
            f"an accuracy of {accuracy:g} on new groups needs at least {needed:,} groups to "
            f"calibrate on, but there are {groups:,}, which can guarantee at most "
            f"{math.floor(1000 * groups / (groups + 1)) / 1000:g}"
        )


def conformal_threshold(
    breaks: Tensor, right: Tensor, accuracy: float, groups: Tensor | None = None
) -> float:
    """The least threshold t ≥ 0 with (R(t) + 1) / (n + 1) ≤ 1 − accuracy.

    R(t) is the sum of the n groups' error rates. The bound needs errors that only fall with t, so a
    row counts as wrong until it has left its last wrong node.

    Args:
        breaks: (rows, steps), as in `Steps`.
        right: (rows, steps + 1), whether each of a row's nodes is right.
        groups: (rows,) integers. Without them each row is a group, and too few give infinity.

    Raises:
        ValueError: If `groups` are too few.
    """
    if groups is None:
        if len(right) < groups_needed(accuracy):
            return math.inf
        groups = torch.arange(len(right))
    if len(groups) != len(right):
        raise ValueError(f"there are {len(groups):,} groups' labels for {len(right):,} rows")
    _, owners, sizes = torch.as_tensor(groups).cpu().unique(return_inverse=True, return_counts=True)
    check_groups(len(sizes), accuracy)
    leaving = nn.functional.pad(breaks.double(), (0, 1), value=torch.inf)
    needed, order = leaving.masked_fill(right, -torch.inf).amax(1).cpu().sort(descending=True)
    errors = (1 / sizes.double())[owners[order]].cumsum(0)
    too_many = errors + 1 > (1 - accuracy) * (len(sizes) + 1) + 1e-9
    return max(0.0, math.nextafter(float(needed[too_many.byte().argmax()]), math.inf))
