"""LP-based DRL: LAM's game, solved for every row by a linear program instead of in closed form.

Asif, Xing, Behpour and Ziebart, "Adversarial Cost-Sensitive Classification", UAI 2015.
"""

from typing import Any

import torch
from torch import Tensor

from lam import LAM, Abstention
from lam.costs import abstention_costs
from lam.game.loss import value_loss


def _solve(scores: Tensor, alpha: Any) -> tuple[Tensor, ...]:
    from lam.game.oracle import solve_lp  # Here, since cvxpy takes a second to load.

    solution = solve_lp(scores.detach().cpu(), abstention_costs(alpha, scores.shape[1]))
    return tuple(part.to(scores) for part in solution)


class LinearProgram(Abstention):
    """LAM's loss and subgradient from cvxpy. That is slow, so a model sees 2,048 rows in all."""

    max_rows = 2048

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        models = zip(scores, self.settings, strict=True)
        return torch.stack(
            [
                value_loss(each, target, *_solve(each, setting["alpha"])[:2])
                for each, setting in models
            ]
        )


class LPDRL(LAM):
    """Trains through the LP. It decides in closed form, which the oracle check shows is optimal."""

    name = "lp-drl"
    label = "LP-based DRL"
    summary = "LAM, with the game solved by a linear program and not in closed form."
    objective = LinearProgram
