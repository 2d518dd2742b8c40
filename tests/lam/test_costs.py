import numpy as np
import pytest
import torch
from torch.testing import assert_close

from lam.costs import (
    abstention_costs,
    check_alpha,
    cost_matrix,
    cost_of,
    decompose_costs,
    node_alphas,
    prediction_costs,
)
from lam.taxonomy import Taxonomy

PAIRS = Taxonomy.from_paths([("p", "a"), ("p", "b"), ("q", "c"), ("q", "d")])


def random_tree(rng):
    words = {tuple(rng.integers(3, size=rng.integers(1, 6))) for _ in range(20)}
    return Taxonomy.from_paths(w for w in words if sum(v[: len(w)] == w for v in words) == 1)


def test_costs_worked_by_hand():
    expected = [
        [0, 1, 1, 1],
        [1, 0, 1, 1],
        [1, 1, 0, 1],
        [1, 1, 1, 0],
        [0.1, 0.2, 1.3, 1.4],
        [1.1, 1.2, 0.3, 0.4],
        [0.6, 0.7, 0.9, 1.0],
    ]
    assert_close(cost_matrix(PAIRS, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]).numpy(), np.array(expected))
    assert abstention_costs([0.25, 0.5], 2).tolist() == [[0, 1], [1, 0], [0.25, 0.5]]


def test_alpha_may_be_one_number_or_one_per_layer():
    assert node_alphas(PAIRS, np.float32(0.25)).tolist() == [0.25] * 6
    assert node_alphas(PAIRS, (0.1, 0.3)).tolist() == [0.1] * 4 + [0.3] * 2


@pytest.mark.parametrize("seed", range(20))
def test_costs_on_random_trees_agree_and_decompose(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng)
    alphas = torch.from_numpy(rng.uniform(0.01, 0.99, tree.root))
    costs = cost_matrix(tree, alphas)
    nodes, leaves = torch.arange(tree.n_nodes)[:, None], torch.arange(tree.n_leaves)
    assert_close(prediction_costs(tree, alphas, nodes, leaves), costs)
    assert_close(decompose_costs(tree, costs.tolist()), alphas)
    assert_close(decompose_costs(tree, costs.float()), alphas, atol=1e-6, rtol=0)

    costs[rng.integers(tree.n_nodes), rng.integers(tree.n_leaves)] += 1
    with pytest.raises(ValueError, match=r"costs\[\d+, \d+\]"):
        decompose_costs(tree, costs)


@pytest.mark.parametrize(
    ("entry", "cost", "message"),
    [
        ((4, 3), 1.1, r"costs\[4, 3\] = 1.1 \(p for q/d\) does not decompose: it should be 1.2"),
        ((6, 0), 0.2, r"costs\[6, 0\] = 0.2 \(the root for p/a\) must exceed costs\[4, 0\]"),
        ((1, 2), torch.nan, r"costs\[1, 2\] = nan .* not finite"),
    ],
)
def test_a_matrix_that_does_not_decompose_has_its_fault_named(entry, cost, message):
    costs = cost_matrix(PAIRS, 0.2)
    costs[entry] = cost
    with pytest.raises(ValueError, match=message):
        decompose_costs(PAIRS, costs)


@pytest.mark.parametrize("alpha", [0, 1.0, -0.1, float("nan"), [0.2, 1.5], True])
def test_alpha_outside_the_open_interval_is_refused(alpha):
    with pytest.raises(ValueError, match="strictly between 0 and 1"):
        check_alpha(alpha)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check_alpha("0.2"), "alpha must be a number"),
        (lambda: check_alpha(None), "alpha must be a number"),
        (lambda: check_alpha([[0.2]]), "a number or a vector"),
        (lambda: abstention_costs([0.2], 3), r"one per class \(3\), got 1"),
        (lambda: cost_matrix(PAIRS, [0.2] * 3), r"one per layer \(2\) or one per node"),
        (lambda: decompose_costs(PAIRS, torch.zeros(4, 7)), r"\(7, 4\), got \(4, 7\)"),
    ],
)
def test_wrong_shapes_and_types_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_huge_tree_is_costed_without_its_matrix():
    tree = Taxonomy.flat(20_000)
    assert prediction_costs(tree, 0.25, [7, 8, tree.root], [7, 7, 7]).tolist() == [0, 1, 0.25]
    with pytest.raises(ValueError, match="past the limit"):
        cost_matrix(tree, 0.25)


def test_the_formula_for_one_alpha_agrees_with_the_matrix():
    nodes, leaves = torch.arange(PAIRS.n_nodes)[:, None], torch.arange(PAIRS.n_leaves)
    layers, wrong = PAIRS.layer[nodes].numpy(), ~PAIRS.is_right(nodes, leaves).numpy()
    assert_close(torch.from_numpy(cost_of(0.3, layers, wrong)), cost_matrix(PAIRS, 0.3))
