"""The adversarial game for any cost matrix, as a linear program (Asif et al. 2015).

It checks the closed forms, so it shares no solver code with them.
"""

import cvxpy as cp
import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from lam.arrays import Array, as_scores, as_tensor, finite_top
from lam.game.solution import Solution

# Rows share one LP until it has about this many variables. That is 3 to 100 times faster per row
# than an LP each, and larger blocks gain little.
BLOCK_VARIABLES = 16_000


def solve_lp(scores: Array, costs: Array) -> Solution:
    """Solve the game for each row f of `scores` (..., k) under `costs` C (actions, k).

        maximise f·h + v   subject to   v ≤ (C h)_a for each action a,   h on the simplex

    The duals of the first constraints are g*. A class whose score is −inf gets no weight. The LP
    is solved in float64 on the CPU, and the solution has the scores' device and precision.
    """
    scores = as_scores(scores).detach()
    finite_top(scores)
    matrix = as_tensor(costs, "costs").double().numpy(force=True)
    *batch, classes = scores.shape
    if matrix.ndim != 2 or matrix.shape[1] != classes or not len(matrix):
        raise ValueError(f"costs must be (actions, {classes} classes), got {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("costs must be finite")

    rows = scores.double().reshape(-1, classes).numpy(force=True)
    value, adversary = np.empty(len(rows)), np.empty(rows.shape)
    predictor = np.empty((len(rows), len(matrix)))
    step = max(1, BLOCK_VARIABLES // sum(matrix.shape))
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        value[block], adversary[block], predictor[block] = _solve_block(rows[block], matrix)
    parts = (value, adversary, predictor)
    return Solution(*(torch.tensor(x).to(scores).reshape((*batch, *x.shape[1:])) for x in parts))


def _solve_block(scores: NDArray, costs: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The rows' games are independent, so maximising their sum solves them all."""
    top = scores.max(1, keepdims=True)
    # A class further below the top than the range of the costs gets no weight, so raising it to
    # just beyond that changes no solution, and spares the solver huge and infinite numbers.
    f = np.maximum(scores - top, -np.ptp(costs) - 1)
    h, v = cp.Variable(f.shape, nonneg=True), cp.Variable((len(f), 1))
    # h sums to 1, so each action's usual cost can move to a constant. What is left is sparse for
    # most costs, which makes 127 classes ten times faster to solve.
    usual = np.median(costs, axis=1, keepdims=True)
    actions = v <= h @ sparse.csr_array(costs - usual).T + usual.T
    objective = cp.Maximize(cp.sum(cp.multiply(f, h)) + cp.sum(v))
    problem = cp.Problem(objective, [actions, cp.sum(h, axis=1) == 1])
    problem.solve(
        solver=cp.HIGHS,
        canon_backend=cp.SCIPY_CANON_BACKEND,
        presolve="off",
        primal_feasibility_tolerance=1e-10,
        dual_feasibility_tolerance=1e-10,
    )
    if h.value is None or v.value is None or problem.status != cp.OPTIMAL:
        raise RuntimeError(f"HiGHS did not solve the game: its status is {problem.status}")
    return (f * h.value).sum(1) + (v.value + top)[:, 0], np.asarray(h.value), actions.dual_value
