"""Every metric of predictions. docs/verdicts.md defines them in words.

To add one, write a function of a `Tally`, which is most often one call of `Tally.share`, and list
it in `METRICS` or `BY_LAYER`. An experiment then records it by naming it in its `metrics`.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv

from benchmarks.scoring.samples import LEVEL, SHARE, WORST_CLASS_LEVEL, Samples, per_seed
from benchmarks.scoring.tally import Tally, ratio
from lam.costs import cost_of
from lam.methods.curves import Curve


def cost(tally: Tally, alpha: float) -> Samples:
    dearest = cost_of(alpha, tally.taxonomy.depth - 1, 1)  # A wrong child of the root.
    return tally.share(cost_of(alpha, tally.layer, ~tally.right), bounds=(0, dearest))


def accuracy(tally: Tally) -> Samples:
    """The share of predictions on the true leaf's path. The root is always right."""
    return tally.share(tally.right)


def coverage(tally: Tally) -> Samples:
    """How specific the predictions are: 1 for a leaf, and 0 for the root."""
    return tally.share(tally.taxonomy.coverage.numpy()[tally.node])


def hierarchical_f1(tally: Tally) -> Samples:
    """Of the nodes on the true and the predicted path, without the root and dummy nodes."""
    tree, shared = tally.taxonomy, tally.node
    for _ in range(tree.depth):  # Climb from the prediction until it meets the true path.
        met = tree.is_right(shared, tally.leaf).numpy()
        shared = np.where(met, shared, tree.parent.numpy()[shared])
    lengths = tree.lengths.numpy()
    return tally.share(2 * lengths[shared], lengths[tally.leaf] + lengths[tally.node])


def haurc(tally: Tally, curves: Sequence[Curve]) -> Samples:
    """The area under each seed's whole curve. The tally says only which rows they are of."""
    areas = np.stack([curve.haurc.numpy() for curve in curves])
    return Samples(areas, SHARE, len(tally.first_split), grouped=tally.grouped)


def class_risks(tally: Tally) -> list[Samples]:
    """For each leaf, the share of its rows not predicted as that leaf. NaN if it has none."""
    rows = tally.total_by_leaf(1)
    risks = ratio(tally.total_by_leaf(tally.node != tally.leaf), rows)
    counts = enumerate(rows[:, 0].mean(0))
    return [Samples(risks[..., k], SHARE, count, grouped=tally.grouped) for k, count in counts]


def worst_class_risk(tally: Tally) -> Samples:
    """The largest risk among the classes that have rows.

    A small class may be the worst and not look it, and one of many may look it by chance. So the
    interval reaches the highest of the classes' Clopper-Pearson bounds on either side, the lower
    ones being corrected for the number of classes.
    """
    missed, rows = tally.total_by_leaf(tally.node != tally.leaf), tally.total_by_leaf(1)
    risks = np.fmax.reduce(ratio(missed, rows), -1)
    missed, rows, tail = missed[:, 0], rows[:, 0], (1 - LEVEL) / 2
    classes = np.count_nonzero(rows, axis=1, keepdims=True)
    lows = np.where(missed > 0, betaincinv(missed, rows - missed + 1, tail / classes), 0)
    highs = np.where(missed < rows, betaincinv(missed + 1, rows - missed, 1 - tail), rows > 0)
    plausible = float(lows.max(1).mean()), float(highs.max(1).mean())
    return Samples(risks, SHARE, rows[rows > 0].min(), WORST_CLASS_LEVEL, tally.grouped, plausible)


def _count(tally: Tally, cells: np.ndarray) -> Samples:
    return per_seed(tally.total(cells)[:, 0], (0, np.inf))


METRICS: dict[str, Callable[[Tally], Samples]] = {
    "accuracy": accuracy,
    "coverage": coverage,
    "hierarchical_f1": hierarchical_f1,
    "worst_class_risk": worst_class_risk,
}

# A layer's rates: of the rows that reach it, the shares that are right, wrong and passed on.
RATES = ("right_rate", "error_rate", "abstain_rate")

# Functions of a tally t and a layer k.
BY_LAYER: dict[str, Callable[[Tally, int], Samples]] = {
    "right_rate": lambda t, k: t.share((t.layer == k) & t.right, t.layer >= k),
    "error_rate": lambda t, k: t.share((t.layer == k) & ~t.right, t.layer >= k),
    "abstain_rate": lambda t, k: t.share(t.layer > k, t.layer >= k),
    "rows_right": lambda t, k: _count(t, (t.layer == k) & t.right),
    "rows_wrong": lambda t, k: _count(t, (t.layer == k) & ~t.right),
    "rows_abstained": lambda t, k: _count(t, t.layer > k),
    "answered_share": lambda t, k: t.share(t.layer <= k),
    "cumulative_accuracy": lambda t, k: t.share((t.layer <= k) & t.right),
    "non_abstained_accuracy": lambda t, k: t.share((t.layer <= k) & t.right, t.layer <= k),
}
