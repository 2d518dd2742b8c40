"""Per-class offsets on a trained model's scores, fitted to lower the worst class's error."""

import torch
from torch import Tensor

from lam import Calibrated, ClassWeighting, usable

_ROUNDS = 200
# An offset is pulled to 0 by this over its class's rows, so that a few rows cannot move it far.
_PRIOR_ROWS = 2


class BiasTuning(Calibrated, ClassWeighting):
    name = "bias-tuning"
    label = "Bias tuning"
    summary = "Shifts a trained model's class scores to lower the worst class's error."

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        """Raise the classes that err more than the rest, in shrinking steps. Keep the best."""
        super().fit(scores, leaves)
        leaves = leaves.to(scores[0].device)
        rows = leaves.bincount(minlength=self.taxonomy.n_leaves)
        seen, pull = rows > 0, _PRIOR_ROWS / (rows + 2 * _PRIOR_ROWS)
        self.offsets = torch.zeros(self.taxonomy.n_leaves, device=leaves.device)
        rounds = []
        for done in range(_ROUNDS):
            risks = self.class_risks(self.predict(scores), leaves)
            rounds.append((float(risks.max()), self.offsets))
            excess = torch.where(seen, risks - risks[seen].mean(), 0).float()
            self.offsets = self.offsets + 2 * (1 - done / _ROUNDS) * (excess - pull * self.offsets)
        self.offsets = min(rounds, key=lambda each: each[0])[1]

    def predict(self, scores: list[Tensor]) -> Tensor:
        logits = usable(self.logits(scores))[:, : self.taxonomy.n_leaves]
        return (logits + self.temperature * self.offsets.to(logits.device)).max(1).indices
