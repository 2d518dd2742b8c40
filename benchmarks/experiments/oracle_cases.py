"""Seeded games and class risks, and the gaps between our solvers and the LP on them."""

import math
from collections.abc import Callable, Iterator
from itertools import cycle

import cvxpy as cp
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from baselines.label_cvar import robust_risk
from lam.arrays import Array, as_tensor
from lam.costs import abstention_costs
from lam.game.oracle import solve_lp
from lam.game.solution import Solution, solve_game

TOLERANCE = 1e-7

SMALL, LARGE, PER_CLASS = KINDS = ("alpha <= 1/2", "alpha > 1/2", "one alpha per class")
# Their number is not a multiple of 3, so each meets all three kinds of α in turn.
CLASSES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 20, 40, 127, 200, 1258)
# The ends of the range, and the points where the number of classes in play changes.
SMALL_ALPHAS = (1e-9, 1e-4, 0.05, 0.25, 0.5 - 1e-8, 0.5)
LARGE_ALPHAS = (0.5 + 1e-8, 2 / 3, 0.7, 0.75, 0.8, 0.9, 0.99, 1 - 1e-4, 1 - 1e-9)
SCALES = (0.0, 1e-9, 1e-4, 0.03, 0.1, 0.3, 0.3, 1.0, 1.0, 3.0, 1e3, 1e6)

Alpha = float | Tensor


def game_gap(
    scores: Array, alpha: Array, solver: Callable[[Tensor, Array], Solution] = solve_game
) -> float:
    """The worst gap between `solver` and the LP on `scores` (rows, k), in float64.

    Optima need not be unique, so strategies are not compared. Instead each must lie on its
    simplex and certify the LP's value: f·h + min(C h) = V = max(gᵀC + f). Gaps in value are
    divided by the larger of 1 and the row's largest finite |score|. A NaN is an infinite gap.
    """
    f = as_tensor(scores, "scores").detach().double().cpu()
    costs = abstention_costs(alpha, f.shape[-1]).cpu()
    value, h, g = solver(f, alpha)
    secured = torch.where(h == 0, 0, f * h).sum(-1) + (h @ costs.T).amin(-1)
    conceded = (g @ costs + f).amax(-1)
    scale = f.nan_to_num(neginf=0).abs().amax(-1).clamp(min=1)
    gaps = [(torch.stack([value, secured, conceded]) - solve_lp(f, costs).value).abs() / scale]
    for strategy in (h, g):
        gaps += [-strategy, (strategy.sum(-1) - 1).abs()]
    return _worst(torch.cat([gap.flatten() for gap in gaps]))


def seeded_games(count: int, seed: int = 0) -> Iterator[tuple[Tensor, Alpha]]:
    """Batches of scores (rows, k) with their α, `count` rows in all.

    Batches take turns at α ≤ ½, α > ½ and one α per class. Rows differ in scale and offset, and
    some have ties or masked classes.
    """
    rng = np.random.default_rng(seed)
    for classes, kind in zip(cycle(CLASSES), cycle(KINDS)):
        if count <= 0:
            return
        # A few batches are large, because those find their top scores by another route.
        rows = min(count, 2 if classes > 200 else 600 if rng.random() < 0.05 else 24)
        count -= rows
        yield torch.from_numpy(_draw_scores(rng, rows, classes)), _draw_alpha(rng, kind, classes)


def robust_risk_lp(risks: Array, shares: Array, alpha: Array) -> Tensor:
    """max Σ w_i R_i over 0 ≤ w_i ≤ p_i/α_i with Σ w_i = 1, for each row of `risks` (..., k)."""
    r, p, a = (as_tensor(x, "input").double().numpy(force=True) for x in (risks, shares, alpha))
    rows = r.reshape(-1, len(p))
    w = cp.Variable(rows.shape, nonneg=True)
    problem = cp.Problem(
        cp.Maximize(cp.sum(cp.multiply(rows, w))),
        [w <= np.tile(p / a, (len(rows), 1)), cp.sum(w, axis=1) == 1],
    )
    problem.solve(
        solver=cp.HIGHS, primal_feasibility_tolerance=1e-10, dual_feasibility_tolerance=1e-10
    )
    if w.value is None:
        raise ValueError(f"the robust risk has no solution: the LP is {problem.status}")
    return torch.tensor((rows * w.value).sum(1).reshape(r.shape[:-1]))


def risk_gap(risks: Tensor, shares: Tensor, alpha: Alpha) -> float:
    """The worst gap between `robust_risk` and the LP, scaled as in `game_gap`."""
    gap = robust_risk(risks, shares, alpha) - robust_risk_lp(risks, shares, alpha)
    return _worst(gap.abs() / risks.abs().amax(-1).clamp(min=1))


def seeded_risks(count: int, seed: int = 0) -> Iterator[tuple[Tensor, Tensor, Alpha]]:
    """Batches of risks (rows, k) with their class shares and α, `count` rows in all."""
    rng = np.random.default_rng(seed)
    for scores, alpha in seeded_games(count, seed):
        shares = rng.dirichlet(np.full(scores.shape[-1], rng.choice([0.3, 1.0, 100.0])))
        yield scores.nan_to_num(neginf=0).abs(), torch.from_numpy(shares), alpha


def _worst(gaps: Tensor) -> float:
    return math.inf if gaps.isnan().any() else float(gaps.max())


def _draw_scores(rng: np.random.Generator, rows: int, classes: int) -> NDArray:
    def some_rows(share: float) -> NDArray:
        return rng.random((rows, 1)) < share

    scores = rng.standard_normal((rows, classes)) * rng.choice(SCALES, (rows, 1))
    # On a grid, scores tie, and gaps land exactly on the points where the solution changes.
    grid = rng.choice([2, 3, 4, 10], (rows, 1))
    scores = np.where(some_rows(0.3), np.round(scores * grid) / grid, scores)
    scores += some_rows(0.1) * rng.choice([-1e6, -1e3, 1e3, 1e6], (rows, 1))
    masked = some_rows(0.1) & (rng.random(scores.shape) < 0.5)
    masked[range(rows), rng.integers(classes, size=rows)] = False
    return np.where(masked, -np.inf, scores)


def _draw_alpha(rng: np.random.Generator, kind: str, classes: int) -> Alpha:
    """Half of the draws are uniform, and half come from the special values."""
    uniform = rng.random() < 0.5
    if kind == SMALL:
        return float(rng.uniform(0.01, 0.5) if uniform else rng.choice(SMALL_ALPHAS))
    if kind == LARGE:
        return float(rng.uniform(0.5, 0.99) if uniform else rng.choice(LARGE_ALPHAS))
    few = rng.choice(SMALL_ALPHAS + LARGE_ALPHAS, rng.choice([1, 2, 10]))
    return torch.tensor(rng.uniform(0.01, 0.99, classes) if uniform else rng.choice(few, classes))
