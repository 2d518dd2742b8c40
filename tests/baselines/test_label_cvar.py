import numpy as np
import pytest
import torch
from scipy.optimize import linprog
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from baselines.label_cvar import BalancedCrossEntropy, HeterogeneousCVaR, LabelCVaR, robust_risk

TARGET = torch.tensor([0] * 6 + [1] * 3 + [2])
SHARES = torch.tensor([0.6, 0.3, 0.1])
SCORES = torch.randn(10, 3, generator=torch.Generator().manual_seed(0))
RISKS = torch.stack([*map(cross_entropy, SCORES.split([6, 3, 1]), TARGET.split([6, 3, 1]))])


def test_the_risk_and_its_gradient_by_hand():
    risks = torch.tensor([0.5, 0.9, 0.1], requires_grad=True)
    risk = robust_risk(risks, [1 / 3] * 3, 0.5)
    risk.backward()
    assert risk.item() == pytest.approx(2 / 3 * 0.9 + 1 / 3 * 0.5)
    assert_close(risks.grad, torch.tensor([1 / 3, 2 / 3, 0]))


@pytest.mark.parametrize("seed", range(10))
def test_it_is_the_value_of_the_linear_program_and_of_its_dual(seed):
    random = np.random.default_rng(seed)
    risks, shares = random.integers(5, size=6) / 4, random.dirichlet(np.ones(6))
    caps = shares / (alpha := random.uniform(0.05, 1, 6))
    primal = linprog(-risks, A_eq=np.ones((1, 6)), b_eq=[1], bounds=[(0, cap) for cap in caps])
    dual = min(level + caps @ (risks - level).clip(min=0) for level in risks)
    assert [-primal.fun, dual] == pytest.approx([float(robust_risk(risks, shares, alpha))] * 2)


def test_its_ends_are_the_mean_and_the_worst_class_that_is_present():
    assert_close(robust_risk(RISKS, SHARES, 1), RISKS @ SHARES)
    assert robust_risk([0.2, 0.4, 0.9], [0.5, 0.5, 0], 0.01) == 0.4


@pytest.mark.parametrize(
    ("shares", "alpha", "message"),
    [
        ([0.5, 0.5], 2, "sum to 0.5, less than 1"),
        ([0.5, 0.5], 0, "alpha must be positive"),
        ([1.5, -0.5], 0.5, "no share may be negative"),
        ([50, 30], 0.5, "must sum to 1, not 80"),
        ([1.0], 0.5, "one share per class"),
        ([0.5, 0.5], [0.1] * 3, "one alpha or one per class"),
    ],
)
def test_bad_input_is_named(shares, alpha, message):
    with pytest.raises(ValueError, match=message):
        robust_risk([0.1, 0.2], shares, alpha)


def test_the_objectives_are_their_formulas_of_the_class_risks():
    def loss(kind, **setting):
        return kind([setting], SHARES)(SCORES[None], TARGET).mean()

    assert_close(loss(BalancedCrossEntropy), RISKS.mean())
    assert_close(loss(LabelCVaR, level=0.8), robust_risk(RISKS, SHARES, 0.8))
    levels = 2 * SHARES**1.2 / (SHARES**1.2).sum()
    assert_close(loss(HeterogeneousCVaR, kappa=1.2, c=2), robust_risk(RISKS, SHARES, levels))
