import numpy as np
import pytest
import torch

from benchmarks.claims.sources import mean_gap
from benchmarks.data import Split
from benchmarks.scoring.metrics import Tally
from lam import Taxonomy, cost_matrix

#        6
#     4     5
#    0 1   2 3
TREE = Taxonomy.from_paths([("A", "a"), ("A", "b"), ("B", "c"), ("B", "d")])


def tally(leaves, nodes, groups):
    split = Split(torch.as_tensor(leaves), torch.as_tensor(groups), None)
    return Tally(TREE, [split], [torch.as_tensor(nodes)])


def test_metrics_by_hand():
    counts = tally([0, 0, 1, 1, 2, 2], [0, 1, 4, 5, 6, 2], [0, 1, 0, 1, 0, 1])
    layers = {name: samples[0, 0] for name, samples in counts.by_layer().items()}
    assert counts.cost(0.1)[0, 0] == pytest.approx((0 + 1 + 0.1 + 1.1 + 0.2 + 0) / 6)
    assert counts.accuracy()[0, 0] == pytest.approx(4 / 6)
    assert layers["error_rate"] == pytest.approx([1 / 6, 1 / 3, 0])
    assert layers["abstain_rate"] == pytest.approx([3 / 6, 1 / 3, 0])
    assert layers["cumulative_accuracy"] == pytest.approx([2 / 6, 3 / 6, 4 / 6])
    assert layers["non_abstained_accuracy"] == pytest.approx([2 / 3, 3 / 5, 4 / 6])
    assert counts.class_risks()[0, 0] == pytest.approx([0.5, 1, 0.5, np.nan], nan_ok=True)
    assert counts.worst_class_risk()[0, 0] == 1


def test_cost_without_each_group_agrees_with_the_matrix():
    random = np.random.default_rng(0)
    leaves, nodes, groups = (random.integers(count, size=500) for count in (4, 7, 5))
    costs = cost_matrix(TREE, 0.3).numpy()[nodes, leaves]
    expected = [costs.mean(), *(costs[groups != group].mean() for group in range(5))]
    assert tally(leaves, nodes, groups).cost(0.3)[0] == pytest.approx(expected)


def test_a_layer_that_no_row_reaches_has_no_profile():
    assert np.isnan(tally([0, 1], [0, 0], [0, 1]).by_layer()["error_rate"][0, 0, 1])
    assert np.isnan(tally([0, 1], [6, 6], [0, 1]).by_layer()["non_abstained_accuracy"][0, 0, 0])


def test_curves_are_compared_only_where_both_exist():
    first, second = np.array([[2, 0, 1], [4, 0, 2]]), np.array([[1, 3], [1, 3]])
    assert mean_gap(first, second) == pytest.approx(1.5)
    assert np.isnan(mean_gap(first, second + 5))
