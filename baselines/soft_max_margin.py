"""One softmax over all nodes, in which the true leaf must beat each wrong node by a margin.

Valmadre, "Hierarchical Classification at Multiple Operating Points", NeurIPS 2022.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from lam import CrossEntropy, Grid, LeastCost, Objective, Setting, Taxonomy, cross_entropy


class MarginLoss(Objective):
    """log Σ exp(θ_v + margin·[v is not on y's path]) − θ_y, with an output θ for each real node."""

    grid: Grid = {**CrossEntropy.grid, "margin": (5.0,)}
    extra_outputs = 1  # On a flat tree, the root's is the only one beyond the classes'.
    paths: Tensor

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__(settings, shares)
        nodes, real = self.taxonomy.ancestors.T.contiguous(), self.taxonomy.real
        # (leaves, layers): the outputs on each leaf's path. A dummy node's is its leaf's.
        paths = torch.searchsorted(real, nodes).where(torch.isin(nodes, real), nodes[:, :1])
        self.register_buffer("paths", paths, persistent=False)

    @classmethod
    def outputs(cls, taxonomy: Taxonomy, layer: int) -> int:
        return len(taxonomy.real)

    @classmethod
    def logits(cls, scores: Tensor, taxonomy: Taxonomy) -> Tensor:
        return scores

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        wrong = torch.ones_like(scores[0]).scatter_(1, self.paths[target], 0)
        return cross_entropy(scores + self.setting("margin")[:, None] * wrong, target)


class SoftMaxMargin(LeastCost):
    name = "soft-max-margin"
    label = "Soft-max-margin"
    summary = "Bayes decoding of a model with one softmax over all nodes, trained with a margin."
    objective = MarginLoss
