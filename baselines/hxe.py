"""The hierarchical cross-entropy, in which a mistake near the root weighs more.

Bertinetto, Mueller, Tertikas, Samangooei and Lord, "Making Better Mistakes", CVPR 2020.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from lam import Grid, LeastCost, Objective, Setting


class HierarchicalCrossEntropy(Objective):
    """−Σ exp(−γ·depth(v))·log P(v | parent of v) over the true path. γ = 0 is cross-entropy."""

    grid: Grid = {"gamma": (0.1, 0.25, 0.4, 0.6)}
    ancestors: Tensor

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__(settings, shares)
        self.register_buffer("ancestors", self.taxonomy.ancestors, persistent=False)

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        models, depth = len(scores), self.taxonomy.depth
        log_leaves = scores.mT.log_softmax(1)
        log_truth = log_leaves.gather(1, target.expand(models, 1, -1))
        # (leaves, rows): the layer in which each leaf's path meets the true one.
        meeting = torch.zeros_like(log_leaves[0], dtype=torch.int64)
        for above in self.ancestors[:-1]:
            meeting += above[:, None] != above[target]
        joining = log_leaves.new_zeros(models, depth + 1, len(target))
        joining = joining.scatter_add(1, meeting.expand_as(log_leaves), log_leaves.exp())
        # Where a sum underflows, the true leaf's exact logarithm stands in and keeps a gradient.
        sums = joining.cumsum(1)
        log_path = sums.clamp(min=1e-30).log().where(sums > 1e-30, log_truth)
        # A dummy node's conditional probability is 1, so a short path's depths come out right.
        depths = torch.arange(depth, 0, -1, device=scores.device)
        weights = (-self.setting("gamma") * depths).exp()
        return (weights[:, :, None] * log_path.diff(dim=1)).sum(1)


class HXE(LeastCost):
    name = "hxe"
    label = "HXE"
    summary = "Bayes decoding of a model whose loss weighs mistakes near the root more."
    objective = HierarchicalCrossEntropy
