"""What is timed. Each case gives our way and its peer's, as functions, on seeded inputs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.stats import beta
from torch import Tensor

from baselines.darts import RewardDARTS, guaranteed
from benchmarks.models.trunks import Trunk
from lam.costs import abstention_costs
from lam.game.loss import abstention_loss
from lam.game.oracle import solve_lp
from lam.game.solution import solve_game
from lam.methods.layerwise import Abstention
from lam.methods.objective import CrossEntropy, Objective, expand
from lam.taxonomy import Taxonomy
from lam.training.loop import class_shares, train
from lam.training.network import Network
from lam.training.schedule import Schedule
from lam.training.stepper import Stepper

Pair = tuple[Callable[[], object], Callable[[], object]]


def solver(rows: int, classes: int, device: str) -> Pair:
    """The closed form, and cvxpy with HiGHS on blocks of rows."""
    scores, costs = torch.randn(rows, classes), abstention_costs(0.3, classes)
    return partial(solve_game, scores.to(device), 0.3), partial(solve_lp, scores, costs)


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
    random, path = np.random.default_rng(0), [np.arange(classes)]
    for below, size in (classes, 595), (595, 149), (149, 33):
        path.insert(0, np.r_[:size, random.integers(size, size=below - size)][path[0]])
    tree = Taxonomy.from_paths(zip(*path, strict=True))
    leaves = torch.randint(classes, (rows,))
    scores = 2 * torch.randn(rows, classes) + 8 * torch.nn.functional.one_hot(leaves, classes)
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
