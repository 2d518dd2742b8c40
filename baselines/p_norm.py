"""Climbing on logits that are centred and divided by their p-norm, row by row.

Cattelan and Silva, "How to Fix a Broken Confidence Estimator", UAI 2024.
"""

import torch
from torch import Tensor

from lam import Calibrated, Climb, risk_coverage
from lam.methods.calibration import gap_sizes
from lam.methods.scores import below_top

_POWERS = (2.0, 3.0, 4.0, 6.0, 8.0)


class PNorm(Climb):
    """As in the source, p has the least area under the validation curve."""

    name = "p-norm"
    label = "p-norm"
    summary = "Climbing, after each row's logits are centred and divided by their p-norm."

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        # A logit this far below its row's top, such as −10,000, masks its class.
        self.mask_depth = 100 * gap_sizes(super().logits(scores), leaves)[1]
        tried = []
        for self.p in _POWERS:
            Calibrated.fit(self, scores, leaves)  # The temperature alone.
            area = float(risk_coverage(self.taxonomy, self.steps(scores), leaves).haurc[0])
            tried.append((area, self.p, self.temperature))
        _, self.p, self.temperature = min(tried)
        self.threshold = self.tune(scores, leaves)

    def logits(self, scores: list[Tensor]) -> Tensor:
        return self.in_blocks(self._normalised, [super().logits(scores)])[0]

    def _normalised(self, logits: list[Tensor]) -> list[Tensor]:
        """Masked classes count in neither the mean nor the norm."""
        gaps = below_top(logits[0])
        masked = gaps < -self.mask_depth
        gaps -= gaps.masked_fill_(masked, 0).sum(1, keepdim=True) / (~masked).sum(1, keepdim=True)
        # The largest becomes 1 first, so that no power overflows.
        gaps /= gaps.masked_fill_(masked, 0).abs().amax(1, keepdim=True).clamp(min=1e-30)
        norm = gaps.abs().pow(self.p).sum(1, keepdim=True).pow(1 / self.p).clamp(min=1)
        return [gaps.div_(norm).masked_fill_(masked, -torch.inf)]
