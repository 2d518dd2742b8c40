from functools import partial
from itertools import combinations, product
from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_validate

from lam import HierarchicalClassifier, Taxonomy, cost_matrix, metrics

TRUE = [("a", "x"), ("a", "y"), ("a", "y"), ("b",), ("b",), ("a", "x")]
PREDICTED = [("a", "x"), ("a", "x"), ("a", ""), ("b", ""), ("a", ""), ("", "")]
ALL = metrics.cost, metrics.accuracy, metrics.coverage, metrics.hierarchical_f1


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_metrics_worked_by_hand(form):
    pair = form(TRUE), form(PREDICTED)
    assert metrics.cost(*pair, alpha=0.2) == pytest.approx((0 + 1 + 0.2 + 0 + 1.2 + 0.4) / 6)
    assert metrics.accuracy(*pair) == pytest.approx(4 / 6)
    coverage = metrics.coverage(*pair, taxonomy=form(TRUE))
    assert coverage == metrics.coverage(*pair)
    assert coverage == pytest.approx((3 + 2 * (1 - log(2) / log(3))) / 6)
    assert metrics.hierarchical_f1(*pair) == pytest.approx(2 * 5 / (10 + 7))


def test_on_a_flat_task_the_root_is_abstaining():
    pair = [1, 2, 3, 3], np.array([1, "", 2, ""], dtype=object)
    assert [metric(*pair) for metric in ALL] == pytest.approx([1.2 / 4, 3 / 4, 2 / 4, 2 / 6])


def test_the_cost_is_that_of_the_cost_matrix():
    tree = Taxonomy.from_paths(map(tuple, ["abc", "abd", "ae", "f", "gh"]))
    costs = cost_matrix(tree, 0.3)
    for node in tree.real.tolist():
        for leaf in range(tree.n_leaves):
            got = metrics.cost([tree.paths[leaf]], [tree.paths[node]], 0.3, taxonomy=tree)
            assert got == pytest.approx(float(costs[node, leaf]))


def test_rows_with_short_paths_alone_pay_for_every_layer():
    assert metrics.cost([("b",)], [("", "", "")]) == pytest.approx(0.3)


def test_any_two_rows_cost_what_they_do_in_the_whole_tree_or_ask_for_it():
    tree = Taxonomy.from_paths(map(tuple, ["abc", "abd", "ae", "f"]))
    costs, asked = cost_matrix(tree, 0.1), []
    pairs = product(tree.real.tolist(), range(tree.n_leaves))
    for rows in combinations(list(pairs)[::3], 2):
        true = [tree.paths[leaf] for _, leaf in rows]
        predicted = np.array([(*tree.paths[node], "", "", "")[:3] for node, _ in rows])
        try:
            got = metrics.cost(true, predicted)
        except ValueError as error:
            asked.append("taxonomy=" in str(error))
            got = metrics.cost(true, predicted, taxonomy=tree)
        assert got == pytest.approx(np.mean([costs[row] for row in rows]))
    assert set(asked) == {True}


def test_padded_predictions_give_the_depth_and_bare_paths_do_not():
    true, predicted = [("a", "x", "new")] * 2, [("a", "x"), ("a", "")]
    assert metrics.cost(true, np.array(predicted)) == pytest.approx(0.1 / 2)
    assert metrics.cost(true, predicted) == pytest.approx(0.3 / 2)


@pytest.mark.parametrize("metric", [*ALL[:2], partial(metrics.coverage, taxonomy=TRUE), ALL[3]])
def test_a_weight_repeats_a_row(metric):
    repeated = metric(TRUE + TRUE[1:3], PREDICTED + PREDICTED[1:3])
    assert metric(TRUE, PREDICTED, sample_weight=[1, 2, 2, 1, 1, 1]) == pytest.approx(repeated)


@pytest.mark.parametrize(
    "y",
    [
        np.array([*TRUE[:2], ("b", "")]),
        np.array([5, 7, 9]),
        np.array([(0, 0), (0, 1), (1, np.nan)]),
        np.array([("a", 1), ("a", 2), ("b", 3)], dtype=object),
        np.array(["#", 1, "b"], dtype=object),
        np.array([("a", "x", ""), ("a", "y", ""), ("b", "", "")]),
    ],
    ids=["text", "flat", "padded numbers", "mixed columns", "mixed names", "empty column"],
)
def test_scorers_agree_with_the_estimator_s_score(y):
    leaves = np.arange(90) % 3
    X = np.random.default_rng(0).normal(2 * leaves)[:, None]
    scoring = {each.__name__: make_scorer(each) for each in ALL}
    scoring["coverage"] = make_scorer(metrics.coverage, taxonomy=y)
    scoring["own"] = HierarchicalClassifier.score
    model = HierarchicalClassifier(LogisticRegression(), random_state=0)
    found = cross_validate(model, X, y[leaves], scoring=scoring, cv=KFold(2), error_score="raise")
    assert found["test_cost"] == pytest.approx(-found["test_own"])
    assert 0 < found["test_coverage"].min() < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.cost(TRUE, PREDICTED, alpha=1), "alpha must be"),
        (lambda: metrics.accuracy(TRUE, PREDICTED[1:]), "inconsistent numbers"),
        (lambda: metrics.accuracy(PREDICTED, TRUE), "row 5 of y is missing a name"),
        (lambda: metrics.cost([("b",)], [("a", "")]), r"whether \('a',\) is a leaf"),
        (lambda: metrics.accuracy(np.eye(3), [0, 1, 2]), "one-hot"),
        (lambda: metrics.coverage([1], [2], taxonomy=Taxonomy.flat(2)), "not in the taxonomy"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
