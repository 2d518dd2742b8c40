from copy import deepcopy

import pytest
import torch
from torch.testing import assert_close

from baselines.lp_drl import LinearProgram
from lam.methods.layerwise import Abstention
from lam.training.loop import class_shares, train
from lam.training.network import Network
from lam.training.schedule import Schedule


@pytest.mark.parametrize("alpha", [0.2, 0.7, (0.1, 0.85, 0.45, 0.3)], ids=str)
def test_it_trains_the_same_weights_as_lam_in_50_steps(alpha):
    torch.manual_seed(0)
    target = torch.arange(64) % 4
    inputs = (2 * torch.eye(4)[target] + torch.randn(64, 4)).double()
    start = Network([4, 4]).double()
    closed_form, linear_program = deepcopy(start), deepcopy(start)
    for network, kind in (closed_form, Abstention), (linear_program, LinearProgram):
        objective = kind([{"lr": 0.05, "alpha": alpha}], class_shares(target, 4))
        train(network, objective, inputs, target, Schedule(10, 12, "sgd"), seed=0)
    assert (closed_form.weights[0] - start.weights[0]).abs().max() > 0.1
    assert_close(closed_form.state_dict(), linear_program.state_dict(), atol=1e-6, rtol=0)
