import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.testing import assert_close

from baselines.best import Best, OneAgainstRest
from benchmarks.checks.toys import TREES
from lam import Candidates, LeastCost

TREE = TREES["ragged"]


def cost(rule, scores, leaves):
    return float(rule.costs(rule.predict(scores), leaves).mean())


def test_the_loss_is_a_logistic_loss_for_each_class():
    scores = torch.randn(1, 5, 2, generator=torch.Generator().manual_seed(0))
    target = torch.tensor([0, 1, 1, 0, 1])
    expected = binary_cross_entropy_with_logits(scores[0], torch.eye(2)[target], reduction="none")
    assert_close(OneAgainstRest([{}], torch.ones(2) / 2)(scores, target)[0], expected.sum(1))


def test_it_pools_models_that_err_apart_and_skips_a_useless_one(draw):
    (truth,), leaves = draw(TREE, 4000)
    noise = 2 * torch.randn(3, *truth.shape, generator=torch.Generator().manual_seed(1))
    models = torch.stack([noise[0], truth + noise[1], truth + noise[2]])
    best, single = Best(TREE, 0.1), LeastCost(TREE, 0.1)
    picks = best.select([Candidates([{}] * 3, models[:, :1000])] * 2, leaves[:1000])
    single.fit([models[1, :1000]], leaves[:1000])
    assert sorted(picks) == [1, 2]
    new, leaves = models[:, 1000:], leaves[1000:]
    assert cost(best, list(new[picks]), leaves) < 0.99 * cost(single, [new[1]], leaves)


def test_it_leaves_calibrated_scores_about_as_they_are(draw):
    (scores, leaves), (new, _) = draw(TREE, 3000), draw(TREE, 200)
    best = Best(TREE, 0.1)
    best.fit(scores, leaves)
    assert (best.probabilities(new)[:, :7] - new[0].softmax(1)).abs().mean() < 0.01
