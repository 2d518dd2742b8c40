import math

import pytest
import torch
from torch.testing import assert_close

from baselines.deep_gambler import DeepGambler, Gamble, TunedDeepGambler
from lam import Taxonomy
from lam.methods.method import Candidates
from lam.training.network import Network


def gamble(*alphas):
    return Gamble([{"alpha": alpha} for alpha in alphas], torch.tensor([0.5, 0.5]))


def nodes_of(kind, scores, leaves):
    method = kind(Taxonomy.flat(2), 0.3)
    method.select([Candidates([{"alpha": 0.3}], scores[None])], leaves)
    return method.predict([scores]).tolist()


def test_the_loss_by_hand():
    scores = torch.tensor([0.5, 0.3, 0.2]).log().expand(2, 2, 3)
    winnings = torch.tensor([[0.5 + 0.2 / 2, 0.3 + 0.2 / 2], [0.5 + 0.2 / 4, 0.3 + 0.2 / 4]])
    assert_close(gamble(0.5, 0.75)(scores + 7, torch.tensor([0, 1])), -winnings.log())


def test_a_lost_bet_has_a_finite_loss_and_gradient():
    scores = torch.tensor([[[1000.0, 0, 0]]], requires_grad=True)
    loss = gamble(0.5)(scores, torch.tensor([1]))
    loss.backward()
    assert loss.item() == pytest.approx(1000 - math.log(1.5))
    assert_close(scores.grad[0, 0], torch.tensor([1, -2 / 3, -1 / 3]), atol=1e-4, rtol=0)


def test_the_abstain_output_starts_as_the_largest_on_its_share_of_rows():
    torch.manual_seed(0)
    inputs, warm, network = torch.randn(400, 6), Network([6, 4]), Network([6, 5], 2)
    objective = Gamble([{"reserve": 0.1}, {"reserve": 0.5}], torch.full((4,), 0.25))
    offsets = objective.extra_offsets(warm(inputs)[0].detach())
    network.start_from(warm, 0, torch.tensor([0.5, 3]), offsets)
    assert (network(inputs).argmax(2) == 4).sum(1).tolist() == [40, 200]


def test_the_two_rules_by_hand():
    bets = [[0.9, 0.05, 0.05], [0.2, 0.7, 0.1], [0.5, 0.3, 0.2], [0.3, 0.4, 0.3], [0.3, 0.1, 0.6]]
    scores, leaves = torch.tensor(bets).log(), torch.tensor([0, 1, 1, 1, 1])
    assert nodes_of(DeepGambler, scores, leaves) == [0, 1, 0, 1, 2]
    # Abstaining on the last three costs 0.9, and on the last one alone 1.3.
    assert nodes_of(TunedDeepGambler, scores, leaves) == [0, 1, 2, 2, 2]
