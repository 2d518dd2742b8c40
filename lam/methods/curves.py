"""Exact curves over a threshold, for rules whose every decision is a step function of it."""

import torch
from torch import Tensor


def step_curve(breaks: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean over rows of a step function of t ≥ 0, on every piece, from one sort.

    A row's value is `values[row, j]` once t has passed j of its `breaks[row]`, which are
    (rows, steps), rising, and infinite where a row has fewer steps.

    Returns:
        A threshold inside each piece, rising, and the mean value there. Each lies midway between
        two breaks, where rounding cannot move a row across.
    """
    values = values.double()
    real = breaks.isfinite()
    ends, order = breaks[real].double().sort()
    totals = values[:, 0].sum() + torch.cat(
        [values.new_zeros(1), values.diff()[real][order]]
    ).cumsum(0)
    starts = torch.cat([ends.new_zeros(1), ends])
    ends = torch.cat([ends, 2 * starts[-1:] + 1])
    # Breaks that differ by rounding alone enclose no piece.
    wide = ends - starts > 1e-12 * ends
    return ((starts + ends) / 2)[wide], totals[wide] / len(values)


def best_threshold(breaks: Tensor, costs: Tensor) -> float:
    """The smallest threshold, of those from `step_curve`, with the least mean cost."""
    thresholds, means = step_curve(breaks, costs)
    return float(thresholds[means.round(decimals=12).argmin()])
