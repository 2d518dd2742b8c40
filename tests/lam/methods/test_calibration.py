import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from lam.methods.calibration import calibrated_log_loss, fit_temperature, gap_sizes


def draw(rows):
    generator = torch.Generator().manual_seed(0)
    scores = 2 * torch.randn(rows, 4, generator=generator)
    return scores, scores.softmax(1).multinomial(1, generator=generator)[:, 0]


@pytest.mark.parametrize(("temperature", "shift"), [(0.05, 0), (1, 1000), (30, -1e6)])
def test_it_recovers_the_temperature_that_made_the_labels(temperature, shift):
    scores, target = draw(5000)
    found = fit_temperature(temperature * scores + shift, target)
    assert found == pytest.approx(temperature, rel=0.05)


def test_it_is_the_best_of_a_dense_search():
    scores, target = draw(30)
    tried = torch.logspace(-1, 1, 500)
    prior = gap_sizes(scores, target)[0] / 2
    losses = [cross_entropy(scores / t, target, reduction="sum") + prior / t for t in tried]
    best = float(tried[torch.stack(losses).argmin()])
    assert fit_temperature(scores, target) == pytest.approx(best, rel=0.01)


def test_rows_that_are_all_right_do_not_ask_for_certainty():
    # Half an error in eight rows leaves 15/16 on the truth.
    target = torch.arange(8) % 2
    assert fit_temperature(torch.eye(2)[target], target) == pytest.approx(1 / math.log(15), 1e-3)


@pytest.mark.parametrize("sign", [0, -1])
def test_useless_scores_get_the_loss_of_a_guess(sign):
    scores, target = draw(200)
    assert calibrated_log_loss(sign * scores, target) == pytest.approx(math.log(4), abs=0.01)


@pytest.mark.parametrize("mask", [-torch.inf, -1e4, -1e9, torch.finfo().min])
def test_masked_classes_change_nothing(mask):
    scores, target = draw(500)
    masked = torch.cat([scores, torch.full((500, 30), mask)], 1)
    assert fit_temperature(masked, target) == pytest.approx(fit_temperature(scores, target), 1e-3)


@pytest.mark.parametrize("value", [1e4, 1e9, torch.inf, -1e9, -torch.inf])
@pytest.mark.parametrize("is_own", [True, False])
def test_one_wild_score_changes_little(value, is_own):
    scores, target = draw(500)
    before = fit_temperature(scores, target)
    scores[0, (target[0] + (not is_own)) % 4] = value
    assert fit_temperature(scores, target) == pytest.approx(before, rel=0.02)


def test_rows_with_one_class_left_do_not_flatten_the_others():
    scores, target = draw(900)
    scores[300:] = -1e9 * (1 - torch.eye(4)[target[300:]])
    expected = fit_temperature(scores[:300], target[:300])
    assert fit_temperature(scores, target) == pytest.approx(expected, rel=0.02)


def test_a_weight_is_a_row_repeated():
    scores, target = draw(500)
    counts = 1 + 4 * (scores.argmax(1) != target)
    repeated = fit_temperature(
        scores.repeat_interleave(counts, 0), target.repeat_interleave(counts)
    )
    assert fit_temperature(scores, target, counts) == pytest.approx(repeated, rel=0.01)
