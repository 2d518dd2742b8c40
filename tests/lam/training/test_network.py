import pytest
import torch
from torch.testing import assert_close

from lam.training.network import Network, infer

INPUTS = torch.randn(1500, 4, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def stack():
    """Three models that differ."""
    torch.manual_seed(0)
    network = Network([4, 6, 3], 3).requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_()
    return network


def test_each_model_is_a_perceptron_of_its_own(stack):
    (first, last), (first_bias, last_bias) = stack.weights, stack.biases
    for model, scores in enumerate(stack(INPUTS)):
        hidden = (INPUTS @ first[model].T + first_bias[model].T).relu()
        assert_close(scores, hidden @ last[model].T + last_bias[model].T)


def test_keep_leaves_the_chosen_models(stack):
    expected = stack(INPUTS)[[2, 0]]
    assert_close(stack.keep([2, 0])(INPUTS), expected)


def test_a_start_is_calibrated_and_shrunk_only_if_it_asks(stack):
    network = Network([4, 6, 4], 2)
    network.start_from(stack, 1, torch.tensor([0.25, 1]), torch.zeros(2))
    scores = stack(INPUTS)[1]
    scores = torch.cat([scores, scores.mean(1, keepdim=True)], 1)
    assert_close(network(INPUTS), torch.stack([scores / 4, scores]))


def test_an_upper_layer_takes_all_but_the_head(stack):
    network = Network([4, 6, 2])
    head = network.weights[1].clone()
    network.start_from(stack, 2, None, None)
    assert_close([*network.weights], [stack.weights[0][2:], head])


@pytest.mark.parametrize("rows", [0, 1, 1500])
def test_inference_in_batches_is_one_pass(stack, rows):
    assert_close(infer(stack, INPUTS[:rows], "cpu"), stack(INPUTS)[:, :rows])
