"""DARTS: predict the node that maximises (reward + λ)·P(node). A tie goes to the lower layer.

Deng, Krause, Berg and Fei-Fei, "Hedging Your Bets", CVPR 2012.
"""

import torch
from scipy.stats import binom
from torch import Tensor

from lam import Calibrated, best_threshold, step_curve


class DARTS(Calibrated):
    """λ has the least validation cost or, if `accuracy` is set, guarantees it as in the original.

    With `calibrated` off it reads the network's own softmax, as the LAM paper supposes it does.
    """

    accuracy: float | None = None
    calibrated: bool = True

    def rewards(self) -> Tensor:
        """The reward (n_nodes,) for rightly predicting each node. All leaves have the same."""
        raise NotImplementedError

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        if self.calibrated:
            super().fit(scores, leaves)
        if self.accuracy is None:
            nodes, breaks = self.envelope(scores)
            costs = self.costs(nodes, leaves[:, None].expand_as(nodes))
            self.multiplier = best_threshold(breaks, costs)
        else:
            curve = self.accuracy_curve(scores, leaves)
            self.multiplier = guaranteed(*curve, len(leaves), self.accuracy)

    def predict(self, scores: list[Tensor]) -> Tensor:
        return ((self.rewards() + self.multiplier) * self.probabilities(scores)).argmax(1)

    def accuracy_curve(self, scores: list[Tensor], leaves: Tensor) -> tuple[Tensor, Tensor]:
        """A λ on every piece of the exact curve of accuracy over λ ≥ 0, and the accuracy there."""
        nodes, breaks = self.envelope(scores)
        return step_curve(breaks, self.taxonomy.is_right(nodes, leaves[:, None].expand_as(nodes)))

    def envelope(self, scores: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each row's decisions as λ grows from 0, and the λ at which each gives way to the next.

        A node's score is a line in λ with slope P. From the top line at λ = 0, move to whichever
        steeper line crosses it first, until none is steeper.
        """
        # Of the nodes with one reward only the most probable can win, and the leaves are one such
        # group. A node with a single child never beats that child.
        tree, rewards = self.taxonomy, self.rewards()
        forks = (tree.parent[:-1].bincount() > 1).nonzero()[:, 0]
        forks = forks[rewards[forks].argsort(descending=True, stable=True)]
        sizes = rewards[forks].unique_consecutive(return_counts=True)[1].tolist()
        slopes, contenders = self.in_blocks(lambda rows: self._tops(rows, forks, sizes), scores)
        heights = rewards[contenders[:1]] * slopes
        path, breaks = [heights.argmax(1, keepdim=True)], [heights[:, :0]]
        while True:
            gain = slopes - slopes.gather(1, path[-1])
            crossings = ((heights.gather(1, path[-1]) - heights) / gain).where(gain > 0, torch.inf)
            first, successor = crossings.min(1, keepdim=True)
            if first.isinf().all():
                return contenders.gather(1, torch.cat(path, 1)), torch.cat(breaks, 1)
            path.append(successor.where(first.isfinite(), path[-1]))
            breaks.append(first)

    def _tops(self, scores: list[Tensor], forks: Tensor, sizes: list[int]) -> list[Tensor]:
        """The top P and its node, in the leaves and in each run of `forks`: (rows, groups)."""
        probabilities, leaves = self.probabilities(scores), self.taxonomy.n_leaves
        inner = probabilities.gather(1, forks.expand(len(probabilities), -1)).split(sizes, 1)
        tops = [group.max(1) for group in (probabilities[:, :leaves], *inner)]
        slopes, places = (torch.stack(part, 1) for part in zip(*tops, strict=True))
        starts = torch.tensor([0, leaves, *sizes]).cumsum(0)[:-1]
        return [slopes, torch.cat([torch.arange(leaves), forks])[places + starts]]


def guaranteed(multipliers: Tensor, accuracies: Tensor, rows: int, accuracy: float) -> float:
    """The smallest λ whose one-sided 95% Clopper-Pearson bound reaches `accuracy`.

    With too few rows for any to, it is the largest λ, which is as cautious as DARTS can be.
    """
    # The bound from r right rows reaches a exactly when P(Binomial(rows, a) ≥ r) ≤ 0.05.
    enough = (accuracies * rows).round() > binom.ppf(0.95, rows, accuracy)
    return float(multipliers[enough][0] if enough.any() else multipliers[-1])


class RewardDARTS(DARTS):
    """The original reward: the information gained, log₂(leaves / leaves under the node)."""

    name = "darts-reward"
    label = "DARTS (reward)"

    def rewards(self) -> Tensor:
        sizes = self.taxonomy.sum_up(torch.ones(self.taxonomy.n_leaves, dtype=torch.float64))
        return (self.taxonomy.n_leaves / sizes).log2()


class AbstainDARTS(DARTS):
    """The LAM paper's variant: the abstaining cost saved by not going on to the root."""

    name = "darts-abstain"
    label = "DARTS (abstain loss)"

    def rewards(self) -> Tensor:
        return self.alpha * (self.taxonomy.depth - self.taxonomy.layer).double()
