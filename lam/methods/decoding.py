"""Two ways from node probabilities to a node: the least expected cost, and climbing."""

import torch
from torch import Tensor

from lam.costs import check_alpha
from lam.methods.curves import Steps, upper_envelope
from lam.methods.hedging import Hedging
from lam.methods.method import Calibrated


class LeastCost(Hedging):
    """The node of least expected cost, α·layer + 1 − P(node). A tie goes to the lower layer.

    That node has the highest P/α − layer, so the knob is 1/α.
    """

    def steps(self, scores: list[Tensor]) -> Steps:
        nodes, probabilities = contenders(self, scores, self.taxonomy.layer)
        layers = self.taxonomy.layer.to(probabilities)[nodes]
        return upper_envelope(nodes, -layers, probabilities)

    def tune(self, scores: list[Tensor], leaves: Tensor) -> float:
        if self.accuracy is not None:
            return super().tune(scores, leaves)
        if not isinstance(alpha := check_alpha(self.alpha), float):
            raise ValueError("decoding by least expected cost takes one alpha for all nodes")
        return 1 / alpha


class Climb(Hedging):
    """From the most probable leaf, up to the first node whose probability reaches the threshold."""

    def steps(self, scores: list[Tensor]) -> Steps:
        paths = self.taxonomy.ancestors.T.to(scores[0].device)

        def climb(rows: list[Tensor]) -> Steps:
            probabilities = self.node_probabilities(rows)
            nodes = paths[probabilities.top_leaf[:, 0]]
            return Steps(nodes, probabilities.of(nodes[:, :-1]))

        return Steps(*self.in_blocks(climb, scores))


def contenders(rule: Calibrated, scores: list[Tensor], ranks: Tensor) -> list[Tensor]:
    """The only nodes that can win, if nodes of one rank differ by their probability alone.

    They are the most probable leaf, and then the most probable fork of each of the `ranks`
    (n_nodes,), rising. A node with a single child never beats that child.

    Returns:
        The nodes and their probabilities, both (rows, contenders).
    """
    forks = rule.taxonomy.forks
    forks = forks[ranks[forks].argsort(stable=True)]
    sizes = ranks[forks].unique_consecutive(return_counts=True)[1].tolist()
    leaves, device = rule.taxonomy.ancestors[0], scores[0].device
    listed, forks = torch.cat([leaves, forks]).to(device), forks.to(device)
    starts = torch.tensor([0, len(leaves), *sizes], device=device).cumsum(0)[:-1]

    def most_probable(rows: list[Tensor]) -> list[Tensor]:
        probabilities = rule.node_probabilities(rows)
        tops = (
            rank.max(1, keepdim=True).indices for rank in probabilities.of(forks).split(sizes, 1)
        )
        nodes = listed[torch.cat([probabilities.top_leaf, *tops], 1) + starts]
        return [nodes, probabilities.of(nodes)]

    return rule.in_blocks(most_probable, scores)
