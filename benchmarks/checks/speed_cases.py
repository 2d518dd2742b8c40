"""What is timed. Each case gives our way and its peer's, as functions, on seeded inputs."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy.stats import beta
from torch import Tensor, nn

from baselines.darts import RewardDARTS, guaranteed
from benchmarks.models.trunks import Trunk
from lam.costs import abstention_costs
from lam.game.loss import abstention_loss
from lam.game.oracle import solve_lp
from lam.game.solution import solve_game
from lam.methods.curves import risk_coverage
from lam.methods.decoding import Climb
from lam.methods.hedging import Hedging
from lam.methods.layerwise import Abstention
from lam.methods.objective import CrossEntropy, Objective, expand
from lam.taxonomy import Taxonomy
from lam.training.loop import class_shares, train
from lam.training.network import Network
from lam.training.schedule import Schedule
from lam.training.stepper import Stepper

Pair = tuple[Callable[[], object], Callable[[], object]]
# About as many genera, families, orders, classes and kingdoms as iNaturalist has.
_INATURALIST = 4412, 1120, 273, 57, 6


def solver(rows: int, classes: int, device: str, solve: Callable[..., object] = solve_game) -> Pair:
    """The closed form, and cvxpy with HiGHS on blocks of rows."""
    scores, costs = torch.randn(rows, classes), abstention_costs(0.3, classes)
    return partial(solve, scores.to(device), 0.3), partial(solve_lp, scores, costs)


def compiled_solver(rows: int, classes: int, device: str) -> Pair:
    """The same under the caller's `torch.compile`, once it has compiled."""
    compiled = torch.compile(solve_game, fullgraph=True, dynamic=False)
    ours, peer = solver(rows, classes, device, compiled)
    ours()
    return ours, peer


def loss(alpha: float | None, rows: int, classes: int, device: str) -> Pair:
    """Forward and backward, beside `cross_entropy`. With no α there is one for each class."""
    scores = torch.randn(rows, classes, device=device, requires_grad=True)
    target = torch.randint(classes, (rows,), device=device)
    costs = alpha or 0.05 + 0.9 * torch.rand(classes, device=device)
    return (
        lambda: torch.autograd.grad(abstention_loss(scores, target, costs), scores),
        lambda: torch.autograd.grad(torch.nn.functional.cross_entropy(scores, target), scores),
    )


def cnn_step(rows: int, classes: int, device: str) -> Pair:
    """A training step of the small CNN with LAM's loss, and with cross-entropy."""
    images = torch.randint(256, (rows, 3, 32, 32), dtype=torch.uint8, device=device)
    target = torch.randint(classes, (rows,), device=device)

    def step(kind: type[Objective]) -> Callable[[], None]:
        trunk = Trunk("cnn")
        network = Network([trunk.width, classes], trunk=trunk).to(device)
        objective = kind([{"lr": 1e-3, "alpha": 0.3}], class_shares(target, classes)).to(device)
        return partial(Stepper(network, objective, "adamw", 0, False).step, images, target, 1)

    return step(Abstention), step(CrossEntropy)


def epoch(name: str, side: int, batch: int, rows: int, classes: int, device: str) -> Pair:
    """An epoch of a whole network by cross-entropy: in our loop, and in a plain float32 one.

    Both read the images from the device and augment them alike.
    """
    images = torch.randint(256, (rows, 3, side, side), dtype=torch.uint8, device=device)
    target = torch.randint(classes, (rows,), device=device)
    trunk = Trunk(name, "shift-flip", side=side)
    plain = nn.Sequential(deepcopy(trunk.body), nn.Linear(trunk.width, classes))
    plain.to(device).to(memory_format=torch.contiguous_format)
    optimizer = torch.optim.SGD(plain.parameters(), 0.01, momentum=0.9)
    network = Network([trunk.width, classes], trunk=trunk).to(device)
    objective = CrossEntropy([{"lr": 0.01}], class_shares(target, classes))
    torch.backends.cudnn.benchmark = True

    def plainly() -> None:
        for picked in torch.randperm(rows, device=device).split(batch)[: rows // batch]:
            optimizer.zero_grad()
            scores = plain((trunk.augment(images[picked]) - trunk.mean) / trunk.std)
            nn.functional.cross_entropy(scores, target[picked]).backward()
            optimizer.step()

    return partial(train, network, objective, images, target, Schedule(1, batch, "sgd"), 0), plainly


def sweep(width: int, batch: int, alphas: int, rows: int, classes: int, device: str) -> Pair:
    """An epoch of linear heads over α and twelve settings: as one stack, and one at a time."""
    inputs = torch.randn(rows, width, device=device)
    target = (inputs @ torch.randn(width, classes, device=device)).argmax(1)
    grid = expand({"lr": (3e-4, 1e-3, 3e-3), **Abstention.grid})
    settings = [each | {"alpha": 0.05 * (1 + step)} for each in grid for step in range(alphas)]

    def fit(stack: list[dict[str, float]]) -> Tensor:
        torch.default_generator.manual_seed(0)
        network = Network([width, classes], len(stack)).to(device)
        objective = Abstention(stack, class_shares(target, classes))
        train(network, objective, inputs, target, Schedule(1, batch), seed=0)
        return network.weights[0].detach()

    return partial(fit, settings), lambda: torch.cat([fit([each]) for each in settings])


def darts(rows: int, classes: int, device: str) -> Pair:
    """λ for 20 accuracy guarantees: from one exact curve, and by 25 dense bisections for each.

    The tree is a random one with as many genera, families and orders as iNaturalist's birds.
    """
    tree, scores, leaves = _scored(rows, [classes, 595, 149, 33], "cpu")
    method, targets = RewardDARTS(tree, 0.1), np.linspace(0.8, 0.99, 20)

    def exact() -> list[float]:
        curve = method.accuracy_curve([scores], leaves)
        return [guaranteed(*curve, rows, target) for target in targets]

    def bisected() -> list[float]:
        probabilities, rewards = tree.sum_up(scores.softmax(1)), method.rewards().float()
        found, weighted = [], torch.empty_like(probabilities)
        for target in targets:
            low, high = 0.0, float(target * rewards.max() / (1 - target))
            for _ in range(25):
                middle = (low + high) / 2
                nodes = torch.mul(probabilities, rewards + middle, out=weighted).numpy().argmax(1)
                right = int(tree.is_right(nodes, leaves).sum())
                enough = beta.ppf(0.05, right, rows - right + 1) >= target
                low, high = (low, middle) if enough else (middle, high)
            found.append(high)
        return found

    return exact, bisected


def fitting(kind: type[Hedging], rows: int, classes: int, device: str) -> Pair:
    """The temperature and the threshold, beside one softmax of the same scores."""
    tree, scores, leaves = _scored(rows, [classes, *_INATURALIST], device)
    return partial(kind(tree, 0.1).fit, [scores], leaves), partial(scores.softmax, 1)


def predicting(kind: type[Hedging], rows: int, classes: int, device: str) -> Pair:
    tree, scores, leaves = _scored(rows, [classes, *_INATURALIST], device)
    (rule := kind(tree, 0.1)).fit([scores], leaves)
    return partial(rule.predict, [scores]), partial(scores.softmax, 1)


def curve(rows: int, classes: int, device: str) -> Pair:
    """Climbing's steps, its whole curve, and its area without each of 30 groups."""
    tree, scores, leaves = _scored(rows, [classes, *_INATURALIST], device)
    rule, groups = Climb(tree, 0.1), torch.arange(rows) % 30
    return (
        lambda: risk_coverage(tree, rule.steps([scores]), leaves, groups),
        partial(scores.softmax, 1),
    )


def _scored(rows: int, sizes: Sequence[int], device: str) -> tuple[Taxonomy, Tensor, Tensor]:
    """A random tree with layers of these sizes, its leaves in no order, and a fair model's scores
    with their true leaves."""
    random, path = np.random.default_rng(0), [np.arange(sizes[0])]
    for below, size in pairwise(sizes):
        path.insert(0, np.r_[:size, random.integers(size, size=below - size)][path[0]])
    scores, leaves = 2 * torch.randn(rows, sizes[0]), torch.randint(sizes[0], (rows,))
    scores[range(rows), leaves] += 8
    return Taxonomy.from_paths(zip(*path, strict=True)), scores.to(device), leaves.to(device)
