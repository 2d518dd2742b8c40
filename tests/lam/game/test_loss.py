import numpy as np
import pytest
import torch
from torch.testing import assert_close

from lam.costs import abstention_costs
from lam.game.loss import abstention_loss, stacked_abstention_loss, value_loss
from lam.game.oracle import solve_lp

each_alpha = pytest.mark.parametrize("alpha", [0.2, 0.7, 0.9, (0.1, 0.9, 0.5, 0.3, 0.2)], ids=str)


def draw(*shape):
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(shape, generator=generator, dtype=torch.float64) / 2
    return scores, torch.randint(shape[-1], shape[-2:-1], generator=generator)


def with_gradient(loss, scores, *args):
    """The loss, and the gradient of a sum of it in which every entry has its own weight."""
    scores = scores.detach().requires_grad_()
    losses = loss(scores, *args)
    weights = torch.linspace(1, 2, losses.numel(), dtype=torch.float64).view_as(losses)
    return losses.detach(), torch.autograd.grad(losses, scores, weights.to(losses))[0]


def test_a_loss_worked_by_hand():
    scores = torch.tensor([[1, 0.8, 0.7, 0.6, 0]])
    loss, gradient = with_gradient(abstention_loss, scores, [2], np.float64(0.2))
    assert_close(loss, torch.tensor(1.16 - 0.7))
    assert_close(gradient, torch.tensor([[0.8, 0.2, -1, 0, 0]]))


@each_alpha
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_the_gradient_matches_finite_differences(alpha, reduction):
    scores, target = draw(6, 5)
    inputs = (scores.requires_grad_(), target, alpha, reduction)
    assert torch.autograd.gradcheck(abstention_loss, inputs)


@each_alpha
def test_the_loss_and_gradient_are_those_of_the_lp(alpha):
    scores, target = draw(2, 50, 5)
    value, adversary, _ = solve_lp(scores, abstention_costs(alpha, 5))
    expected = with_gradient(value_loss, scores, target, value, adversary)
    assert_close(with_gradient(abstention_loss, scores, target, alpha, "none"), expected)
    assert_close(abstention_loss(scores, target, alpha), expected[0].mean())
    assert_close(abstention_loss(scores, target, alpha, "sum"), expected[0].sum())


@pytest.mark.parametrize("alpha", [0.2, 0.6, 0.9])
def test_zero_scores_get_the_gradient_of_cross_entropy(alpha):
    scores, target = torch.zeros(3, 4), torch.tensor([0, 3, 1])
    _, expected = with_gradient(torch.nn.functional.cross_entropy, scores, target)
    assert_close(with_gradient(abstention_loss, scores, target, alpha)[1], expected)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("classes", [1, 3, 24])
def test_a_stack_gives_what_its_models_give_alone(transposed, classes):
    alphas = (0.05, 0.5, 0.3, 0.7, 0.72, 0.9, 0.9, 0.1)
    scores, target = draw(len(alphas), 500, classes)

    def one_at_a_time(stack):
        pairs = zip(stack, alphas, strict=True)
        return torch.stack([abstention_loss(f, target, alpha, "none") for f, alpha in pairs])

    stack = scores.mT.contiguous().mT if transposed else scores
    got = with_gradient(stacked_abstention_loss, stack, target, alphas)
    assert_close(got, with_gradient(one_at_a_time, scores))
    assert got[1][0].T.is_contiguous() == (transposed or classes == 1)


@each_alpha
@pytest.mark.parametrize(
    ("dtype", "offset"), [(torch.float16, 1e3), (torch.bfloat16, 0), (torch.float32, -1e6)]
)
def test_low_precision_and_large_scores_lose_nothing(alpha, dtype, offset):
    scores, target = draw(100, 5)
    scores = (scores + offset).to(dtype)
    losses, gradient = with_gradient(abstention_loss, scores, target, alpha, "none")
    assert_close(losses, abstention_loss(scores.double(), target, alpha, "none").float())
    assert gradient.dtype == dtype
    assert gradient.isfinite().all()


@each_alpha
@pytest.mark.parametrize("rows", [5, 3_000])
def test_only_a_broken_row_gives_nan(alpha, rows):
    scores, target = draw(rows, 5)
    scores[0, 1], scores[1, 2], scores[2] = torch.nan, torch.inf, -torch.inf
    scores[3, 1:], target[3] = -torch.inf, 0
    losses, gradient = with_gradient(abstention_loss, scores, target, alpha, "none")
    assert losses[:3].isnan().all()
    assert gradient[:3].isnan().any(-1).all()
    assert losses[3] == 0
    assert not gradient[3].any()
    assert_close(losses[4:], abstention_loss(scores[4:], target[4:], alpha, "none"))
    assert abstention_loss(scores[:3], target[:3], alpha).isnan()


@each_alpha
def test_an_empty_batch_sums_to_zero(alpha):
    loss, gradient = with_gradient(abstention_loss, torch.empty(0, 5), [], alpha, "sum")
    assert (loss, gradient.shape) == (0, (0, 5))


@pytest.mark.parametrize(
    ("loss", "alpha"),
    [(abstention_loss, 0.2), (abstention_loss, 0.9), (stacked_abstention_loss, (0.2, 0.7))],
)
def test_a_step_with_one_alpha_never_reads_from_the_device(loss, alpha):
    # Tensors on the meta device hold no data, so any read raises an error.
    scores, target = (x.to("meta") for x in draw(2, 8, 12))
    _, gradient = with_gradient(loss, scores, target, alpha)
    assert gradient.is_meta
    assert gradient.shape == scores.shape


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f, y: abstention_loss(f, y, 0.2, "max"), "reduction must be"),
        (lambda f, y: abstention_loss(f, y, 1.2), "between 0 and 1"),
        (lambda f, y: abstention_loss(f, y[:1], 0.2), r"target must have shape \(4,\)"),
        (lambda f, y: abstention_loss(f, [0, 1, 2, 3], 0.2), "target must lie in 0 … 2, got 3"),
        (lambda f, y: abstention_loss(f, y.float(), 0.2), "target must be integers"),
        (lambda f, y: stacked_abstention_loss(f, y, (0.2,)), "each of 1 alphas"),
        (lambda f, y: stacked_abstention_loss(f, y, (0.2, 0.0)), "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(*draw(2, 4, 3))


@pytest.mark.cuda
@each_alpha
def test_a_gpu_gives_the_same_loss_and_gradient(alpha):
    scores, target = draw(500, 5)
    got = with_gradient(abstention_loss, scores.cuda(), target.cuda(), alpha)
    assert_close(got, with_gradient(abstention_loss, scores, target, alpha), check_device=False)
