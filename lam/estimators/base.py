"""What the estimators share: labels in, paths out, and the cost as their score."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state

from lam.costs import cost_of
from lam.estimators.labels import check_columns, check_order, read_labels, shared_lengths
from lam.taxonomy import Taxonomy


class PathClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose answer is a node of the labels' tree. A subclass gives `predict_nodes`.

    Attributes:
        taxonomy_: The tree of the labels seen in `fit`.
        classes_: Its leaves, shaped as `predict` returns them: all numbers, or else all text.
        method_: The fitted rule.
    """

    # Under scikit-learn's metadata routing, the groups that a splitter gets reach `fit` too.
    __metadata_request__fit: ClassVar = {"groups": True}

    alpha: float
    random_state: int | np.random.RandomState | None

    def predict_nodes(self, X: Any) -> np.ndarray:
        """Each row's node of `taxonomy_`. Unlike a path, it tells a dummy node from its leaf."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """Each row's path, with a column for each level of the tree and "" below where it ends.

        The dtype is `object`, unless the labels are numbers and no path ends early.
        """
        nodes = self.predict_nodes(X)
        paths = self.names_[nodes]
        return paths.astype(self.classes_.dtype) if self._is_whole[nodes].all() else paths

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The negative mean of the cost α·layer + [wrong].

        A prediction is right if the label starts with it, even a label that `fit` never saw.
        """
        nodes, labels, paths = self.predict_nodes(X), read_labels(y), self.taxonomy_.paths
        check_consistent_length(nodes, labels.codes, sample_weight)
        check_columns(labels, self._headings, self.classes_[:1].size)
        known = set(paths)
        is_new = np.array([path not in known for path in labels.paths])[labels.codes]
        if is_new.sum() > max(10, len(is_new) / 2):
            advice = "if the rows are sorted by label, shuffle the folds"
            warnings.warn(f"most of these rows' labels are new since fit; {advice}", stacklevel=2)
        wrong = shared_lengths(labels, paths, nodes) < self.taxonomy_.lengths.numpy()[nodes]
        costs = cost_of(self._alpha, self.taxonomy_.layer.numpy()[nodes], wrong)
        return -float(np.average(costs, weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _learn_labels(self, y: Any) -> np.ndarray:
        """Build the tree from `y`, and return each row's leaf."""
        # If this fit fails, an earlier one's rule must not answer for the new tree.
        self.__dict__.pop("method_", None)
        check_number(self.alpha, "alpha", 1)
        labels = read_labels(y)
        if fractions := [
            name for name in labels.names.flat if isinstance(name, float | np.floating)
        ]:
            raise ValueError(
                f"Unknown label type: y looks continuous, since it holds {fractions[0]}; "
                "if these are names, pass them as text"
            )
        check_order(labels)
        self.taxonomy_ = tree = Taxonomy.from_paths(labels.paths)
        self._alpha, self._headings = float(self.alpha), labels.headings

        # Each node's path in the leaves' own names, which need not be text. A column that is
        # always empty is left out, since `lam.metrics` reads the depth from a prediction's width.
        names = np.full((tree.n_nodes, tree.depth), "", dtype=object)
        for layer, nodes in enumerate(tree.ancestors.numpy()):
            names[nodes, : tree.depth - layer] = labels.names[:, : tree.depth - layer]
        self._is_whole = names[:, -1] != ""
        self.names_ = names[:, 0] if labels.is_flat else names
        leaves = self.names_[: tree.n_leaves]
        # scikit-learn's scorers sort `classes_`, so numbers must not stand beside text or padding.
        if all(isinstance(name, Real) for name in leaves.flat):
            self.classes_ = np.array(leaves.tolist())
        else:
            self.classes_ = leaves.astype(str).astype(object)
        return labels.codes

    def _generator(self) -> np.random.RandomState:
        """Unlike scikit-learn's own estimators, None does not mean NumPy's global generator."""
        seed = self.random_state
        return np.random.RandomState() if seed is None else check_random_state(seed)


def check_number(value: Any, name: str, limit: float) -> None:
    """Refuse anything but one number above 0 and below `limit`."""
    if not isinstance(value, Real) or not 0 < float(value) < limit:
        raise ValueError(f"{name} must be one number in (0, {limit}), got {value!r}")


@contextmanager
def plain_torch() -> Iterator[None]:
    """Set aside this thread's autocast, inference mode and default device."""
    # A device context slows every call, so it is entered only to undo the caller's.
    on_cpu = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    with on_cpu, torch.inference_mode(False), torch.autocast("cpu", enabled=False):
        yield
