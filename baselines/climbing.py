"""Start at the most probable leaf and climb until the node's probability is above a threshold.

Goren, Galil and El-Yaniv, "Hierarchical Selective Classification", NeurIPS 2024.
"""

import math

from torch import Tensor

from lam import Calibrated, best_threshold


class Climbing(Calibrated):
    """The threshold has the least validation cost or, if `accuracy` is set, guarantees it."""

    name = "climbing"
    label = "Climbing"
    accuracy: float | None = None

    def climb(self, scores: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each row's nodes from its top leaf to the root, and P of each but the root."""
        nodes = self.taxonomy.ancestors.T[scores[0][:, : self.taxonomy.n_leaves].argmax(1)]
        return nodes, self.probabilities(scores).gather(1, nodes[:, :-1])

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        super().fit(scores, leaves)
        nodes, probabilities = self.in_blocks(self.climb, scores)
        truth = leaves[:, None].expand_as(nodes)
        if self.accuracy is None:
            self.threshold = best_threshold(probabilities, self.costs(nodes, truth))
            return
        # Split conformal: a row is right once the threshold reaches its highest wrong node's P.
        needed = (probabilities * ~self.taxonomy.is_right(nodes, truth)[:, :-1]).amax(1)
        rank = math.ceil(round((len(leaves) + 1) * self.accuracy, 9))
        self.threshold = float(needed.kthvalue(rank).values) if rank <= len(leaves) else math.inf

    def predict(self, scores: list[Tensor]) -> Tensor:
        nodes, probabilities = self.climb(scores)
        return nodes.gather(1, (probabilities <= self.threshold).sum(1, keepdim=True))[:, 0]
