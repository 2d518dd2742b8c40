"""The paper's search for per-class abstaining costs that match target rates (Figure 6).

A layer's rates are its shares of rows right, wrong and abstained. Start from `START` for every
class, train, and repeat `next_alpha`; then `returned_round` says which round to keep.
"""

from collections.abc import Sequence

START = 0.2


def next_alpha(
    alpha: Sequence[float], errors: Sequence[float], target_errors: Sequence[float]
) -> tuple[float, ...]:
    """Move a class's α halfway to 1 if it errs less than the target, and to 0 if it errs more."""
    return tuple(
        (each + 1) / 2 if error < target else each / 2 if error > target else each
        for each, error, target in zip(alpha, errors, target_errors, strict=True)
    )


def returned_round(rates: Sequence[Sequence[float]], target: Sequence[float]) -> int:
    """The first round that is closer to the target than its successor on all three rates.

    There may be none, and then it is the round with the least sum of gaps.
    """
    gaps = [[abs(a - b) for a, b in zip(each, target, strict=True)] for each in rates]
    for index in range(len(gaps) - 1):
        if all(now < then for now, then in zip(gaps[index], gaps[index + 1], strict=True)):
            return index
    return min(range(len(gaps)), key=lambda index: sum(gaps[index]))
