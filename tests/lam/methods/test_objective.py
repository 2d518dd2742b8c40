import math

import pytest
import torch
from torch.testing import assert_close

from lam.methods.objective import Objective, class_means, cross_entropy, expand


def test_stacked_cross_entropy_is_each_model_s():
    scores = torch.randn(3, 3, 3, generator=torch.Generator().manual_seed(0))
    target = torch.tensor([2, 0, 0])
    assert_close(cross_entropy(scores, target), -scores.log_softmax(2)[:, range(3), target])


@pytest.mark.parametrize(("rows", "means"), [(3, [4, 0, 2]), (0, [0, 0, 0])])
def test_an_absent_class_has_the_mean_0(rows, means):
    losses, target = torch.tensor([[1.0, 4, 3]]), torch.tensor([2, 0, 2])
    assert class_means(losses[:, :rows], target[:rows], 3).tolist() == [means]


def test_settings_are_columns_that_follow_the_objective():
    objective = Objective([{"a": 1, "each": (1, 2)}, {"a": 0.5, "each": (3, 4)}], torch.ones(2))
    assert_close(objective.double().setting("a"), torch.tensor([[1], [0.5]], dtype=torch.float64))


def test_a_grid_is_tried_from_its_middle_outwards():
    grid = {"a": (1, 2, 3), "b": (4, 5)}
    pairs = [(2, 4), (2, 5), (1, 4), (1, 5), (3, 4), (3, 5)]
    assert [(setting["a"], setting["b"]) for setting in expand(grid)] == pairs
    assert expand(grid, points=1) == [{"a": 2, "b": 4}]
    assert expand({}) == [{}]


def test_a_head_is_calibrated_and_shrunk_only_if_its_setting_asks():
    # Three rows in four are right, so the calibrated lead is log 3.
    scores, target = torch.tensor([[5.0, 0]]).repeat(4000, 1), (torch.arange(4000) % 4 == 0).long()
    shares = torch.ones(2) / 2
    scales, offsets = Objective([{"shrink": 0.5}], shares).head_start(scores, target)
    assert 5 * float(scales) == pytest.approx(0.5 * math.log(3), rel=0.01)
    assert offsets.tolist() == [0]
    assert Objective([{"lr": 1}], shares).head_start(scores, target)[0].tolist() == [1]
