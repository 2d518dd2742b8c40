"""LAM as a scikit-learn estimator, for a table of numeric features."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils import check_consistent_length, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from lam.estimators.base import PathClassifier, check_number, plain_torch
from lam.estimators.holding_out import hold_out, read_groups
from lam.estimators.scaling import Scaling
from lam.methods.layerwise import LAM
from lam.training.in_memory import Fitting, Rows
from lam.training.network import infer
from lam.training.schedule import Stage
from lam.training.threads import limit_threads

# Fewer held-out rows can hardly rank settings, and more would only cost memory.
_MIN_HELD_OUT, _MAX_HELD_OUT = 20, 20_000
# A step's time follows models × classes, so with more classes than these, fewer values of each
# setting are tried: two, and then one.
_MANY_CLASSES, _VERY_MANY_CLASSES = 200, 600
_BATCH = 256
_SCORES_AT_ONCE = 2**22


class LAMClassifier(PathClassifier):
    """Predicts a path down a taxonomy, and stops where going on is not worth the risk.

    The features are standardised. Each layer gets a perceptron, trained as in the paper's
    Algorithm 2, and its settings are chosen on held-out rows.

    Args:
        alpha: The cost of each layer given up, in (0, 1). A wrong answer costs 1 more.
        hidden: The widths of the hidden layers. With none the model is linear.
        effort: A factor on the number of training steps.
        validation_fraction: The share of rows to hold out, but at most 20,000 rows, and at least 20
            or a third. Each class keeps a row to train on. If that leaves none, nothing is tuned.
        n_threads: Torch's threads during a call. The steps are so small that several threads
            gain little, and on a busy machine they spend their time waiting for each other.
        random_state: The seed. No global generator is used, even for None.

    Attributes:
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

    @plain_torch()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to features (rows, columns) and labels. Rows of one of the `groups` are held out
        together.

        `y` is (rows, depth) from coarse to fine, or a path for each row, or (rows,) for a flat
        task. A path that ends early may be padded with "", None or NaN.
        """
        self._check_parameters()
        X, leaves = validate_data(self, X, dtype=(np.float64, np.float32)), self._learn_labels(y)
        check_consistent_length(X, leaves)
        random, classes = self._generator(), self.taxonomy_.n_leaves
        share = max(self.validation_fraction, min(_MIN_HELD_OUT / len(X), 1 / 3))
        held = hold_out(
            leaves, read_groups(groups, leaves), min(share, _MAX_HELD_OUT / len(X)), random
        )
        points = None if classes <= _MANY_CLASSES else 2 if classes <= _VERY_MANY_CLASSES else 1
        self.scaling_ = Scaling.fit(X)

        def part(rows: np.ndarray) -> Rows:
            return Rows(torch.from_numpy(self.scaling_(X[rows])), torch.from_numpy(leaves[rows]))

        training = part(~held)
        # With no row to spare, there is one setting, so the training rows choose nothing.
        validation, points = (part(held), points) if held.any() else (training, 1)
        stages, seed = self._stages(len(training.leaves)), int(random.randint(2**31 - 1))
        fitting = Fitting(self.taxonomy_, training, validation, self.hidden, stages, seed, points)
        method = LAM(self.taxonomy_, self._alpha)
        with limit_threads(self.n_threads):
            stacks = fitting.stacks(LAM, self._alpha)
            picks = method.select([stack.candidates for stack in stacks], validation.leaves)
        self.networks_ = [stack.network(pick) for stack, pick in zip(stacks, picks, strict=True)]
        self.method_, self.settings_ = method, method.settings
        return self

    @plain_torch()
    def predict_nodes(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "method_")
        X = validate_data(self, X, dtype=(np.float64, np.float32), reset=False)
        inputs = torch.from_numpy(self.scaling_(X))
        batches = inputs.split(_SCORES_AT_ONCE // self.taxonomy_.n_nodes or 1)
        with limit_threads(self.n_threads):
            scores = ([infer(each, rows, "cpu")[0] for each in self.networks_] for rows in batches)
            return torch.cat([self.method_.predict(each) for each in scores]).numpy()

    def _check_parameters(self) -> None:
        check_number(self.validation_fraction, "validation_fraction", 1)
        check_number(self.effort, "effort", np.inf)
        check_scalar(self.n_threads, "n_threads", Integral, min_val=1)
        if np.ndim(self.hidden) != 1:
            raise ValueError(f"hidden must be a sequence such as (64, 64), got {self.hidden!r}")
        for width in self.hidden:
            check_scalar(width, "each width in hidden", Integral, min_val=1)

    def _stages(self, rows: int) -> dict[str, Stage]:
        def stage(epochs: int, fewest: int, most: int, *rates: float) -> Stage:
            steps = max(1, round(self.effort * np.clip(epochs * (rows // _BATCH), fewest, most)))
            return Stage(1, _BATCH, min_steps=steps, max_steps=steps, rates=rates)

        return {
            "warm_up": stage(20, 400, 4000, 0.01, 0.03, 0.1),
            "new_head": stage(4, 100, 800, 0.003),
            "tune": stage(8, 150, 1500, 0.0003, 0.002, 0.01),
        }
