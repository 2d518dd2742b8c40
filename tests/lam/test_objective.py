import pytest
import torch
from torch.testing import assert_close

from lam.objective import Objective, class_means, cross_entropy, expand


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
