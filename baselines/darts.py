"""DARTS: predict the node that maximises (reward + λ)·P(node). A tie goes to the lower layer.

Deng, Krause, Berg and Fei-Fei, "Hedging Your Bets", CVPR 2012.
"""

from scipy.stats import binom
from torch import Tensor

from lam import Hedging, Steps, step_curve
from lam.methods.curves import upper_envelope
from lam.methods.decoding import contenders


class DARTS(Hedging):
    """The threshold is the `multiplier` λ ≥ 0. An `accuracy` without `groups` is guaranteed as in
    the original.

    With `calibrated` off it reads the network's own softmax, as the LAM paper supposes it does.
    """

    calibrated: bool = True

    @property
    def multiplier(self) -> float:
        return self.threshold

    @multiplier.setter
    def multiplier(self, value: float) -> None:
        self.threshold = value

    def rewards(self) -> Tensor:
        """The reward (n_nodes,) for rightly predicting each node. All leaves have the highest."""
        raise NotImplementedError

    def steps(self, scores: list[Tensor]) -> Steps:
        """They begin at a negative λ, where every row is at a leaf, so that the curve is whole."""
        rewards = self.rewards()
        nodes, probabilities = contenders(self, scores, -rewards)
        return upper_envelope(nodes, rewards.to(nodes.device)[nodes] * probabilities, probabilities)

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        if self.calibrated:
            super().fit(scores, leaves)
        else:
            self.threshold = self.tune(scores, leaves)

    def tune(self, scores: list[Tensor], leaves: Tensor) -> float:
        if self.accuracy is None or self.groups is not None:
            return super().tune(scores, leaves)
        return guaranteed(*self.accuracy_curve(scores, leaves), len(leaves), self.accuracy)

    def accuracy_curve(self, scores: list[Tensor], leaves: Tensor) -> tuple[Tensor, Tensor]:
        """A λ on every piece of the exact curve of accuracy over λ ≥ 0, and the accuracy there."""
        nodes, breaks = self.steps(scores)
        return step_curve(breaks, self.taxonomy.is_right(nodes, leaves.to(nodes.device)[:, None]))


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
    summary = "The node with the most expected information, plus a bonus for being right."

    def rewards(self) -> Tensor:
        return (self.taxonomy.n_leaves / self.taxonomy.leaf_counts.double()).log2()


class AbstainDARTS(DARTS):
    """The LAM paper's variant: the abstaining cost saved by not going on to the root."""

    name = "darts-abstain"
    label = "DARTS (abstain loss)"
    summary = "DARTS, rewarded by the abstaining cost that a node saves over the root."

    def rewards(self) -> Tensor:
        return self.alpha * (self.taxonomy.depth - self.taxonomy.layer).double()
