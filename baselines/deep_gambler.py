"""Deep Gambler: an extra output on which the model may place its bet instead of on a class.

Liu, Wang, Liang, Salakhutdinov, Morency and Ueda, "Deep Gamblers: Learning to Abstain with
Portfolio Theory", NeurIPS 2019.
"""

from typing import Any

import torch
from torch import Tensor

from lam import Cascade, Decide, Grid, Objective, Setting, abstaining_cost, best_threshold


class Gamble(Objective):
    """−log(s_y + s_abstain / o) for softmax outputs s, with the reward o = 1 / (1 − α).

    Beside a trained head a new output holds almost no probability, so gets almost no gradient.
    It therefore starts as the largest output on the share `reserve` of rows that are least sure.
    """

    grid: Grid = {"shrink": (1.0,), "reserve": (0.02, 0.15, 0.4, 0.75)}
    extra_outputs = 1
    layerwise = True
    uses_alpha = True

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        log_bets = scores.mT.log_softmax(1)
        # One gather for both bets, so that the backward pass fills one dense gradient, not two.
        outputs = torch.stack([target, torch.full_like(target, len(self.shares))])
        on_truth, reserved = log_bets.gather(1, outputs.expand(len(scores), -1, -1)).unbind(1)
        return -torch.logaddexp(on_truth, reserved + torch.log1p(-self.setting("alpha")))

    def extra_offsets(self, scores: Tensor) -> Tensor:
        return (scores.amax(1) - scores.mean(1)).quantile(self.setting("reserve")[:, 0])

    def criterion(self, scores: Tensor, target: Tensor, setting: Setting) -> float:
        decisions = _threshold_rule(scores, target, setting["alpha"])(scores)
        return abstaining_cost(decisions, target, len(self.shares), setting["alpha"])


def _threshold_rule(scores: Tensor, target: Tensor, alpha: float) -> Decide:
    """Abstain where s_abstain is above the threshold with the least cost on these rows."""

    def bets(scores: Tensor) -> tuple[Tensor, Tensor]:
        return scores[:, :-1].max(1).indices, scores.T.softmax(0, dtype=torch.float64)[-1]

    top, reserved = bets(scores)
    wrong = (top != target).double()
    costs = torch.stack([torch.full_like(wrong, alpha), wrong], 1)
    threshold = best_threshold(reserved[:, None], costs)

    def rule(scores: Tensor) -> Tensor:
        top, reserved = bets(scores)
        return top.where(reserved <= threshold, scores.shape[1] - 1)

    return rule


class DeepGambler(Cascade):
    """Abstains when s_abstain is the largest output. That acts like a cost of about α / 2."""

    name = "deep-gambler"
    label = "Deep Gambler (largest output)"
    summary = "Each layer learns an abstain output, and passes a row up if that is the largest."
    objective = Gamble

    def rule(self, scores: Tensor, target: Tensor, alpha: Any) -> Decide:
        return lambda scores: scores.max(1).indices


class TunedDeepGambler(DeepGambler):
    """The authors' own rule: a threshold on s_abstain, here chosen on validation data."""

    name = "deep-gambler-tuned"
    label = "Deep Gambler (threshold)"
    summary = "Each layer learns an abstain output, and passes a row up if that is high enough."

    def rule(self, scores: Tensor, target: Tensor, alpha: Any) -> Decide:
        return _threshold_rule(scores, target, alpha)
