"""From logits to the probability of any node, in time that follows the tree's real nodes."""

import math

import torch
from torch import Tensor

from lam.methods.scores import below_top
from lam.taxonomy import Taxonomy

# No column gets less than 1e-12 of the top one's mass. Otherwise a confident row's whole path would
# round to 1, and no threshold could move it upwards.
LOG_FLOOR = math.log(1e-12)


class NodeProbabilities:
    """P(v), the mass of softmax(logits / temperature) on v and all below it.

    With the columns in tree order that is the difference of two running sums. `logits` has a column
    for each leaf, or for each node in `taxonomy.real`.

    Attributes:
        top_leaf: (rows, 1), the most probable leaf. A tie goes to the first.
    """

    def __init__(self, taxonomy: Taxonomy, logits: Tensor, temperature: float) -> None:
        rows, columns = logits.shape
        if columns not in (taxonomy.n_leaves, len(taxonomy.real)):
            raise ValueError(
                f"logits need a column for each of {taxonomy.n_leaves:,} leaves, or for each of "
                f"{len(taxonomy.real):,} real nodes, but have {columns:,}"
            )
        gaps = below_top(logits)
        self.top_leaf = gaps[:, : taxonomy.n_leaves].max(1, keepdim=True).indices
        self._spans = taxonomy.leaf_spans if columns == taxonomy.n_leaves else taxonomy.real_spans
        masses = gaps.mul_(1 / temperature).clamp_(min=LOG_FLOOR).exp_()
        if self._spans.order is not None:
            masses = masses.gather(1, self._spans.order.to(masses.device).expand(rows, -1))
        self._running = masses.new_empty(rows, columns + 1, dtype=torch.float64)
        self._running[:, 0], self._running[:, 1:] = 0, masses
        self._running.cumsum_(1)

    def of(self, nodes: Tensor) -> Tensor:
        """P as float64 (rows, k), of `nodes` that are (rows, k), or (k,) for all rows alike."""
        running = self._running
        start, stop = (
            running.gather(
                1, ends.to(nodes.device)[nodes].to(running.device).expand(len(running), -1)
            )
            for ends in (self._spans.start, self._spans.stop)
        )
        return stop.sub_(start).div_(running[:, -1:])
