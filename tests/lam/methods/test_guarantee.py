import pytest
import torch

from baselines.best import Best
from baselines.darts import AbstainDARTS, RewardDARTS
from baselines.p_norm import PNorm
from baselines.selective import Selective
from lam import Climb, LeastCost, Taxonomy

TREE = Taxonomy.from_paths(map(tuple, ["axp", "axq", "ay", "bx", "by", "c"]))


def recordings(count, generator):
    """Groups of unequal size, each of one leaf. A model is fooled by a whole group alike."""
    sizes = torch.randint(5, 30, (count,), generator=generator)
    groups, leaves = torch.repeat_interleave(sizes), torch.randint(6, (count,), generator=generator)
    centres = 1.5 * torch.eye(6)[leaves] + torch.randn(count, 6, generator=generator)
    scores = centres[groups] + 0.1 * torch.randn(len(groups), 6, generator=generator)
    return [scores], leaves[groups], groups


def group_accuracy(rule, scores, leaves, groups):
    right = TREE.is_right(rule.predict(scores), leaves).double()
    return float((groups.bincount(right) / groups.bincount()).mean())


@pytest.mark.parametrize(
    "kind", [Climb, Selective, PNorm, RewardDARTS, AbstainDARTS, LeastCost, Best]
)
def test_it_holds_for_new_groups_and_still_answers(kind):
    generator, accuracies = torch.Generator().manual_seed(0), []
    new = recordings(200, generator)
    for _ in range(30):
        rule = kind(TREE, 0.1)
        scores, leaves, rule.groups = recordings(25, generator)
        rule.accuracy = 0.9
        rule.fit(scores, leaves)
        accuracies.append(group_accuracy(rule, *new))
    assert 0.89 < sum(accuracies) / 30 < 0.97


def test_the_threshold_is_the_least_that_meets_the_bound():
    scores, leaves, groups = recordings(30, torch.Generator().manual_seed(0))
    rule = Climb(TREE, 0.1)
    rule.accuracy, rule.groups = 0.9, 7 * groups
    rule.fit(scores, leaves)
    bounds = []
    for less in 0, 1e-9:
        rule.threshold -= less
        bounds.append((30 * (1 - group_accuracy(rule, scores, leaves, groups)) + 1) / 31)
    assert bounds[0] <= 0.1 + 1e-9 < bounds[1]


@pytest.mark.parametrize("kind", [Climb, RewardDARTS])
def test_too_few_groups_are_refused_with_the_number_needed(kind):
    rule = kind(TREE, 0.1)
    scores, leaves, groups = recordings(19, torch.Generator().manual_seed(0))
    rule.accuracy, rule.groups = 0.95, groups
    rule.fit(scores, leaves)
    assert TREE.is_right(rule.predict(scores), leaves).all()
    rule.groups = groups.clamp(min=1)
    with pytest.raises(ValueError, match=r"at least 19 groups.*there are 18"):
        rule.fit(scores, leaves)
