"""LAM as a scikit-learn estimator, for a table of numeric features."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from lam.costs import cost_of
from lam.estimators.labels import read_labels
from lam.methods.layerwise import LAM
from lam.taxonomy import Path, Taxonomy
from lam.training.in_memory import Fitting, Rows
from lam.training.network import infer
from lam.training.schedule import Stage
from lam.training.threads import limit_threads

# Fewer held-out rows cannot rank settings, and more would only cost memory.
_MIN_HELD_OUT, _MAX_HELD_OUT = 20, 20_000
_BATCH = 256
_SCORES_AT_ONCE = 2**22


# Not a ClassifierMixin: scikit-learn's searches would then inspect `y`, and refuse ragged paths.
class LAMClassifier(BaseEstimator):
    """Predicts a path down a taxonomy, and stops where going on is not worth the risk.

    The features are standardised. Each layer gets a perceptron, trained as in the paper's
    Algorithm 2, and its settings are chosen on a held-out part of each class.

    Args:
        alpha: The cost of each layer given up, in (0, 1). A wrong answer costs 1 more.
        hidden: The widths of the hidden layers. With none the model is linear.
        effort: A factor on the number of training steps.
        validation_fraction: The share of rows to hold out, up to 20,000 rows. If that comes to
            fewer than 20, none is held out, and settings are chosen on the training rows.
        n_threads: Torch's threads during a call. The steps are so small that several threads
            gain little, and on a busy machine they spend their time waiting for each other.
        random_state: The seed. No global generator is used, even for None.

    Attributes:
        taxonomy_: The tree of the labels seen in `fit`.
        classes_: Its leaves, in the form that `predict` returns.
        settings_: The setting chosen for each layer, from the leaves up.

    Example:
        >>> X = [[0.0], [1.0], [2.0]] * 20
        >>> y = [("animal", "cat"), ("animal", "dog"), ("stone",)] * 20
        >>> LAMClassifier(alpha=0.2, random_state=0).fit(X, y).predict([[1.0], [2.0]]).tolist()
        [['animal', 'dog'], ['stone', '']]
    """

    def __init__(
        self,
        alpha: float = 0.1,
        *,
        hidden: Sequence[int] = (64, 64),
        effort: float = 1.0,
        validation_fraction: float = 0.1,
        n_threads: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.hidden = hidden
        self.effort = effort
        self.validation_fraction = validation_fraction
        self.n_threads = n_threads
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to features (rows, columns) and labels.

        `y` is (rows, depth) from coarse to fine, or a path for each row, or (rows,) for a flat
        task. A path that ends early may be padded with "", None or NaN.
        """
        self._check_parameters()
        X, labels = validate_data(self, X, dtype=(np.float64, np.float32)), read_labels(y)
        check_consistent_length(X, labels.codes)
        taxonomy, alpha = Taxonomy.from_paths(labels.paths), float(self.alpha)
        seed = self.random_state
        random = np.random.RandomState() if seed is None else check_random_state(seed)
        self.scaler_ = StandardScaler().fit(X)
        training, validation = (
            Rows(self._standardise(X[rows]), torch.from_numpy(labels.codes[rows]))
            for rows in _split(labels.codes, self.validation_fraction, random)
        )
        epoch = len(training.leaves) // _BATCH
        stages = {
            "warm_up": self._stage(np.clip(20 * epoch, 400, 4000), 0.01, 0.03, 0.1),
            "new_head": self._stage(np.clip(4 * epoch, 100, 800), 0.003),
            "tune": self._stage(np.clip(8 * epoch, 150, 1500), 0.0003, 0.002, 0.01),
        }
        seed = int(random.randint(2**31 - 1))
        fitting = Fitting(taxonomy, training, validation, tuple(self.hidden), stages, seed)
        method = LAM(taxonomy, alpha)
        with limit_threads(self.n_threads):
            stacks = fitting.stacks(LAM, alpha)
            picks = method.select([stack.candidates for stack in stacks], validation.leaves)
        self.networks_ = [stack.network(pick) for stack, pick in zip(stacks, picks, strict=True)]
        self.method_, self.taxonomy_, self.settings_ = method, taxonomy, method.settings
        names = _node_names(taxonomy, labels.names)
        self.names_ = names[:, 0] if labels.is_flat else names
        self.classes_ = self.names_[: taxonomy.n_leaves]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's path, shaped like the `y` of `fit`, with "" below where it ends."""
        nodes = self.predict_nodes(X)
        return self.names_[nodes]

    def predict_nodes(self, X: Any) -> np.ndarray:
        """Each row's node of `taxonomy_`. Unlike a path, it tells a dummy node from its leaf."""
        check_is_fitted(self, "method_")
        X = validate_data(self, X, dtype=(np.float64, np.float32), reset=False)
        batches = self._standardise(X).split(_SCORES_AT_ONCE // self.taxonomy_.n_nodes or 1)
        with limit_threads(self.n_threads):
            scores = ([infer(each, rows, "cpu")[0] for each in self.networks_] for rows in batches)
            return torch.cat([self.method_.predict(each) for each in scores]).numpy()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The negative mean of the cost α·layer + [wrong].

        For a label that `fit` never saw, the ancestors that it did see are still right.
        """
        nodes, labels = self.predict_nodes(X), read_labels(y)
        check_consistent_length(nodes, labels.codes, sample_weight)
        layers = self.taxonomy_.layer.numpy()[nodes]
        wrong = _ancestors(self.taxonomy_, labels.paths)[layers, labels.codes] != nodes
        return -float(np.average(cost_of(self.method_.alpha, layers, wrong), weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _check_parameters(self) -> None:
        limits = {"alpha": 1, "validation_fraction": 1, "effort": np.inf}
        for name, limit in limits.items():
            if not isinstance(value := getattr(self, name), Real) or not 0 < float(value) < limit:
                raise ValueError(f"{name} must be one number in (0, {limit}), got {value!r}")
        check_scalar(self.n_threads, "n_threads", Integral, min_val=1)
        if np.ndim(self.hidden) != 1:
            raise ValueError(f"hidden must be a sequence such as (64, 64), got {self.hidden!r}")
        for width in self.hidden:
            check_scalar(width, "each width in hidden", Integral, min_val=1)

    def _stage(self, steps: int, *rates: float) -> Stage:
        steps = max(1, round(self.effort * steps))
        return Stage(1, _BATCH, min_steps=steps, max_steps=steps, rates=rates)

    def _standardise(self, X: np.ndarray) -> Tensor:
        # Not `transform`, which returns a data frame if scikit-learn is configured to.
        centred = X - self.scaler_.mean_.astype(X.dtype)
        centred /= self.scaler_.scale_
        return torch.from_numpy(centred.astype(np.float32, order="C", copy=False))


def _split(
    leaves: np.ndarray, fraction: float, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The training and held-out rows. Rounding down leaves every class a row to train on."""
    order = random.permutation(len(leaves))
    shuffled = leaves[order]
    quotas = np.floor(np.bincount(leaves) * min(fraction, _MAX_HELD_OUT / len(leaves)))
    held = pd.Series(shuffled).groupby(shuffled).cumcount().to_numpy() < quotas[shuffled]
    return (order[~held], order[held]) if held.sum() >= _MIN_HELD_OUT else (order, order)


def _node_names(taxonomy: Taxonomy, leaf_names: np.ndarray) -> np.ndarray:
    """Each node's path (n_nodes, columns) in the leaves' own names, which need not be text."""
    names = np.full((taxonomy.n_nodes, leaf_names.shape[1]), "", dtype=object)
    for layer, nodes in enumerate(taxonomy.ancestors.numpy()):
        names[nodes, : taxonomy.depth - layer] = leaf_names[:, : taxonomy.depth - layer]
    return names


def _ancestors(taxonomy: Taxonomy, paths: list[Path]) -> np.ndarray:
    """Like `taxonomy.ancestors` for any paths, with −1 where the tree has no such node."""
    keys = zip(taxonomy.layer.tolist(), taxonomy.paths, strict=True)
    nodes, depth = {key: node for node, key in enumerate(keys)}, taxonomy.depth
    return np.array(
        [[nodes.get((at, path[: depth - at]), -1) for path in paths] for at in range(depth + 1)]
    )
