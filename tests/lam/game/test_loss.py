import numpy as np
import pytest
import torch
from torch.nn.functional import nll_loss, one_hot
from torch.testing import assert_close

from lam import AbstentionLoss, solve_game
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
    scores, target = draw(100, 5)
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
    assert got[1][0].T.is_contiguous() or not transposed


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
    ("loss", "alpha", "models"),
    [
        (abstention_loss, 0.2, ()),
        (abstention_loss, 0.9, ()),
        (stacked_abstention_loss, (0.2, 0.7), (2,)),
    ],
)
def test_a_step_with_one_alpha_never_reads_from_the_device(loss, alpha, models):
    # Tensors on the meta device hold no data, so any read raises an error.
    scores, target = (x.to("meta") for x in draw(*models, 8, 12))
    _, gradient = with_gradient(loss, scores, target, alpha)
    assert gradient.is_meta
    assert gradient.shape == scores.shape


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f, y: abstention_loss(f, y, 0.2, "max"), "reduction must be"),
        (lambda f, y: abstention_loss(f, y, 1.2), "between 0 and 1"),
        (lambda f, y: abstention_loss(f, y[:1], 0.2), r"classes of shape \(4,\)"),
        (lambda f, y: abstention_loss(f, [0, 1, 2, 3], 0.2), "target must lie in 0 … 2, got 3"),
        (lambda f, y: abstention_loss(f, y.float(), 0.2), "target must be integers"),
        (lambda f, y: abstention_loss(f, y, 0.2, weight=[1, 2]), r"one entry per class \(3\)"),
        (lambda f, y: stacked_abstention_loss(f, y, (0.2,)), "each of 1 alphas"),
        (lambda f, y: stacked_abstention_loss(f[None], y, (0.0,)), "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(*draw(4, 3))


WEIGHT = torch.tensor([0.5, 2, 0, 1, 3], dtype=torch.float64)


def image(*shape):
    """Scores with their five classes second, and a class for each pixel."""
    scores, target = draw(np.prod(shape, dtype=int), 5)
    return scores.view(*shape, 5).movedim(-1, min(1, len(shape))), target.view(shape)


def less_value(scores, alpha):
    """f − V(f), which stands where `log_softmax` does in cross-entropy."""
    axis = min(1, scores.ndim - 1)
    rows = scores.movedim(axis, -1)
    value, adversary, _ = solve_game(rows, alpha)
    value = value + (adversary * (rows - rows.detach())).sum(-1)
    return (scores - value.unsqueeze(axis)).contiguous()


@pytest.mark.parametrize("shape", [(), (30,), (2, 5), (2, 3, 4)])
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("options", [{}, {"weight": WEIGHT}, {"weight": WEIGHT, "ignore_index": 1}])
def test_weights_shapes_and_ignored_rows_are_as_in_torch(shape, reduction, options):
    scores, target = image(*shape)
    target.view(-1)[1::4] = options.get("ignore_index", -100)

    def expected(scores):
        return nll_loss(less_value(scores, 0.7), target, reduction=reduction, **options)

    got = with_gradient(AbstentionLoss(alpha=0.7, reduction=reduction, **options), scores, target)
    assert_close(got, with_gradient(expected, scores), equal_nan=not shape)


@each_alpha
@pytest.mark.parametrize("shape", [(30,), (2, 5, 3)])
def test_soft_targets_weigh_the_loss_of_every_class(alpha, shape):
    scores, _ = image(*shape)
    shares = scores.flip(0).softmax(1).requires_grad_()
    weights = WEIGHT.view(5, *[1] * (len(shape) - 1))

    def expected(scores):
        return -(less_value(scores, alpha) * shares * weights).sum(1).mean()

    loss = AbstentionLoss(alpha=alpha, weight=WEIGHT)
    assert_close(with_gradient(loss, scores, shares), with_gradient(expected, scores))
    assert torch.autograd.gradcheck(lambda shares: loss(scores, shares), shares, fast_mode=True)


def test_one_hot_targets_are_classes_even_beside_a_masked_class():
    scores, target = draw(20, 5)
    scores[:, 4], target = -torch.inf, target % 4
    soft = with_gradient(abstention_loss, scores, one_hot(target, 5).double(), 0.2)
    assert_close(soft, with_gradient(abstention_loss, scores, target, 0.2))


def test_an_ignored_row_may_hold_anything_and_bytes_do_not_wrap_around():
    scores, target = draw(4, 200)
    scores[0], target[0], target[1] = -torch.inf, 255, 156
    expected = abstention_loss(scores[1:], target[1:], 0.2)
    assert_close(abstention_loss(scores, target.byte(), 0.2, ignore_index=255), expected)
    assert_close(abstention_loss(scores[1:], target[1:].byte(), 0.2), expected)


def test_the_losses_may_be_changed_in_place():
    def doubled(scores, target):
        return abstention_loss(scores, target, 0.2, "none").mul_(2).sum() / 2

    scores, target = draw(4, 5)
    expected = with_gradient(abstention_loss, scores, target, 0.2, "sum")
    assert_close(with_gradient(doubled, scores, target), expected)


@each_alpha
@pytest.mark.parametrize("soft", [False, True])
def test_it_compiles_as_one_graph(alpha, soft):
    scores, target = image(2, 3)
    target[0, 0] = -100
    target = scores.flip(0).softmax(1) if soft else target
    loss = AbstentionLoss(alpha=alpha, weight=WEIGHT)
    torch.compiler.reset()
    compiled = torch.compile(loss, backend="aot_eager", fullgraph=True)
    assert_close(with_gradient(compiled, scores, target), with_gradient(loss, scores, target))


@each_alpha
@pytest.mark.filterwarnings("error:.*batching rule")
def test_it_works_under_torch_func(alpha):
    scores, target = draw(6, 5)
    target[0] = -100

    def loss(scores, target):
        return abstention_loss(scores, target, alpha, "sum", weight=WEIGHT)

    expected = torch.autograd.grad(loss(scores.requires_grad_(), target), scores)[0]
    for transform in torch.func.grad, torch.func.jacrev, torch.func.jacfwd:
        assert_close(transform(loss)(scores, target), expected)
    assert_close(torch.func.vmap(torch.func.grad(loss))(scores, target), expected)
    each_model = torch.func.vmap(loss, in_dims=(2, None))(scores[..., None].repeat(1, 1, 2), target)
    assert_close(each_model, loss(scores, target).expand(2))
    assert not torch.func.hessian(loss)(scores, target).any()


@each_alpha
@pytest.mark.parametrize("soft", [False, True])
def test_no_tensor_strays_to_the_cpu(alpha, soft):
    loss = AbstentionLoss(alpha=alpha, weight=WEIGHT)
    scores, target = image(2, 3)
    got = with_gradient(loss, scores.to("meta"), scores.softmax(1) if soft else target)
    assert all(each.is_meta for each in got)


@pytest.mark.cuda
@each_alpha
@pytest.mark.parametrize("soft", [False, True])
def test_a_gpu_gives_the_same_loss_and_gradient(alpha, soft):
    scores, target = image(50, 10)
    target[0] = -100
    target = scores.flip(0).softmax(1) if soft else target
    loss = AbstentionLoss(alpha=alpha, weight=WEIGHT)
    expected = with_gradient(loss, scores, target)
    got = with_gradient(loss.cuda(), scores.cuda(), target.cuda())
    assert_close(got, expected, check_device=False)
