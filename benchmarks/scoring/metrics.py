"""Every metric, from counts of predictions.

A metric is an array of *samples*, (seeds, 1 + groups): column 0 is its value on all rows, and
column 1 + g its value without group g. Arithmetic on such arrays gives paired samples of any
derived quantity, which is all that `intervals.interval` needs.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from benchmarks.data import Split
from lam.costs import cost_of
from lam.taxonomy import Taxonomy

# More groups than this are merged, since each costs a column of every array.
MAX_GROUPS = 50
RATES = ("right_rate", "error_rate", "abstain_rate")


class Tally:
    """Each seed's predictions on one split, counted by layer and by true leaf."""

    def __init__(
        self, taxonomy: Taxonomy, splits: Sequence[Split], predictions: Sequence[Tensor]
    ) -> None:
        by_layer, by_leaf = [], []
        for split, stored in zip(splits, predictions, strict=True):
            nodes, leaves, groups = stored.long(), split.labels, split.groups % MAX_GROUPS
            layers, wrong = taxonomy.layer[nodes], ~taxonomy.is_right(nodes, leaves)
            by_layer.append(_count(groups, 2 * layers + wrong, taxonomy.depth + 1, 2))
            outcomes = torch.where(layers > 0, 2, wrong)
            by_leaf.append(_count(groups, 3 * leaves + outcomes, taxonomy.n_leaves, 3))
        # (seeds, 1 + groups, layers): predictions made in each layer.
        self.right, self.wrong = np.moveaxis(np.stack(by_layer), -1, 0)
        # (seeds, 1 + groups, leaves, 3): the leaf layer was right, was wrong, or abstained.
        self.by_leaf = np.stack(by_leaf)
        self.predicted = self.right + self.wrong
        self.rows = self.predicted.sum(-1)

    def cost(self, alpha: float) -> np.ndarray:
        climbed = self.predicted @ np.arange(self.predicted.shape[-1])
        return _share(cost_of(alpha, climbed, self.wrong.sum(-1)), self.rows)

    def accuracy(self) -> np.ndarray:
        """The share of predictions on the true leaf's path. The root is always right."""
        return _share(self.right.sum(-1), self.rows)

    def class_risks(self) -> np.ndarray:
        """(…, leaves): the share of predictions that are not that leaf. NaN for an absent leaf."""
        return 1 - _share(self.by_leaf[..., 0], self.by_leaf.sum(-1))

    def class_errors(self) -> np.ndarray:
        """(…, leaves): the share of predictions that are another leaf."""
        return _share(self.by_leaf[..., 1], self.by_leaf.sum(-1))

    def worst_class_risk(self) -> np.ndarray:
        return np.fmax.reduce(self.class_risks(), -1)

    def by_layer(self) -> dict[str, np.ndarray]:
        """The metrics that have a value for each layer, as (…, layers)."""
        reached = self.predicted[..., ::-1].cumsum(-1)[..., ::-1]
        counts = self.right, self.wrong, reached - self.predicted
        return {
            **{name: _share(each, reached) for name, each in zip(RATES, counts, strict=True)},
            **dict(zip(("rows_right", "rows_wrong", "rows_abstained"), counts, strict=True)),
            "cumulative_accuracy": _share(self.right.cumsum(-1), self.rows[..., None]),
            "non_abstained_accuracy": _share(self.right.cumsum(-1), self.predicted.cumsum(-1)),
        }


def _count(groups: Tensor, cells: Tensor, height: int, width: int) -> np.ndarray:
    """Count the rows in each cell of a table: over all rows, and then without each group."""
    size = height * width
    counts = (groups * size + cells).bincount(minlength=(int(groups.max()) + 1) * size)
    by_group = counts.view(-1, height, width).double()
    return torch.cat([by_group.sum(0)[None], by_group.sum(0) - by_group]).numpy()


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and NaN where there is nothing to take a share of."""
    return part / np.where(whole > 0, whole, np.nan)
