import pytest
import torch
from torch.testing import assert_close

from lam import Calibrated, ClassWeighting, Method, Taxonomy
from lam.methods.method import Candidates

TAXONOMY = Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b",)])


@pytest.mark.parametrize(("kind", "pick"), [(Method, 0), (ClassWeighting, 1)])
def test_a_model_is_chosen_by_the_metric_that_the_method_names(kind, pick):
    leaves = torch.tensor([0, 0, 0, 0, 0, 1])
    misses_the_rare_class, misses_two_rows = [0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1]
    scores = torch.eye(3)[torch.tensor([misses_the_rare_class, misses_two_rows])]
    method = kind(TAXONOMY, 0.1)
    assert method.select([Candidates([{"id": 0}, {"id": 1}], scores)], leaves) == [pick]
    assert method.settings == [{"id": pick}]


def test_layers_that_lost_different_settings_are_matched_by_setting():
    leaves = torch.arange(3)
    right, wrong = torch.eye(3), torch.eye(3).roll(1, 0)
    lower = Candidates([{"id": 0}, {"id": 1}, {"id": 2}], torch.stack([right, wrong, right]))
    upper = Candidates([{"id": 1}, {"id": 2}], torch.zeros(2, 3, 2))
    assert Method(TAXONOMY, 0.1).select([lower, upper], leaves) == [2, 1]


def test_the_rule_is_left_fitted_to_the_chosen_model_and_not_the_last():
    leaves = torch.arange(3).repeat(5)
    scores = torch.stack([torch.eye(3)[leaves], torch.eye(3)[leaves.roll(1)]])
    chosen, direct = Calibrated(TAXONOMY, 0.1), Calibrated(TAXONOMY, 0.1)
    chosen.select([Candidates([{"id": 0}, {"id": 1}], scores)], leaves)
    direct.fit([scores[0]], leaves)
    assert chosen.temperature == direct.temperature


def test_probabilities_sum_up_the_tree_and_ignore_extra_outputs():
    method = Calibrated(TAXONOMY, 0.1)
    method.temperature = 2
    scores = 2 * torch.tensor([[0.5, 0.3, 0.2, 9]]).log()
    assert_close(
        method.probabilities([scores]).float(), torch.tensor([[0.5, 0.3, 0.2, 0.8, 0.2, 1]])
    )


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([0, 6], "node 6, which is out of range"),
        ([0, -1], "node -1, which is out of range"),
        ([0.0, 1.0], "whole number"),
        ([True, False], "whole number"),
        ([0], "each of its 2 rows"),
    ],
)
def test_anything_but_a_node_for_each_row_is_refused(nodes, message):
    method = Method(TAXONOMY, 0.1)
    method.predict = lambda scores: nodes
    with pytest.raises(ValueError, match=message):
        method.checked_predict([torch.zeros(2, 3)])


@pytest.mark.parametrize("rows", [0, 63, 64, 200])
def test_blocks_give_what_one_call_would(rows):
    method, sizes = Method(Taxonomy.flat(10_000), 0.1), []

    def read(block):
        sizes.append(len(block[0]))
        return [block[0] + block[1]]

    first, second = torch.randn(2, rows, 3)
    assert torch.equal(method.in_blocks(read, [first, second])[0], first + second)
    assert max(sizes) <= 64
