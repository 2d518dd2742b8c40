import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks.experiments.oracle_cases import TOLERANCE, game_gap, seeded_games
from lam.game import solution as game
from lam.game.solution import decide, solve_game

ALPHAS = [0.2, 0.5, 0.7, 0.9, (0.1, 0.9, 0.5, 0.3, 0.2, 0.8)]
each_alpha = pytest.mark.parametrize("alpha", ALPHAS, ids=str)


def draw(*shape, dtype=torch.float64):
    """Scores on a grid of eighths, so that ties and exact boundaries are common."""
    return torch.randint(-8, 8, shape, generator=torch.Generator().manual_seed(0)).to(dtype) / 8


@pytest.mark.parametrize(
    ("alpha", "value", "adversary", "predictor"),
    [
        (0.2, 1.16, [0.8, 0.2, 0, 0, 0], [0.2, 0, 0, 0, 0, 0.8]),
        (0.7, 1.51, [0.3, 0.3, 0.3, 0.1, 0], [0.4, 0.2, 0.1, 0, 0, 0.3]),
        (0.9, 1.525, [0.25, 0.25, 0.25, 0.25, 0], [0.475, 0.275, 0.175, 0.075, 0, 0]),
        ([0.1, 0.9, 0.5, 0.3, 0.2], 1.4, [0.5, 0.5, 0, 0, 0], [0, 1 / 3, 0, 0, 0, 2 / 3]),
    ],
)
def test_games_worked_by_hand(alpha, value, adversary, predictor):
    solution = solve_game([1, 0.8, 0.7, 0.6, 0], alpha)
    for got, expected in zip(solution, (value, adversary, predictor), strict=True):
        assert got.tolist() == pytest.approx(expected, abs=1e-12)


def test_seeded_games_agree_with_the_lp():
    assert max(game_gap(*case) for case in seeded_games(2_000, seed=1)) <= TOLERANCE


@pytest.mark.parametrize("alpha", [1e-13, 0.2, 0.5, 2 / 3, 0.75, 0.9])
def test_equal_class_alphas_give_the_value_predictor_and_decision_of_one_alpha(alpha):
    scores = draw(500, 12)
    one, each = solve_game(scores, alpha), solve_game(scores, [alpha] * 12)
    assert_close((each.value, each.predictor), (one.value, one.predictor))
    assert torch.equal(decide(scores, [alpha] * 12), decide(scores, alpha))


@each_alpha
def test_a_row_does_not_depend_on_its_batch_or_the_layout(alpha):
    scores = draw(3, 2_000, 6) * torch.tensor([0.25, 1, 4]).view(3, 1, 1)
    together = solve_game(scores, alpha)
    assert_close(solve_game(scores.mT.contiguous().mT, alpha), together)
    for row in np.ndindex(3, 30):
        assert_close(tuple(solve_game(scores[row], alpha)), tuple(x[row] for x in together))


@each_alpha
def test_reordering_the_classes_reorders_the_adversary_even_with_ties(alpha):
    scores = draw(300, 6)
    flipped = solve_game(scores.numpy()[:, ::-1], np.flip(alpha))
    assert_close(flipped.adversary.flip(-1), solve_game(scores, alpha).adversary)


@each_alpha
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("offset", [0, -1e3, 1e3, 1e6])
def test_low_precision_gives_the_answer_for_the_same_numbers_in_float64(alpha, dtype, offset):
    scores = (draw(200, 6) + min(offset, torch.finfo(dtype).max / 2)).to(dtype)
    got, exact = solve_game(scores, alpha), solve_game(scores.double(), alpha)
    assert_close((got.value, got.predictor), (exact.value.float(), exact.predictor.float()))
    assert torch.equal(decide(scores, alpha), decide(scores.double(), alpha))


@each_alpha
def test_a_masked_class_is_left_out_of_the_game(alpha):
    scores = draw(4_000, 6)
    scores[:, 2:] = -torch.inf
    masked = solve_game(scores, alpha)
    kept = solve_game(scores[:, :2], alpha[:2] if isinstance(alpha, tuple) else alpha)
    assert_close((masked.value, masked.adversary[:, :2]), (kept.value, kept.adversary))
    assert not masked.adversary[:, 2:].any()
    assert not masked.predictor[:, 2:-1].any()


@pytest.mark.parametrize("alpha", [np.float32(0.2), 0.9, [0.4]])
def test_one_class_is_always_predicted(alpha):
    assert [x.tolist() for x in solve_game([[3]], alpha)] == [[3], [[1]], [[1, 0]]]
    assert decide([[3]], alpha).tolist() == [0]


@each_alpha
def test_an_empty_batch_gives_empty_results(alpha):
    assert [x.shape for x in solve_game(torch.empty(0, 6), alpha)] == [(0,), (0, 6), (0, 7)]
    assert decide(torch.empty(2, 0, 6), alpha).shape == (2, 0)


@each_alpha
def test_the_decision_is_the_predictors_first_largest_entry(alpha, monkeypatch):
    monkeypatch.setattr(game, "BLOCK_SCORES", 30_000)
    scores = draw(2, 3_000, 6)
    before = scores.clone()
    expected = solve_game(scores, alpha).predictor.round(decimals=9).argmax(-1)
    assert torch.equal(decide(scores, alpha), expected)
    assert torch.equal(scores, before)


def test_a_lead_of_one_half_is_enough_to_predict():
    assert decide([[0, 0.5], [0, 0.4999], [0, 0]], 0.3).tolist() == [1, 2, 2]
    assert decide([0, 0.5], 0.3).tolist() == 1


@pytest.mark.parametrize("function", [solve_game, decide])
@pytest.mark.parametrize(
    ("scores", "alpha", "message"),
    [
        ([[0, 1], [0, np.nan]], 0.2, "row 1 of the scores holds a NaN"),
        ([[np.inf, 0]], 0.2, r"row 0 of the scores holds \+inf"),
        ([[0, 0], [-np.inf, -np.inf]], [0.2, 0.3], "row 1 .* nothing but -inf"),
        ([[]], 0.2, "at least one class"),
        ([[0, 1], [0]], 0.2, "rectangular"),
        ([[0, 1]], 1.0, "between 0 and 1"),
        ([[0, 1]], [0.2] * 3, "one per class"),
    ],
)
def test_bad_input_is_refused(function, scores, alpha, message):
    with pytest.raises(ValueError, match=message):
        function(scores, alpha)


@pytest.mark.cuda
@each_alpha
def test_a_gpu_gives_the_same_solution(alpha):
    scores = draw(5_000, 6)
    assert_close(solve_game(scores.cuda(), alpha), solve_game(scores, alpha), check_device=False)
    assert torch.equal(decide(scores.cuda(), alpha).cpu(), decide(scores, alpha))


@each_alpha
def test_the_solution_compiles_as_one_graph(alpha):
    scores = draw(50, 6)
    torch.compiler.reset()
    compiled = torch.compile(solve_game, backend="aot_eager", fullgraph=True)
    assert_close(compiled(scores, alpha), solve_game(scores, alpha))
    scores[0] = -torch.inf
    value, _, predictor = compiled(scores, alpha)
    assert value.isnan().tolist() == predictor.isnan().all(1).tolist() == [True] + [False] * 49
