"""Rules with a knob: as one threshold rises, each row moves to more cautious nodes."""

from copy import copy

from torch import Tensor

from lam.methods.curves import Steps, best_threshold
from lam.methods.guarantee import conformal_threshold
from lam.methods.method import Calibrated, Candidates


class Hedging(Calibrated):
    """A base for rules with a knob. A subclass gives `steps`, and so has its threshold, an accuracy
    guarantee and its whole curve.

    Attributes:
        accuracy: If set before `fit`, the threshold guarantees it. Otherwise it costs the least.
        groups: If set before `fit`, the group (rows,) of each validation row, as integers. The
            guarantee then holds for a new group's rows, on average.
    """

    threshold: float
    accuracy: float | None = None
    groups: Tensor | None = None

    def steps(self, scores: list[Tensor]) -> Steps:
        """Each row's node at every threshold. The last is one that is always right."""
        raise NotImplementedError(f"{type(self).__name__} must define steps(scores)")

    def choose(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """Choose as if there were no guarantee, which would favour a luckily low threshold."""
        free = copy(self)
        free.accuracy = None
        return super(Hedging, free).choose(candidates, leaves)

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        super().fit(scores, leaves)
        self.threshold = self.tune(scores, leaves)

    def tune(self, scores: list[Tensor], leaves: Tensor) -> float:
        """The threshold for these validation rows."""
        nodes, breaks = self.steps(scores)
        truth = leaves.to(nodes.device)[:, None]
        if self.accuracy is not None:
            right = self.taxonomy.is_right(nodes, truth)
            return conformal_threshold(breaks, right, self.accuracy, self.groups)
        costs = self.costs(nodes, truth)
        if self.row_weights is not None:
            costs = (
                costs * (self.row_weights / self.row_weights.sum()).to(costs)[:, None] * len(costs)
            )
        return best_threshold(breaks, costs)

    def predict(self, scores: list[Tensor]) -> Tensor:
        return self.steps(scores).at(self.threshold)
