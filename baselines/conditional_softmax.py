"""A softmax among the children of each node, multiplied down the tree.

Redmon and Farhadi, "YOLO9000: Better, Faster, Stronger", CVPR 2017.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from lam import CrossEntropy, LeastCost, Objective, Setting, Taxonomy, usable


def _parents(taxonomy: Taxonomy) -> Tensor:
    """Each output's parent, past any dummy nodes, as a place in `taxonomy.real`."""
    nodes, leaves = taxonomy.real[:-1], taxonomy.ancestors[0]
    parents = taxonomy.parent[nodes]
    parents[leaves] = taxonomy.ancestors[taxonomy.depth + 1 - taxonomy.lengths[leaves], leaves]
    return torch.searchsorted(taxonomy.real, parents)


def _log_conditionals(scores: Tensor, parents: Tensor) -> Tensor:
    """log P(node | its parent), for scores (..., outputs, rows). A last one, 0, is the root's."""
    slots = scores.new_zeros(*scores.shape[:-2], len(parents) + 1, scores.shape[-1])
    places = parents[:, None].expand_as(scores)
    tops = slots.scatter_reduce(-2, places, scores.detach(), "amax", include_self=False)
    gaps = scores - tops.index_select(-2, parents)
    totals = slots.index_add(-2, parents, gaps.exp()).index_select(-2, parents)
    return torch.nn.functional.pad(gaps - totals.log(), (0, 0, 0, 1))


class ConditionalLoss(Objective):
    """−Σ log P(v | parent of v) over the true path. Each real node but the root has an output."""

    grid = CrossEntropy.grid
    parents: Tensor

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__(settings, shares)
        parents = torch.cat([_parents(self.taxonomy), torch.tensor([len(self.taxonomy.real) - 1])])
        self.register_buffer("parents", parents, persistent=False)

    @classmethod
    def outputs(cls, taxonomy: Taxonomy, layer: int) -> int:
        return len(taxonomy.real) - 1

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        path = [target]
        for _ in range(self.taxonomy.depth - 1):
            path.append(self.parents[path[-1]])
        conditionals = _log_conditionals(scores.mT, self.parents[:-1])
        return -conditionals.gather(1, torch.stack(path).expand(len(scores), -1, -1)).sum(1)

    @classmethod
    def logits(cls, scores: Tensor, taxonomy: Taxonomy) -> Tensor:
        parents = _parents(taxonomy).to(scores.device)
        # With a finite floor, siblings that are all masked still have a softmax.
        logs = _log_conditionals(usable(scores).clamp(min=-1e30).T, parents)
        sizes = taxonomy.layer[taxonomy.real[:-1]].bincount().tolist()
        for nodes in reversed(torch.arange(len(parents), device=scores.device).split(sizes)):
            logs[nodes] += logs[parents[nodes]]
        return logs[: taxonomy.n_leaves].T


class ConditionalSoftmax(LeastCost):
    name = "conditional-softmax"
    label = "Conditional softmax"
    summary = "Bayes decoding of a model with a softmax among the children of each node."
    objective = ConditionalLoss
