import numpy as np
import pytest
import torch
from torch.testing import assert_close

from lam.costs import abstention_costs
from lam.game import oracle
from lam.game.oracle import solve_lp


def test_a_game_worked_by_hand():
    # f·h + min(h₂, h₁, 0.1·h₁ + 0.5·h₂) is highest where abstaining costs as much as predicting
    # the first class: h = (5/6, 1/6).
    value, adversary, predictor = solve_lp([0.5, 0], [[0, 1], [1, 0], [0.1, 0.5]])
    assert value.item() == pytest.approx(7 / 12)
    assert adversary.tolist() == pytest.approx([5 / 6, 1 / 6])
    assert predictor.tolist() == pytest.approx([1 / 6, 0, 5 / 6])


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (7, 3), (3, 9)])
def test_both_strategies_certify_the_value_for_any_costs(shape, monkeypatch):
    monkeypatch.setattr(oracle, "BLOCK_VARIABLES", 100)
    rng = np.random.default_rng(0)
    costs = torch.from_numpy(rng.normal(0, 3, shape))
    scores = torch.from_numpy(rng.normal(0, 8, (2, 21, shape[1])))
    value, h, g = solve_lp(scores, costs)
    assert_close((scores * h).sum(-1) + (h @ costs.T).amin(-1), value)
    assert_close((g @ costs + scores).amax(-1), value)
    for strategy in (h, g):
        assert strategy.min() >= -1e-9
        assert_close(strategy.sum(-1), torch.ones_like(value))


def test_masks_float32_and_empty_batches():
    costs = abstention_costs(0.25, 3)
    value, adversary, _ = solve_lp(torch.tensor([[1e3, -torch.inf, 1e3 - 0.5]]), costs)
    assert_close(value, torch.tensor([1000.125]))
    assert_close(adversary, torch.tensor([[0.75, 0, 0.25]]))
    assert [x.shape for x in solve_lp(torch.empty(0, 3), costs)] == [(0,), (0, 3), (0, 4)]


@pytest.mark.parametrize(
    ("scores", "costs", "message"),
    [
        ([[0, np.nan]], [[0, 1]], "holds a NaN"),
        ([[0, 1]], [[0, 1, 1]], r"\(actions, 2 classes\)"),
        ([[0, 1]], [[0, np.inf]], "costs must be finite"),
    ],
)
def test_bad_input_is_refused(scores, costs, message):
    with pytest.raises(ValueError, match=message):
        solve_lp(scores, costs)
