import torch
from torch.testing import assert_close

from baselines.group_dro import WorstGroup


def test_each_step_multiplies_the_weights_by_the_exponential_of_the_risks():
    risks, target = torch.tensor([0.2, 1.5]), torch.tensor([0, 0, 0, 1])
    right = (-risks).exp()
    # The third class has no rows, so it must get no weight.
    by_class = torch.tensor([[right[0], 1 - right[0], 0], [1 - right[1], right[1], 0]])
    scores = by_class.log()[target].expand(2, -1, -1)
    objective = WorstGroup([{"ascent": 0.1}, {"ascent": 1.0}], torch.tensor([0.75, 0.25, 0]))
    weights = torch.ones(2, 2)
    for _ in range(5):
        weights = weights * (torch.tensor([[0.1], [1.0]]) * risks).exp()
        assert_close(objective(scores, target), weights @ risks / weights.sum(1))
