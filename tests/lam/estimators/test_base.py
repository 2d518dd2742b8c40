"""What holds for both estimators."""

import pickle
import random
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lam import HierarchicalClassifier, LAMClassifier
from lam.estimators.holding_out import read_groups
from lam.training.threads import limit_threads

LEAVES = np.arange(150) % 3
X = np.array([[0, 0], [3, 0], [0, 9]])[LEAVES] + np.random.default_rng(0).normal(size=(150, 2))
Y = np.array([("a", "x"), ("a", "y"), ("b", "")])[LEAVES]


@pytest.fixture(params=["hierarchical", "lam"])
def model(request):
    if request.param == "lam":
        return LAMClassifier(hidden=(8,), effort=0.1, random_state=0)
    return HierarchicalClassifier(make_pipeline(SGDClassifier("log_loss")), random_state=0)


def fitted_numbers(model):
    model = clone(model).fit(X, Y)
    weights = [each.weights[-1].tolist() for each in getattr(model, "networks_", [])]
    return weights, getattr(model.method_, "temperature", 0), model.predict_nodes(X).tolist()


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [HierarchicalClassifier(LogisticRegression()), LAMClassifier(hidden=(), effort=0.03)],
    ids=["hierarchical", "lam"],
)
def test_scikit_learn_s_checks_fail_only_where_a_number_is_declined(estimator):
    def failed(alpha):
        results = check_estimator(clone(estimator).set_params(alpha=alpha), on_fail=None)
        return {each["check_name"] for each in results if each["status"] == "failed"}

    page = (Path(__file__).parents[3] / "docs" / "your-data.md").read_text(encoding="utf-8")
    assert failed(0.9) == set()
    assert {name for name in failed(0.1) if f"`{name}`" not in page} == set()


@pytest.mark.parametrize(
    "context",
    [
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
        lambda: default_dtype(torch.float64),
        lambda: default_dtype(torch.bfloat16),
    ],
    ids=["no_grad", "inference", "autocast", "device", "float64", "bfloat16"],
)
def test_the_caller_s_torch_settings_are_neither_read_nor_changed(model, context):
    def settings():
        modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
        return modes, torch.is_autocast_enabled("cpu"), repr(torch.zeros(1))

    expected = fitted_numbers(model)
    with context():
        before = settings()
        assert fitted_numbers(model) == expected
        assert settings() == before


@pytest.mark.parametrize("seed", [None, 0])
def test_global_generators_and_threads_are_left_alone(model, seed):
    def state():
        numpy_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
        return torch.get_rng_state().tolist(), numpy_state, random.getstate()

    before = state()
    with limit_threads(3):
        model.set_params(random_state=seed).fit(X, Y).predict(X)
        assert torch.get_num_threads() == 3
    assert state() == before


def test_another_seed_gives_another_fit(model):
    assert fitted_numbers(model) != fitted_numbers(clone(model).set_params(random_state=1))


def test_plain_cross_validation_copes_with_sorted_labels(model):
    order = np.argsort(LEAVES)
    assert cross_val_score(model, X[order], LEAVES[order], cv=3).min() > -0.2


def test_folds_that_scikit_learn_cannot_stratify_do_not_pass_in_silence(model):
    order = np.argsort(LEAVES)
    with pytest.warns(UserWarning, match="shuffle the folds"):
        cross_val_score(model, X[order], Y[order], cv=3)


@pytest.mark.parametrize(
    "y", [[tuple(filter(None, path)) for path in Y.tolist()], pd.DataFrame(Y).replace("", np.nan)]
)
def test_a_splitter_takes_the_paths_that_scikit_learn_cannot_inspect(model, y):
    assert cross_val_score(model, X, y, cv=KFold(2), error_score="raise").min() > -0.2


@pytest.mark.parametrize("is_routed", [False, True])
def test_cross_validation_hands_the_groups_to_fit(model, is_routed, monkeypatch):
    groups, seen = np.arange(150) // 15, []

    def spy(groups, leaves):
        seen.append(len(set(groups)))
        return read_groups(groups, leaves)

    monkeypatch.setattr(f"{type(model).__module__}.read_groups", spy)
    options = {"params": {"groups": groups}, "groups": None if is_routed else groups}
    with config_context(enable_metadata_routing=is_routed):
        cross_val_score(model, X, Y, cv=GroupKFold(2), error_score="raise", **options)
    assert seen == [5, 5]


def test_score_refuses_one_hot_labels_but_not_paths_that_resemble_them(model):
    with pytest.raises(ValueError, match="one-hot"):
        model.fit(X, LEAVES).score(X, np.eye(3)[LEAVES])
    y, rows = np.c_[LEAVES // 2, LEAVES % 2], LEAVES > 0
    assert model.fit(X, y).score(X[rows], y[rows]) > -0.2


def test_a_short_leaf_is_right_for_a_new_label_below_it(model):
    assert model.fit(X, Y).score([[0, 9]], [("b", "new")]) == 0


def test_score_refuses_label_columns_in_another_order(model):
    labels = pd.DataFrame(Y, columns=["coarse", "fine"]).replace("", "z")
    with pytest.raises(ValueError, match=r"must be \('coarse', 'fine'\)"):
        model.fit(X, labels).score(X, labels[["fine", "coarse"]])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (X[:, 0], "continuous"),
        (np.c_[LEAVES, X[:, 0]], "continuous"),
        (np.c_[LEAVES, LEAVES // 2], "from coarse to fine"),
        (np.eye(3)[LEAVES], "one-hot"),
        (LEAVES[1:], "inconsistent numbers"),
    ],
)
def test_bad_labels_are_refused_and_leave_no_half_of_a_fit(model, y, message):
    model.fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
