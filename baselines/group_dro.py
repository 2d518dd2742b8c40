"""Group DRO with the classes as groups.

Sagawa, Koh, Hashimoto and Liang, "Distributionally Robust Neural Networks for Group Shifts",
ICLR 2020.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from lam import ClassWeighting, Grid, Objective, Setting, cross_entropy


class WorstGroup(Objective):
    """Σ wᵢRᵢ, where the weights w take an exponentiated-gradient step up the class risks R."""

    grid: Grid = {"ascent": (0.002, 0.05, 0.4, 2.0)}
    log_weights: Tensor

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__(settings, shares)
        uniform = shares.sign().log()  # 0, or −inf for a class with no rows.
        self.register_buffer("log_weights", uniform.repeat(len(settings), 1))

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        # Dividing by the share, not the count in the batch, keeps a rare class's risk unbiased.
        losses = cross_entropy(scores, target) / (self.shares[target] * len(target))
        risks = torch.zeros_like(self.log_weights).index_add(1, target, losses)
        self.log_weights += self.setting("ascent") * risks.detach()
        return (self.log_weights.softmax(1) * risks).sum(1)


class GroupDRO(ClassWeighting):
    name = "group-dro"
    label = "Group DRO"
    summary = "Training moves weight, step by step, to the classes with the highest loss."
    objective = WorstGroup
