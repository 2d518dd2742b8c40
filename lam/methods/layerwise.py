"""LAM itself: the abstention game's loss on every layer, and its decisions in a cascade."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from lam.game.loss import abstention_loss, stacked_abstention_loss
from lam.game.solution import decide
from lam.methods.cascade import Cascade, Decide, abstaining_cost
from lam.methods.objective import Grid, Objective, Setting


class Abstention(Objective):
    """V(f) − f_y, with V the game's value. The loss has a margin of 1, so a cross-entropy head
    must be shrunk before it serves as a start."""

    grid: Grid = {"shrink": (0.1, 0.2, 0.4, 0.8)}
    layerwise = True
    uses_alpha = True

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        alphas = tuple(setting["alpha"] for setting in self.settings)
        if all(isinstance(alpha, float) for alpha in alphas):
            return stacked_abstention_loss(scores, target, alphas)
        per_class = zip(scores, alphas, strict=True)
        return torch.stack([abstention_loss(each, target, alpha) for each, alpha in per_class])

    def criterion(self, scores: Tensor, target: Tensor, setting: Setting) -> float:
        alpha = setting["alpha"]
        return abstaining_cost(decide(scores, alpha), target, len(self.shares), alpha)


class LAM(Cascade):
    """Layer-wise Abstaining loss Minimisation, as in the paper."""

    name = "lam"
    label = "LAM"
    summary = "Each layer is trained on the abstention game's loss, and passes unsure rows up."
    objective: type[Objective] = Abstention

    def rule(self, scores: Tensor, target: Tensor, alpha: Any) -> Decide:
        return partial(decide, alpha=alpha)
