import numpy as np
import pytest
import torch

from benchmarks.data import Split
from benchmarks.scoring import metrics
from benchmarks.scoring.predictions import Predictions
from benchmarks.scoring.tally import Tally
from lam import Taxonomy, cost_matrix

#        6
#     4     5
#    0 1   2 3
TREE = Taxonomy.from_paths([("A", "a"), ("A", "b"), ("B", "c"), ("B", "d")])


def tally(leaves, nodes, groups, tree=TREE):
    ids = np.arange(len(leaves)) + 10
    split = Split(torch.as_tensor(leaves), torch.as_tensor(groups), None, ids)
    return Tally(tree, [split], [torch.as_tensor(nodes)], grouped=False)


def by_layer(name, counts):
    return [metrics.BY_LAYER[name](counts, layer).mean for layer in range(3)]


def test_metrics_by_hand():
    counts = tally([0, 0, 1, 1, 2, 2], [0, 1, 4, 5, 6, 2], [0, 1, 0, 1, 0, 1])
    assert metrics.cost(counts, 0.1).mean == pytest.approx((0 + 1 + 0.1 + 1.1 + 0.2 + 0) / 6)
    assert metrics.cost(counts, 0.1).bounds == (0, 1.1)
    assert metrics.accuracy(counts).mean == pytest.approx(4 / 6)
    assert metrics.coverage(counts).mean == pytest.approx((1 + 1 + 0.5 + 0.5 + 0 + 1) / 6)
    assert metrics.hierarchical_f1(counts).mean == pytest.approx(2 * 6 / (12 + 8))
    assert by_layer("error_rate", counts) == pytest.approx([1 / 6, 1 / 3, 0])
    assert by_layer("abstain_rate", counts) == pytest.approx([3 / 6, 1 / 3, 0])
    assert by_layer("answered_share", counts) == pytest.approx([3 / 6, 5 / 6, 1])
    assert by_layer("cumulative_accuracy", counts) == pytest.approx([2 / 6, 3 / 6, 4 / 6])
    assert by_layer("non_abstained_accuracy", counts) == pytest.approx([2 / 3, 3 / 5, 4 / 6])
    assert metrics.BY_LAYER["non_abstained_accuracy"](counts, 0).rows == 3
    risks = [each.mean for each in metrics.class_risks(counts)]
    assert risks == pytest.approx([0.5, 1, 0.5, np.nan], nan_ok=True)
    assert metrics.worst_class_risk(counts).mean == 1


def test_cost_without_each_group_agrees_with_the_matrix():
    random = np.random.default_rng(0)
    leaves, nodes, groups = (random.integers(count, size=500) for count in (4, 7, 5))
    costs = cost_matrix(TREE, 0.3).numpy()[nodes, leaves]
    expected = [costs.mean(), *(costs[groups != group].mean() for group in range(5))]
    assert metrics.cost(tally(leaves, nodes, groups), 0.3).values[0] == pytest.approx(expected)


def test_hierarchical_f1_agrees_with_sets_of_nodes_on_a_ragged_tree():
    tree = Taxonomy.from_paths(map(tuple, ["Aax", "Aay", "Ab", "Bcz", "C"]))
    random = np.random.default_rng(0)
    leaves, nodes = (random.integers(count, size=300) for count in (5, tree.n_nodes))
    sets = [{path[: end + 1] for end in range(len(path))} for path in tree.paths]
    pairs = [(sets[leaf], sets[node]) for leaf, node in zip(leaves, nodes, strict=True)]
    expected = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    found = metrics.hierarchical_f1(tally(leaves, nodes, leaves, tree))
    assert found.mean == pytest.approx(expected)


def test_a_layer_that_no_row_reaches_has_no_profile():
    assert np.isnan(by_layer("error_rate", tally([0, 1], [0, 0], [0, 1]))[1])
    assert np.isnan(by_layer("non_abstained_accuracy", tally([0, 1], [6, 6], [0, 1]))[0])


def test_predictions_are_listed_by_id_and_path():
    counts = tally([0, 1, 2, 3], [1, 4, 6, 3], [0, 1, 0, 1])
    assert Predictions({"method": "m"}, counts).table().to_numpy().tolist() == [
        ["m", 10, "A > a", "A > b"],
        ["m", 11, "A > b", "A"],
        ["m", 12, "B > c", ""],
        ["m", 13, "B > d", "B > d"],
    ]
    assert Predictions({}, counts, limit=2).table()["id"].tolist() == [10, 12]
