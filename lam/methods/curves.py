"""Exact curves over a threshold, for rules whose every decision is a step function of it."""

from typing import NamedTuple

import torch
from torch import Tensor

from lam.taxonomy import Taxonomy

_CURVE_POINTS = 500


class Steps(NamedTuple):
    """Each row's node at every threshold.

    Attributes:
        nodes: (rows, steps + 1), from the boldest to the most cautious.
        breaks: (rows, steps), rising. A row moves to its next node when the threshold is above the
            break. A row with fewer steps has infinite breaks, and repeats its last node.
    """

    nodes: Tensor
    breaks: Tensor

    def at(self, threshold: float) -> Tensor:
        """The node (rows,) of each row."""
        return self.nodes.gather(1, (self.breaks < threshold).sum(1, keepdim=True))[:, 0]


class Curve(NamedTuple):
    """Risk (1 − accuracy) against mean coverage, as a rule's threshold rises.

    Attributes:
        coverage, risk: At most 500 of the exact curve's corners, with its first and its last.
        haurc: (1 + groups,), the area under the whole curve: of all rows, then without each group.
    """

    coverage: Tensor
    risk: Tensor
    haurc: Tensor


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
    ends, order = breaks[real].double().clamp(min=0).sort()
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


def upper_envelope(nodes: Tensor, heights: Tensor, slopes: Tensor) -> Steps:
    """The steps of taking the node with the highest line, height + threshold·slope.

    All are (rows, lines). A row starts on its first line, and moves to whichever steeper line
    crosses it first, until none is steeper.
    """
    path, breaks = [torch.zeros_like(nodes[:, :1])], [heights[:, :0]]
    while True:
        gain = slopes - slopes.gather(1, path[-1])
        crossings = ((heights.gather(1, path[-1]) - heights) / gain).where(gain > 0, torch.inf)
        first, successor = crossings.min(1, keepdim=True)
        if first.isinf().all():
            # Where three lines meet, rounding may put a break before the one that it follows.
            return Steps(nodes.gather(1, torch.cat(path, 1)), torch.cat(breaks, 1).cummax(1).values)
        path.append(successor.where(first.isfinite(), path[-1]))
        breaks.append(first)


def risk_coverage(
    taxonomy: Taxonomy, steps: Steps, leaves: Tensor, groups: Tensor | None = None
) -> Curve:
    """The exact curve of rows with these true `leaves`, in `groups` numbered from 0.

    Its corners are joined by straight lines, so rows that move at one threshold count as moving
    in a random order. The area is Goren et al.'s hAURC.
    """
    nodes, leaves = steps.nodes.cpu(), leaves.cpu()
    groups = leaves[:0] if groups is None else groups.cpu().long()
    sizes = groups.bincount()
    # A move changes its row's error and coverage. Each row's first move brings it in, at -inf.
    wrong, covered = ~taxonomy.is_right(nodes, leaves[:, None]), taxonomy.coverage[nodes]
    errors = wrong.double().diff(prepend=covered.new_zeros(len(nodes), 1))
    drops = -covered.diff(prepend=covered[:, :1])
    breaks = torch.nn.functional.pad(steps.breaks.cpu().double(), (1, 0), value=-torch.inf)
    moves = ((errors != 0) | (drops != 0)) & (breaks < torch.inf)
    moves[0, 0] = True  # So that the curve has its first corner even if no row starts wrong.
    errors, drops, times = errors[moves], drops[moves], breaks[moves].unique(return_inverse=True)[1]

    risk = times.bincount(errors).cumsum(0).clamp(min=0) / len(nodes)
    coverage = (covered[:, 0].sum() - times.bincount(drops).cumsum(0)) / len(nodes)
    corners = torch.linspace(0, len(risk) - 1, _CURVE_POINTS).round().long().unique()

    # The area is a sum over pairs: a drop in coverage times an error that stands by then. Leaving a
    # group out takes away its drops' pairs and its errors' pairs, which both count its own pairs.
    by_drop = drops * _so_far(errors, times)
    areas = by_drop.sum()[None] / len(nodes) ** 2
    if len(sizes):
        owners = groups[moves.nonzero()[:, 0]]
        by_error = errors * (drops.sum() - _so_far(drops, times))
        totals = owners.bincount(errors, len(sizes))
        within = _so_far(errors, owners * len(risk) + times) - (totals.cumsum(0) - totals)[owners]
        lost = owners.bincount(by_drop + by_error - drops * within, len(sizes))
        areas = torch.cat([areas, (by_drop.sum() - lost) / (len(nodes) - sizes) ** 2])
    return Curve(coverage[corners].clamp(0, 1), risk[corners], areas.clamp(min=0))


def _so_far(values: Tensor, times: Tensor) -> Tensor:
    """For each entry, the sum of the values at earlier times and half of those at its own."""
    if times.max() >= len(times):
        times = times.unique(return_inverse=True)[1]
    totals = times.bincount(values)
    return (totals.cumsum(0) - totals / 2)[times]
