"""Any scikit-learn classifier, made to back off up the tree where it is unsure."""

from collections.abc import Iterator
from copy import copy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import (
    Tags,
    _safe_indexing,
    check_array,
    check_scalar,
    get_tags,
    indexable,
)
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from lam.estimators.base import PathClassifier, check_number, plain_torch
from lam.estimators.holding_out import deal_folds, read_groups
from lam.methods.decoding import Climb, LeastCost
from lam.methods.guarantee import check_groups
from lam.methods.hedging import Hedging
from lam.methods.method import Calibrated, Candidates, Method

# This much probability is spread over the classes. Trees and neighbours often give the true class
# exactly 0, which no temperature could mend.
_SPREAD = 1e-4


class HierarchicalClassifier(MetaEstimatorMixin, PathClassifier):
    """Predicts a path down a taxonomy from a classifier of its leaves.

    The rule is calibrated on probabilities taken out of fold. The classifier is then fitted on all
    rows.

    Args:
        estimator: A classifier with `predict_proba`. It is given `X` as it comes.
        rule: The class of a method that needs no training of its own. The default is Bayes
            decoding, or climbing if `accuracy` is given.
        alpha: The cost of each layer given up, in (0, 1). A wrong answer costs 1 more.
        accuracy: The share of predictions to guarantee right, in place of the least cost. It holds
            on average, for new rows or, if `fit` is given `groups`, for new groups.
        cv: The number of folds, or a scikit-learn splitter, or (train, test) pairs of indices.
        random_state: The seed of the folds, and of any part of `estimator` that has none.

    Attributes:
        estimator_: The classifier, fitted on all rows.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> X = [[0.0], [0.0], [5.0]] * 20
        >>> y = [("animal", "cat"), ("animal", "dog"), ("stone",)] * 20
        >>> HierarchicalClassifier(LogisticRegression()).fit(X, y).predict([[0], [5]]).tolist()
        [['animal', ''], ['stone', '']]
    """

    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: Any,
        rule: type[Method] | None = None,
        *,
        alpha: float = 0.1,
        accuracy: float | None = None,
        cv: Any = 5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.rule = rule
        self.alpha = alpha
        self.accuracy = accuracy
        self.cv = cv
        self.random_state = random_state

    @plain_torch()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to features and labels, which are as for `LAMClassifier`.

        Args:
            groups: Each row's patient, recording or the like. No fold cuts a group.
            sample_weight: How much each row counts in the classifier and in the cost. The
                guarantee counts all rows alike, but for those of weight 0, which are left out.

        Raises:
            ValueError: If the groups are too few for `accuracy`. It says how many are needed.
        """
        kind, leaves, random = self._rule_class(), self._learn_labels(y), self._generator()
        X, _ = indexable(X, leaves)
        owners, weights = read_groups(groups, leaves), _read_weights(sample_weight, leaves)
        folds = list(self._folds(X, leaves, owners, groups is not None, random))
        held = np.unique(np.concatenate([test for _, test in folds]))
        held = held if weights is None else held[weights[held] > 0]
        if self.accuracy is not None:
            check_groups(len(np.unique(owners[held])), self.accuracy)

        base = _seeded(self.estimator, random)
        logits = torch.zeros(len(leaves), self.taxonomy_.n_leaves, dtype=torch.float32)
        for train, test in folds:
            model = self._fit_base(base, self._part(X, train, train), leaves, weights, train)
            logits[test] = self._logits(model, self._part(X, test, train))
        self.estimator_ = self._fit_base(base, X, leaves, weights, slice(None))

        rule = kind(self.taxonomy_, self._alpha)
        if isinstance(rule, Calibrated) and weights is not None:
            rule.row_weights = torch.from_numpy(weights[held])
        if isinstance(rule, Hedging) and self.accuracy is not None:
            rule.accuracy = self.accuracy
        if isinstance(rule, Hedging) and groups is not None:
            rule.groups = torch.from_numpy(owners[held])
        rule.select([Candidates([{}], logits[None, held])], torch.from_numpy(leaves[held]))
        self.method_ = rule
        return self

    @plain_torch()
    def predict_nodes(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "method_")
        return self.method_.checked_predict([self._logits(self.estimator_, X)]).numpy()

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _rule_class(self) -> type[Method]:
        kind = self.rule or (LeastCost if self.accuracy is None else Climb)
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError(
                f"{type(self.estimator).__name__} has no predict_proba; wrap it in "
                "sklearn.calibration.CalibratedClassifierCV"
            )
        if not (isinstance(kind, type) and issubclass(kind, Method)):
            raise ValueError(f"rule must be a method's class, such as Climbing, got {kind!r}")
        if not kind.reads_any_scores():
            raise ValueError(f"{kind.__name__} trains models of its own, so it cannot be a rule")
        if self.accuracy is not None:
            check_number(self.accuracy, "accuracy", 1)
            if not issubclass(kind, Hedging):
                raise ValueError(f"{kind.__name__} has no threshold to guarantee an accuracy with")
        return kind

    def _folds(
        self,
        X: Any,
        leaves: np.ndarray,
        owners: np.ndarray,
        has_groups: bool,
        random: np.random.RandomState,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training rows and the held-out rows of each fold, which share no group."""
        if not owners.any():
            raise ValueError("calibration needs rows to hold out, but got 1 sample or 1 group")
        rows = np.arange(len(leaves))
        if isinstance(self.cv, Integral):
            count = check_scalar(self.cv, "cv", Integral, min_val=2)
            folds = deal_folds(leaves, owners, count, random)
            yield from ((rows[folds != each], rows[folds == each]) for each in np.unique(folds))
            return
        splitter = check_cv(self.cv)
        if getattr(splitter, "random_state", 0) is None:
            splitter = copy(splitter)
            splitter.random_state = random
        for train, test in splitter.split(X, leaves, owners if has_groups else None):
            if np.isin(owners[test], owners[train]).any():
                raise ValueError(
                    f"cv puts a {'group' if has_groups else 'row'} on both sides of a split, "
                    "which would flatter the calibration; pass a number of folds"
                )
            yield rows[train], rows[test]

    def _part(self, X: Any, rows: np.ndarray, training_rows: np.ndarray) -> Any:
        """Some rows of `X`. A precomputed kernel has a column for each training row."""
        part, is_kernel = _safe_indexing(X, rows), get_tags(self.estimator).input_tags.pairwise
        return _safe_indexing(part, training_rows, axis=1) if is_kernel else part

    def _targets(self) -> np.ndarray:
        """What the classifier calls each leaf: a flat task's own labels, so that `class_weight`
        may name them, and otherwise its place in `classes_`."""
        names = self.classes_
        return np.array(names.tolist()) if names.ndim == 1 else np.arange(len(names))

    def _fit_base(
        self, base: Any, X: Any, leaves: np.ndarray, weights: np.ndarray | None, rows: Any
    ) -> Any:
        # Many classifiers refuse a single class, which a fold of several may be left with.
        is_trivial = len(self.classes_) > 1 and not np.ptp(leaves[rows])
        model = DummyClassifier() if is_trivial else clone(base)
        options = {} if weights is None else {_weight_parameter(model): weights[rows]}
        return model.fit(X, self._targets()[leaves[rows]], **options)

    def _logits(self, model: Any, X: Any) -> Tensor:
        """(rows, leaves). A leaf that the model never saw gets only its part of `_SPREAD`."""
        probabilities, floor = np.asarray(model.predict_proba(X)), _SPREAD / len(self.classes_)
        logits = np.full((len(probabilities), len(self.classes_)), np.log(floor), np.float32)
        columns = pd.Index(self._targets()).get_indexer(model.classes_)
        logits[:, columns] = np.log(probabilities + floor)
        return torch.from_numpy(logits)


def _read_weights(sample_weight: Any, leaves: np.ndarray) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != leaves.shape or weights.min() < 0 or not weights.any():
        raise ValueError(
            f"sample_weight must hold a number for each of {len(leaves)} rows, none of them "
            "negative and not all zero"
        )
    return weights


def _seeded(estimator: Any, random: np.random.RandomState) -> Any:
    """A copy in which no part is left to draw from NumPy's global generator."""
    seeds = {
        name: random.randint(2**31 - 1)
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**seeds)


def _weight_parameter(model: Any) -> str:
    """A pipeline takes sample weights under its last step's name, unless it routes them itself."""
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = model.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    return "sample_weight"
