"""Metrics of true and predicted paths, which `sklearn.metrics.make_scorer` takes.

Both are labels in any form that the estimators read, and a predicted path may be empty: the root.
A prediction is right if the true path starts with it.

`cost` and `coverage` also depend on the tree, and take a `taxonomy`: a `Taxonomy`, or labels among
which all its leaves occur. `cost` asks for it where the rows leave its value open.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_consistent_length

from lam.costs import cost_of
from lam.estimators.base import check_number
from lam.estimators.labels import Labels, check_columns, read_labels, shared_lengths
from lam.taxonomy import Path, Taxonomy

_ADVICE = "pass taxonomy=model.taxonomy_, or taxonomy=y with the labels of all rows"


def cost(
    y_true: Any,
    y_pred: Any,
    alpha: float = 0.1,
    *,
    taxonomy: Any = None,
    sample_weight: Any = None,
) -> float:
    """The mean of α·layer + [wrong], where every leaf is in layer 0. Lower is better."""
    check_number(alpha, "alpha", 1)
    pairs = _Pairs.read(y_true, y_pred)
    if taxonomy is None:
        layers = pairs.layers(is_padded=getattr(y_pred, "ndim", 1) == 2)
    else:
        tree, nodes = pairs.locate(taxonomy)
        layers = tree.layer.numpy()[nodes]
    return _mean(cost_of(alpha, layers, ~pairs.right()), sample_weight)


def accuracy(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of predictions that are right. The root always is."""
    return _mean(_Pairs.read(y_true, y_pred).right(), sample_weight)


def coverage(y_true: Any, y_pred: Any, *, taxonomy: Any = None, sample_weight: Any = None) -> float:
    """The mean of 1 − log(leaves under the prediction) / log(all leaves), right or wrong.

    It is 1 for a leaf and 0 for the root (Goren et al. 2024). The classes counted are those of
    `taxonomy` or else, as in scikit-learn's averages over classes, those that occur in these rows.
    """
    pairs = _Pairs.read(y_true, y_pred)
    tree, nodes = pairs.locate(taxonomy)
    return _mean(tree.coverage.numpy()[nodes] * (nodes != tree.root), sample_weight)


def hierarchical_f1(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """F1 of the nodes on the true and the predicted path but the root, summed over the rows."""
    true, predicted, shared = _Pairs.read(y_true, y_pred)
    lengths = _lengths(true) + _lengths(predicted)
    return 2 * _mean(shared, sample_weight) / _mean(lengths, sample_weight)


class _Pairs(NamedTuple):
    """Each row's two paths, and the number of names from the top that they share."""

    true: Labels
    predicted: Labels
    shared: np.ndarray

    @classmethod
    def read(cls, y_true: Any, y_pred: Any) -> "_Pairs":
        true, predicted = read_labels(y_true), read_labels(y_pred, allow_root=True)
        check_consistent_length(true.codes, predicted.codes)
        check_columns(true, predicted.headings, predicted.names.shape[1])
        return cls(true, predicted, shared_lengths(true, predicted.paths, predicted.codes))

    def right(self) -> np.ndarray:
        return self.shared == _lengths(self.predicted)

    def columns(self) -> int:
        return max(self.true.names.shape[1], self.predicted.names.shape[1])

    def inner(self) -> set[Path]:
        """The paths that the rows show to have children."""
        paths = (*self.true.paths, *self.predicted.paths)
        return {path[:length] for path in paths for length in range(len(path))}

    def layers(self, is_padded: bool) -> np.ndarray:
        """Each prediction's layer, from the paths alone. Padded ones are as wide as their tree."""
        depth = self.predicted.names.shape[1] if is_padded else self.columns()
        paths, labels = self.predicted.paths, set(self.true.paths)
        inner = self.inner()
        layers = [depth - len(path) if path in inner else 0 for path in paths]
        known = inner | labels
        if unknown := [path for path in paths if len(path) < depth and path not in known]:
            raise ValueError(f"these rows do not show whether {unknown[0]} is a leaf; {_ADVICE}")
        return np.array(layers)[self.predicted.codes]

    def locate(self, tree: Any) -> tuple[Taxonomy, np.ndarray]:
        """The tree, and each prediction's lowest node in it."""
        if tree is None:
            tree = Taxonomy.from_paths({*self.true.paths, *self.predicted.paths} - self.inner())
        elif not isinstance(tree, Taxonomy):
            tree = Taxonomy.from_paths(read_labels(tree).paths)
        nodes = {path: node for node, path in reversed(list(enumerate(tree.paths)))}
        if unknown := [path for path in self.predicted.paths if path not in nodes]:
            raise ValueError(f"the predicted path {unknown[0]} is not in the taxonomy")
        return tree, np.array([nodes[path] for path in self.predicted.paths])[self.predicted.codes]


def _lengths(labels: Labels) -> np.ndarray:
    return np.array(list(map(len, labels.paths)))[labels.codes]


def _mean(values: np.ndarray, weights: Any) -> float:
    check_consistent_length(values, weights)
    return float(np.average(values, weights=weights))
