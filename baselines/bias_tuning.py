"""Per-class offsets on a trained model's scores, fitted to lower the worst class's error."""

import torch
from torch import Tensor

from lam import Calibrated, ClassWeighting, usable

_ROUNDS = 200
# An offset is pulled to 0 by this over its class's rows, so that a few rows cannot move it far.
_PRIOR_ROWS = 2
# While fitting, an offset is taken to lift no class from below a row's top so many.
_CONTENDERS = 32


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
        top, classes = self._leaf_logits(scores).topk(min(_CONTENDERS, self.taxonomy.n_leaves))
        rounds = []
        for done in range(_ROUNDS):
            shifts = (self.temperature * self.offsets).expand(len(top), -1).gather(1, classes)
            winners = (top + shifts).max(1, keepdim=True).indices
            risks = self.class_risks(classes.gather(1, winners)[:, 0], leaves)
            rounds.append((float(risks.max()), self.offsets))
            excess = torch.where(seen, risks - risks[seen].mean(), 0).float()
            self.offsets = self.offsets + 2 * (1 - done / _ROUNDS) * (excess - pull * self.offsets)
        self.offsets = min(rounds, key=lambda each: each[0])[1]

    def predict(self, scores: list[Tensor]) -> Tensor:
        logits = self._leaf_logits(scores)
        return (logits + self.temperature * self.offsets.to(logits.device)).max(1).indices

    def _leaf_logits(self, scores: list[Tensor]) -> Tensor:
        return usable(self.logits(scores))[:, : self.taxonomy.n_leaves]
