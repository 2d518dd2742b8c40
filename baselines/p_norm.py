"""Climbing on logits that are centred and divided by their p-norm, row by row.

Cattelan and Silva, "How to Fix a Broken Confidence Estimator", UAI 2024.
"""

from torch import Tensor

from lam import Climb, risk_coverage
from lam.methods.normalising import mask_depth, normalised

_POWERS = (2.0, 3.0, 4.0, 6.0, 8.0)


class PNorm(Climb):
    """As in the source, p has the least area under the validation curve."""

    name = "p-norm"
    label = "p-norm"
    summary = "Climbing, after each row's logits are centred and divided by their p-norm."

    def logits(self, scores: list[Tensor]) -> Tensor:
        return normalised(super().logits(scores), self.p, self.mask_depth)

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        self.mask_depth = mask_depth(super().logits(scores), leaves)
        tried = []
        for self.p in _POWERS:
            super().fit(scores, leaves)
            area = float(risk_coverage(self.taxonomy, self.steps(scores), leaves).haurc[0])
            tried.append((area, self.p, self.temperature, self.threshold))
        _, self.p, self.temperature, self.threshold = min(tried)
