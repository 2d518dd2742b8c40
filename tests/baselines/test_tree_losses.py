"""Each loss that sees the tree, against its definition worked out over paths."""

import math

import pytest
import torch
from torch.testing import assert_close

from baselines.conditional_softmax import ConditionalLoss
from baselines.hxe import HierarchicalCrossEntropy
from baselines.soft_max_margin import MarginLoss
from lam import Taxonomy

TREE = Taxonomy.from_paths(map(tuple, ["bx", "axp", "c", "ay", "by", "axq", "dxp"]))
NODES, LEAVES = [TREE.paths[node] for node in TREE.real], TREE.paths[:7]


def losses_of(kind, setting, scale=1, device="cpu"):
    """One row of scores, and its loss for each true leaf."""
    scores = scale * torch.randn(kind.outputs(TREE, 0), generator=torch.Generator().manual_seed(0))
    objective = kind.build([setting], torch.ones(7) / 7, TREE).to(device)
    return scores, objective(scores.expand(1, 7, -1).to(device), torch.arange(7, device=device))[0]


@pytest.mark.parametrize(("gamma", "scale"), [(0.4, 1), (0.4, 10), (0, 100)])
def test_hxe(gamma, scale):
    scores, losses = losses_of(HierarchicalCrossEntropy, {"gamma": gamma}, scale)

    def log_mass(path):
        return scores[[leaf[: len(path)] == path for leaf in LEAVES]].logsumexp(0)

    def loss(path):
        depths = range(1, len(path) + 1)
        return sum(
            math.exp(-gamma * n) * (log_mass(path[: n - 1]) - log_mass(path[:n])) for n in depths
        )

    assert_close(losses, torch.stack([loss(path) for path in LEAVES]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("scale", [1, 100])
def test_conditional_softmax(scale):
    scores, losses = losses_of(ConditionalLoss, {}, scale)

    def surprise(path):
        siblings = [node[:-1] == path[:-1] for node in NODES[:-1]]
        return scores[siblings].logsumexp(0) - scores[NODES.index(path)]

    expected = [sum(surprise(path[: n + 1]) for n in range(len(path))) for path in LEAVES]
    assert_close(losses, torch.stack(expected))
    assert_close(ConditionalLoss.logits(scores[None], TREE)[0], -losses)


def test_soft_max_margin():
    scores, losses = losses_of(MarginLoss, {"margin": 5.0})
    wrong = torch.tensor([[leaf[: len(node)] != node for node in NODES] for leaf in LEAVES])
    assert_close(losses, (scores + 5 * wrong).logsumexp(1) - scores[:7])


@pytest.mark.cuda
@pytest.mark.parametrize("kind", [HierarchicalCrossEntropy, ConditionalLoss, MarginLoss])
def test_cuda_gives_the_cpu_s_loss(kind):
    setting = {"gamma": 0.4, "margin": 5.0}
    assert_close(losses_of(kind, setting, device="cuda")[1].cpu(), losses_of(kind, setting)[1])
