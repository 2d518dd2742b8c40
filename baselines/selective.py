"""Selective classification, which ignores the tree: the most probable leaf, or else the root."""

from torch import Tensor

from lam import Climb, Steps


class Selective(Climb):
    name = "selective"
    label = "Selective"
    summary = "The most probable leaf if it is probable enough, and otherwise the root."

    def steps(self, scores: list[Tensor]) -> Steps:
        nodes, breaks = super().steps(scores)
        return Steps(nodes[:, [0, -1]], breaks[:, :1])
