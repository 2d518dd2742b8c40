import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import lam.estimators.hierarchical_classifier
from benchmarks.config.registry import built_in
from lam import HierarchicalClassifier, Method, metrics
from lam.methods.layerwise import LAM

PATHS = np.array([("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"), ("c", "")])
# The two leaves under b coincide, so the best answer there is b itself.
CENTRES = np.array([[8, 0, 0], [0, 8, 0], [0, 0, 8], [0, 0, 8], [-8, -8, -8]])
BEST = [["a", "x"], ["a", "y"], ["b", ""], ["b", ""], ["c", ""]]
LEAVES = np.arange(200) % 5
X, Y = CENTRES[LEAVES] + np.random.default_rng(0).normal(size=(200, 3)), PATHS[LEAVES]
RULES = [each for each in built_in().values() if each.reads_any_scores()]


def model(estimator=None, **options):
    return HierarchicalClassifier(estimator or LogisticRegression(), random_state=0, **options)


def test_the_docstring_example():
    assert doctest.testmod(lam.estimators.hierarchical_classifier) == (0, 4)


@pytest.mark.parametrize("cv", [5, KFold(3, shuffle=True), ShuffleSplit(2, test_size=0.3)])
def test_it_stops_at_the_parent_of_leaves_that_cannot_be_told_apart(cv):
    fitted = pickle.loads(pickle.dumps(model(cv=cv).fit(X, Y)))
    assert fitted.predict(CENTRES).tolist() == BEST


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_any_rule_that_needs_no_training_will_do(rule):
    predicted = model(rule=rule).fit(X, Y).predict(CENTRES)
    assert predicted[[0, 1, 4]].tolist() == PATHS[[0, 1, 4]].tolist()


@pytest.mark.parametrize("base", [DecisionTreeClassifier(), KNeighborsClassifier(1)], ids=str)
def test_a_classifier_that_learns_its_rows_by_heart_is_not_believed(base):
    noise = np.random.default_rng(1).normal(size=(200, 3))
    assert (model(base).fit(noise, Y).predict(noise) == "").all()


def test_it_takes_what_its_classifier_takes():
    words = np.array(["tabby cat", "old dog", "pale stone"])
    y = np.array([("animal", "cat"), ("animal", "dog"), ("stone", "")])
    rows, frame = np.arange(30) % 3, pd.DataFrame({"word": words, "empty": np.nan})
    for base, inputs in [
        (make_pipeline(CountVectorizer(), MultinomialNB()), words),
        (MultinomialNB(), sparse.csr_array(np.eye(3))),
        (
            make_pipeline(make_column_transformer((OneHotEncoder(), ["word"])), MultinomialNB()),
            frame,
        ),
    ]:
        training = inputs.iloc[rows] if inputs is frame else inputs[rows]
        assert model(base).fit(training, y[rows]).predict(inputs).tolist() == y.tolist()


def test_it_takes_precomputed_distances():
    def distances(rows):
        return np.linalg.norm(rows[:, None] - X, axis=-1)

    fitted = model(KNeighborsClassifier(30, metric="precomputed")).fit(distances(X), Y)
    assert fitted.predict(distances(CENTRES)).tolist() == BEST


def test_weights_reach_the_end_of_a_pipeline_and_the_calibration():
    fitted = model(make_pipeline(StandardScaler(), LogisticRegression()))
    fitted.fit(X, Y, sample_weight=np.where(LEAVES == 3, 0.001, 1))
    assert fitted.predict(CENTRES[[2]]).tolist() == [["b", "x"]]


def test_routed_weights_reach_the_fit_and_the_score():
    weights, (train, test) = np.where(LEAVES == 3, 0.001, 1), np.split(np.arange(200), 2)
    fitted = model().fit(X[train], Y[train], sample_weight=weights[train])
    with config_context(enable_metadata_routing=True):
        got = cross_val_score(model(), X, Y, cv=[(train, test)], params={"sample_weight": weights})
    assert got.tolist() == [fitted.score(X[test], Y[test], weights[test])]


def test_class_weights_name_a_flat_task_s_own_labels():
    base = LogisticRegression(class_weight={10: 1, 2: 1000})
    fitted = model(base, rule=Method).fit(np.zeros((20, 1)), [10, 10, 10, 2] * 5)
    assert fitted.predict([[0]]).tolist() == [2]


@pytest.mark.filterwarnings("error")
def test_a_class_may_have_fewer_rows_than_there_are_folds():
    fitted = model(GaussianNB()).fit([*X, [30, 30, 30]], [*Y, ("a", "rare")])
    assert fitted.predict(CENTRES).tolist() == BEST
    assert model().fit([[0], [0], [0], [9]], list("aaab")).classes_.tolist() == ["a", "b"]


def recordings(count, random):
    """Groups of one class each, whose rows resemble each other far more than their class."""
    leaves, groups = np.arange(count) % 4, np.arange(10 * count) // 10
    centres = np.array([[0, 0], [0, 2], [4, 0], [4, 2]])[leaves] + random.normal(size=(count, 2))
    return centres[groups] + random.normal(0, 0.05, (10 * count, 2)), PATHS[leaves[groups]], groups


def test_the_guarantee_holds_for_new_groups_only_if_it_is_told_of_them():
    found = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        (X, y, groups), (new, truth, _) = recordings(40, random), recordings(200, random)
        guaranteed = model(KNeighborsClassifier(35), accuracy=0.9)
        told, untold = (guaranteed.fit(X, y, groups=each).predict(new) for each in (groups, None))
        found.append(
            [
                metrics.accuracy(truth, told),
                metrics.coverage(truth, told, taxonomy=y),
                metrics.accuracy(truth, untold),
            ]
        )
    accuracy, coverage, untold = np.mean(found, 0)
    print(f"Accuracy {accuracy:.3f} at coverage {coverage:.3f}, and {untold:.3f} without groups")
    # The guarantee is nearly tight, and the mean of 40 studies is uncertain by about 0.01.
    assert accuracy > 0.88 > 0.85 > untold
    assert coverage > 0.3


def test_too_few_groups_are_refused_with_the_number_needed():
    with pytest.raises(ValueError, match=r"at least 19 groups.* there are 18"):
        model(GaussianNB(), accuracy=0.95).fit(X, Y, groups=np.arange(200) % 18)
    fitted = model(accuracy=0.95, cv=GroupKFold(3)).fit(X, Y, groups=np.arange(200) % 19)
    assert metrics.accuracy(Y, fitted.predict(X)) == 1


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"estimator": LinearSVC()}, {}, "LinearSVC has no predict_proba"),
        ({"rule": "climbing"}, {}, "a method's class"),
        ({"rule": LAM}, {}, "trains models of its own"),
        ({"rule": Method, "accuracy": 0.9}, {}, "no threshold"),
        ({"accuracy": 95}, {}, "accuracy must be"),
        ({"cv": 1}, {}, "cv"),
        ({"cv": KFold(3)}, {"groups": LEAVES}, "a group on both sides"),
        ({"cv": [(np.arange(200), np.arange(50))]}, {}, "a row on both sides"),
        ({}, {"groups": np.zeros(200)}, "1 group"),
        ({}, {"sample_weight": -np.ones(200)}, "negative"),
    ],
)
def test_a_bad_argument_is_named(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit(X, Y, **arguments)
