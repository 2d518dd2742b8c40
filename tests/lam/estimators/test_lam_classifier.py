import doctest
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import lam.estimators.lam_classifier
from lam import LAMClassifier, cost_matrix
from lam.training.in_memory import Fitting

PATHS = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"), ("c",)]
# The two leaves under b coincide, so the best answer there is b itself.
CENTRES = np.array([[8, 0, 0], [0, 8, 0], [0, 0, 8], [0, 0, 8], [-8, -8, -8]])
BEST = [["a", "x"], ["a", "y"], ["b", ""], ["b", ""], ["c", ""]]


def draw(rows, seed=0):
    generator = np.random.default_rng(seed)
    leaves = generator.permutation(rows) % len(PATHS)
    return CENTRES[leaves] + generator.normal(size=(rows, 3)), [PATHS[leaf] for leaf in leaves]


def padded(paths, filler):
    return [(*path, filler)[:2] for path in paths]


def quick(**changes):
    return LAMClassifier(**{"hidden": (16,), "effort": 0.1, "random_state": 0} | changes)


@pytest.fixture(scope="module")
def model():
    return LAMClassifier(random_state=0).fit(*draw(600))


def test_the_docstring_example():
    assert doctest.testmod(lam.estimators.lam_classifier) == (0, 3)


def test_it_stops_at_the_parent_of_leaves_that_cannot_be_told_apart(model):
    assert model.predict(CENTRES).tolist() == BEST
    assert model.score(*draw(1000, seed=1)) == pytest.approx(-0.1 * 2 / 5, abs=0.02)


def test_the_score_is_the_negative_mean_of_the_cost_matrix(model):
    X, y = draw(200, seed=1)
    X = X + 4 * np.random.default_rng(2).normal(size=X.shape)
    nodes, weights = model.predict_nodes(X), np.arange(200)
    costs = cost_matrix(model.taxonomy_, 0.1)[nodes, [PATHS.index(path) for path in y]].numpy()
    assert (costs >= 1).any()
    assert model.score(X, y) == pytest.approx(-costs.mean())
    assert model.score(X, y, weights) == pytest.approx(-np.average(costs, weights=weights))


@pytest.mark.parametrize(
    ("centre", "label", "cost"),
    [(2, ("b", "new"), 0.1), (2, ("new", "x"), 1.1), (0, ("a", "new"), 1), (0, ("a",), 1)],
)
def test_an_unseen_label_keeps_the_ancestors_that_were_seen(model, centre, label, cost):
    assert model.score(CENTRES[[centre]], [label]) == pytest.approx(-cost)


def test_pickle_keeps_the_fit_and_clone_only_the_parameters(model):
    assert pickle.loads(pickle.dumps(model)).predict(CENTRES).tolist() == BEST
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        clone(model).predict(CENTRES)


def test_a_row_does_not_depend_on_its_batch(model):
    X = 4 * np.random.default_rng(0).normal(size=(30, 3))
    assert model.predict(X).tolist() == [model.predict(row[None])[0].tolist() for row in X]


def test_a_search_over_a_pipeline_takes_data_frames_with_missing_names():
    X, y = draw(300)
    X, y = pd.DataFrame(X, columns=list("uvw")), pd.DataFrame(padded(y, np.nan))
    grid = {"lamclassifier__effort": [0.001, 0.2]}
    with config_context(transform_output="pandas"):
        search = GridSearchCV(make_pipeline(PCA(), quick()), grid, cv=KFold(2)).fit(X, y)
        assert search.best_params_ == {"lamclassifier__effort": 0.2}
        assert search.predict(X).shape == (300, 2)


def test_columns_in_another_order_are_refused():
    X, y = draw(30)
    X = pd.DataFrame(X, columns=list("uvw"))
    with pytest.raises(ValueError, match="feature names"):
        quick(effort=0.001).fit(X, y).predict(X[list("wvu")])


def test_flat_labels_come_back_flat_and_as_they_were_given():
    X, y = draw(300)
    fitted = quick(effort=0.3).fit(X, np.array([7 * PATHS.index(path) for path in y]))
    assert fitted.predict(CENTRES).tolist() == [0, 7, "", "", 28]


@pytest.mark.parametrize("hidden", [(), (16,)])
def test_one_row_of_each_class_is_enough(hidden):
    X, y = CENTRES[[0, 1, 4]], [("a", "x"), ("a", "y"), ("c", "")]
    assert quick(hidden=hidden, effort=0.5).fit(X, y).predict(X).tolist() == list(map(list, y))


def test_one_class_is_always_predicted():
    assert quick().fit([[0.0]], ["only"]).predict([[5.0]]).tolist() == ["only"]


def test_a_class_of_one_row_is_trained_on_and_not_held_out():
    X, y = draw(200)
    fitted = quick(effort=0.5, validation_fraction=0.5).fit([*X, [20, 20, 20]], [*y, ("d", "z")])
    assert fitted.predict([[20, 20, 20]]).tolist() == [["d", "z"]]


def test_the_units_of_the_features_do_not_matter():
    X, y = draw(100)
    X = np.c_[X, np.ones(100)]
    moved = X * [1e-6, 1, 1e6, 1] + [0, 1e9, 0, 0.1]
    kept = moved.copy()
    assert (quick().fit(moved, y).predict(moved) == quick().fit(X, y).predict(X)).all()
    assert (moved == kept).all()


def test_the_global_seed_is_not_read():
    def weights(global_seed):
        with torch.random.fork_rng([]):
            torch.manual_seed(global_seed)
            return (
                quick(alpha=np.float32(0.25), effort=0.01).fit(*draw(150)).networks_[0].weights[0]
            )

    assert torch.equal(weights(1), weights(2))


@pytest.fixture
def fittings(monkeypatch):
    """Every `Fitting` that the estimator trains with."""
    seen, stacks = [], Fitting.stacks
    monkeypatch.setattr(
        Fitting, "stacks", lambda self, *rest: seen.append(self) or stacks(self, *rest)
    )
    return seen


@pytest.mark.parametrize(("rows", "held"), [(6, 1), (30, 10), (150, 20), (500, 50)])
def test_settings_are_never_chosen_on_training_rows(fittings, rows, held):
    quick(effort=0.001).fit(*draw(rows))
    training, validation = fittings[0].training.inputs, fittings[0].validation.inputs
    assert (len(validation), len(torch.cat([training, validation]).unique(dim=0))) == (held, rows)


@pytest.mark.parametrize("copies", [1, 2], ids=["no row to spare", "very many classes"])
def test_one_setting_is_trained_where_more_would_mislead_or_be_slow(fittings, copies):
    y = np.arange(5 if copies == 1 else 700).repeat(copies)
    quick(effort=0.001).fit(y[:, None], y)
    assert fittings[0].grid_points == 1


def test_a_wild_cell_costs_next_to_nothing():
    X, y = draw(300)
    X[0, 0], X[1, 2] = 1e12, -9999
    assert quick(effort=0.3).fit(X, y).predict(CENTRES).tolist() == BEST


@pytest.mark.parametrize("form", [list, lambda y: pd.DataFrame(padded(y, None))])
def test_python_does_not_loop_over_the_rows(form):
    def lines_run(rows):
        X, y = draw(rows)
        y, lines = form(y), 0

        def count(frame, event, argument):
            nonlocal lines
            lines += 1
            return count if "/torch/" not in frame.f_code.co_filename else None

        previous = sys.gettrace()
        sys.settrace(count)
        try:
            quick(effort=0.0001).fit(X, y).score(X, y)
        finally:
            sys.settrace(previous)
        return lines

    quick(effort=0.001).fit(*draw(50))  # So that imports are not counted.
    assert lines_run(30_000) - lines_run(1_000) < 20_000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"alpha": 1}, "alpha must be one number"),
        ({"alpha": [0.1, 0.2]}, "alpha must be one number"),
        ({"effort": 0}, "effort"),
        ({"validation_fraction": 1.5}, "validation_fraction"),
        ({"hidden": 64}, "hidden must be a sequence"),
        ({"hidden": (0,)}, "width in hidden"),
        ({"n_threads": 0}, "n_threads"),
    ],
)
def test_a_bad_parameter_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        quick(**changes).fit(*draw(10))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [np.nan]], ["a", "b"], "NaN"),
        ([[0], [1]], ["a"], "inconsistent numbers"),
        ([[0], [1]], [("a",), ("a", "x")], "is the start of"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y)
