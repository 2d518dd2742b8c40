"""Predictions, counted so that a metric can be taken on all rows and without each group."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from benchmarks.data import Split
from benchmarks.scoring.samples import SHARE, Samples
from benchmarks.units.trial import groups_of
from lam.taxonomy import Taxonomy


class Tally:
    """Each seed's predictions on one split.

    Rows with one seed, group, true leaf and predicted node form a *cell*, and are counted once.

    Attributes:
        leaf, node: (cells,), the true leaf and the predicted node.
        layer, right: (cells,), that node's layer, and whether it is on the leaf's path.
        first_split, first_nodes: The first seed's rows, and its prediction for each.
        grouped: Whether the groups are real ones, and not blocks of independent rows.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        splits: Sequence[Split],
        predictions: Sequence[Tensor],
        grouped: bool,
    ) -> None:
        self.taxonomy, self.first_split, self.first_nodes = taxonomy, splits[0], predictions[0]
        self.grouped = grouped
        groups = [groups_of(split).numpy() for split in splits]
        self._shape = len(splits), max(int(each.max()) for each in groups) + 1
        sizes, found = (*self._shape, taxonomy.n_leaves, taxonomy.n_nodes), []
        for seed, (split, nodes) in enumerate(zip(splits, predictions, strict=True)):
            rows = seed, groups[seed], split.labels.numpy(), nodes.numpy()
            found.append(np.unique(np.ravel_multi_index(rows, sizes), return_counts=True))
        cells, self._rows = map(np.concatenate, zip(*found, strict=True))
        self._place, self.leaf, self.node = np.unravel_index(
            cells, (sizes[0] * sizes[1], *sizes[2:])
        )
        self.layer = taxonomy.layer.numpy()[self.node]
        self.right = taxonomy.ancestors.numpy()[self.layer, self.leaf] == self.node

    def share(
        self, part: ArrayLike, whole: ArrayLike = 1, bounds: tuple[float, float] = SHARE
    ) -> Samples:
        """Σ part / Σ whole over the rows, from one value for each cell. By default, a mean."""
        rows = self.total(np.not_equal(whole, 0))[:, 0].mean()
        return Samples(
            ratio(self.total(part), self.total(whole)), bounds, rows, grouped=self.grouped
        )

    def total(self, values: ArrayLike) -> np.ndarray:
        """The sum over the rows, as (seeds, 1 + groups), from one value for each cell."""
        return self._sum(values, self._place, 1)[..., 0]

    def total_by_leaf(self, values: ArrayLike) -> np.ndarray:
        """The same within each true leaf: (seeds, 1 + groups, leaves)."""
        leaves = self.taxonomy.n_leaves
        return self._sum(values, self._place * leaves + self.leaf, leaves)

    def _sum(self, values: ArrayLike, bins: np.ndarray, width: int) -> np.ndarray:
        seeds, groups = self._shape
        sums = np.bincount(bins, self._rows * np.asarray(values), seeds * groups * width)
        by_group = sums.reshape(seeds, groups, width)
        whole = by_group.sum(1, keepdims=True)
        return np.concatenate([whole, whole - by_group], 1)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and NaN where there is nothing to take a share of."""
    return part / np.where(whole > 0, whole, np.nan)
