import math

import pytest
import torch
from scipy.stats import beta
from torch.testing import assert_close

from baselines.darts import AbstainDARTS, RewardDARTS, guaranteed
from lam import Taxonomy

each_variant = pytest.mark.parametrize("variant", [RewardDARTS, AbstainDARTS])


def nodes_at(method, multiplier, scores):
    method.multiplier = float(multiplier)
    nodes = method.predict(scores)
    values = (method.rewards() + multiplier) * method.probabilities(scores)
    assert_close(values.gather(1, nodes[:, None])[:, 0], values.amax(1), rtol=1e-12, atol=0)
    return nodes


def rights_at(method, multiplier, scores, leaves):
    return int(method.taxonomy.is_right(nodes_at(method, multiplier, scores), leaves).sum())


def clopper_pearson(rights, rows):
    return beta.ppf(0.05, rights, rows - rights + 1) if rights else 0.0


def test_the_rewards_by_hand():
    taxonomy = Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b",)])
    leaf = math.log2(3)
    gains = [leaf, leaf, leaf, math.log2(1.5), leaf, 0]
    assert RewardDARTS(taxonomy, 0.3).rewards().tolist() == pytest.approx(gains)
    saved = [0.6, 0.6, 0.6, 0.3, 0.3, 0]
    assert AbstainDARTS(taxonomy, 0.3).rewards().tolist() == pytest.approx(saved)


@each_variant
@pytest.mark.parametrize("spread", [0, 2, 8])
def test_the_exact_curve_is_what_dense_evaluation_finds(variant, spread, taxonomy, draw):
    scores, leaves = draw(taxonomy, 60, spread)
    method = variant(taxonomy, 0.2)
    multipliers, accuracies = method.accuracy_curve(scores, leaves)
    rights = (60 * accuracies).round().long().tolist()
    assert [rights_at(method, each, scores, leaves) for each in multipliers] == rights
    # No piece is missing: any other λ lies on the piece of one of its two neighbours.
    for each in torch.logspace(-3, 4, 150, dtype=torch.float64):
        after = int(torch.searchsorted(multipliers, each))
        assert rights_at(method, each, scores, leaves) in rights[max(0, after - 1) : after + 1]


@each_variant
def test_no_multiplier_costs_less_than_the_fitted_one(variant, taxonomy, draw):
    scores, leaves = draw(taxonomy, 200)
    method = variant(taxonomy, 0.2)
    method.fit(scores, leaves)
    tried = [method.multiplier, *torch.logspace(-3, 3, 100)]
    fitted, *others = (method.costs(nodes_at(method, t, scores), leaves).mean() for t in tried)
    assert fitted <= min(others) + 1e-12


@each_variant
@pytest.mark.parametrize("accuracy", [0.9, 0.97])
def test_the_guarantee_is_that_of_25_bisections(variant, accuracy, taxonomy, draw):
    scores, leaves = draw(taxonomy, 400, spread=1.5)
    method = variant(taxonomy, 0.2)
    method.accuracy = accuracy
    method.fit(scores, leaves)
    exact, rewards = method.predict(scores), method.rewards()
    low, high = 0.0, float(accuracy * rewards.max() - rewards.min()) / (1 - accuracy)
    for _ in range(25):
        middle = (low + high) / 2
        enough = clopper_pearson(rights_at(method, middle, scores, leaves), 400) >= accuracy
        low, high = (low, middle) if enough else (middle, high)
    assert_close(exact, nodes_at(method, high, scores))


def test_too_few_rows_for_a_guarantee_give_the_most_cautious_multiplier():
    assert clopper_pearson(10, 10) < 0.9
    assert guaranteed(torch.tensor([1.0, 2, 3]), torch.tensor([0.8, 1, 1]), 10, 0.9) == 3


@each_variant
def test_a_row_that_is_sure_and_wrong_can_still_reach_the_root(variant):
    method = variant(Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b",)]), 0.2)
    scores, leaves = [torch.tensor([[500.0, 0, 0]])], torch.tensor([2])
    multipliers, accuracies = method.accuracy_curve(scores, leaves)
    assert accuracies[[0, -1]].tolist() == [0, 1]
    assert nodes_at(method, multipliers[-1], scores).tolist() == [method.taxonomy.root]
