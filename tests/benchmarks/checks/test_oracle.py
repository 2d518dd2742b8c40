import pytest
import torch
import typer

from benchmarks.checks import oracle as oracle_check
from benchmarks.experiments import oracle_cases
from benchmarks.experiments.oracle_cases import TOLERANCE, game_gap, robust_risk_lp, seeded_games
from lam.game.solution import Solution, solve_game

SCORES = [[1, 0.8, 0.7, 0.6, 0]]


def theorem_1(scores, alpha):
    """The paper's formula, which holds for α ≤ ½ only."""
    top, classes = scores.topk(2)
    lead = (top[:, :1] - top[:, 1:]).clamp(max=1)
    share = alpha * (lead < 1).double()
    h = torch.zeros_like(scores).scatter(1, classes, torch.cat([1 - share, share], 1))
    g = torch.zeros_like(scores).scatter(1, classes[:, :1], lead)
    return Solution(top[:, 0] + alpha * (1 - lead[:, 0]), h, torch.cat([g, 1 - lead], 1))


def test_theorem_1_passes_at_small_alpha_and_is_caught_at_0_7():
    assert game_gap(SCORES, 0.3, theorem_1) <= TOLERANCE
    assert game_gap(SCORES, 0.7, theorem_1) > 0.01


@pytest.mark.parametrize(
    ("part", "spoil"),
    [
        ("value", lambda value: value + 1e-6),
        ("value", lambda value: value * torch.nan),
        ("adversary", lambda h: h.roll(1)),
        ("predictor", lambda g: g.roll(1)),
        # These two still certify the value, so only the simplex shows them up.
        ("adversary", lambda h: h + torch.tensor([0, 0, 0, 0, -0.1])),
        ("predictor", lambda g: g + torch.tensor([0, 0, 0, 0, 0.1, -0.1 / 0.9])),
    ],
)
def test_each_part_of_a_solution_is_checked(part, spoil):
    def solver(scores, alpha):
        solution = solve_game(scores, alpha)
        return solution._replace(**{part: spoil(getattr(solution, part))})

    assert game_gap(SCORES, 0.9, solver) > TOLERANCE


def test_the_games_are_seeded_and_cover_every_kind_of_alpha_at_every_size():
    games = list(seeded_games(5_000))
    assert sum(len(scores) for scores, _ in games) == 5_000
    assert all(torch.equal(a[0], b[0]) for a, b in zip(games, seeded_games(5_000), strict=True))
    kinds = {(f.shape[1], a > 0.5 if isinstance(a, float) else "each") for f, a in games}
    assert len(kinds) == 3 * len(oracle_cases.CLASSES)


def test_the_robust_risk_lp_on_a_case_worked_by_hand():
    risk = robust_risk_lp([0.9, 0.5, 0.1], [1 / 3] * 3, 0.5)
    assert risk.item() == pytest.approx(0.9 * 2 / 3 + 0.5 / 3)
    with pytest.raises(ValueError, match="infeasible"):
        robust_risk_lp([0.9, 0.5], [0.5, 0.5], 2.0)


def test_the_command_reports_its_count(capsys):
    oracle_check.main(games=200)
    assert "passed: 200 games and 50 risks, worst gap" in capsys.readouterr().out


def test_the_command_fails_on_a_wrong_robust_risk(capsys, monkeypatch):
    monkeypatch.setattr(oracle_cases, "robust_risk", lambda risks, shares, alpha: risks @ shares)
    with pytest.raises(typer.Exit) as stop:
        oracle_check.main(games=200)
    assert stop.value.exit_code == 1
    assert "FAILED" in capsys.readouterr().out
