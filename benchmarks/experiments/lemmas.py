"""Figures 1 and 3: how layer costs and a tree's cost matrix determine each other."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Run
from benchmarks.scoring.records import Findings
from lam.costs import abstention_costs, cost_matrix, decompose_costs
from lam.taxonomy import Taxonomy

PAIRS = Taxonomy.from_paths([("A", "a1"), ("A", "a2"), ("B", "b1"), ("B", "b2")])


class Mimicry(Experiment):
    id = "fig1"
    title = "Layer costs and the tree's cost matrix"
    caption = (
        "(a) A taxonomy in which a butterfly mimics an owl, and the abstention game of each layer. "
        "(b) The cost matrix that those games add up to: predictions by true leaves."
    )

    def measure(self, run: Run, findings: Findings) -> None:
        leaves = {"bird": ("owl", "hawk"), "insect": ("butterfly", "bee")}
        tree = Taxonomy.from_paths((up, leaf) for up in leaves for leaf in leaves[up])
        alphas = (0.2, 0.3)
        games = map(abstention_costs, alphas, tree.sizes)
        findings.details = _drawable(tree, "animal") | {
            "alphas": alphas,
            "layer_costs": [game.tolist() for game in games],
            "costs": cost_matrix(tree, alphas).tolist(),
        }
        random, gaps = np.random.default_rng(0), []
        for _ in range(200):
            tree = _random_tree(random)
            alpha = torch.from_numpy(random.uniform(0.01, 0.99, tree.root))
            gaps.append(
                float((decompose_costs(tree, cost_matrix(tree, alpha)) - alpha).abs().max())
            )
        findings.add("round_trips", len(gaps))
        findings.add("round_trip_gap", max(gaps))


def _random_tree(random: np.random.Generator) -> Taxonomy:
    """Up to 30 leaves at depths from 1 to 5."""
    depths = random.integers(5, size=random.integers(1, 31))
    return Taxonomy.from_paths(
        [*random.integers(3, size=depth), f"leaf {leaf}"] for leaf, depth in enumerate(depths)
    )


class Conditions(Experiment):
    id = "fig3"
    title = "The four conditions of Lemma 2"
    caption = (
        "A taxonomy with numbered nodes, and cost matrices on it, each with the conditions that it "
        "meets and whether it decomposes into layer costs."
    )

    def measure(self, run: Run, findings: Findings) -> None:
        tenths = [step / 10 for step in range(1, 20)]
        family = [symmetric_costs(*each) for each in product(tenths[:4], tenths[9:15], tenths[:9])]
        meeting = [costs for costs in family if all(conditions(PAIRS, costs))]
        counter_examples = [costs for costs in meeting if fault(PAIRS, costs)]
        findings.add("matrices_meeting_conditions", len(meeting))
        findings.add("counter_examples", len(counter_examples))
        examples = {
            "One α everywhere": cost_matrix(PAIRS, 0.2),
            "The wrong parent costs 1.1": symmetric_costs(0.2, 1.1, 0.4),
            "One α per class": cost_matrix(PAIRS, [0.1, 0.2, 0.3, 0.4, 0.2, 0.2]),
        }
        findings.details = _drawable(PAIRS, "root") | {
            "examples": [
                {
                    "name": name,
                    "costs": costs.tolist(),
                    "conditions": conditions(PAIRS, costs),
                    "decomposes": not fault(PAIRS, costs),
                }
                for name, costs in examples.items()
            ]
        }


def symmetric_costs(right_parent: float, wrong_parent: float, root: float) -> Tensor:
    """A matrix on `PAIRS` with 0-1 costs for the leaves and one cost for each other case."""
    by_case = torch.tensor(
        [[1, 0], [wrong_parent, right_parent], [root, root]], dtype=torch.float64
    )
    return by_case[PAIRS.layer[:, None], on_path(PAIRS).long()]


def on_path(tree: Taxonomy) -> Tensor:
    """(n_nodes, n_leaves): whether a node is on a leaf's path."""
    return tree.is_right(torch.arange(tree.n_nodes)[:, None], torch.arange(tree.n_leaves))


def conditions(tree: Taxonomy, costs: Tensor) -> list[bool]:
    """Which of Lemma 2's conditions hold.

    1. Every right prediction costs less than every wrong one.
    2. An inner node costs at most 1 plus its layer.
    3. An inner node costs the same for all leaves under it,
    4. and the same for all others.
    """
    right, inner = on_path(tree), tree.layer > 0

    def extremes(where: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        return costs.where(where, torch.inf).amin(axis), costs.where(where, -torch.inf).amax(axis)

    def is_constant(where: Tensor) -> bool:
        low, high = extremes(where, 1)
        return bool((high - low < 1e-12)[inner].all())

    return [
        bool((extremes(right, 0)[1] < extremes(~right, 0)[0]).all()),
        bool((costs.amax(1) <= 1 + tree.layer)[inner].all()),
        is_constant(right),
        is_constant(~right),
    ]


def fault(tree: Taxonomy, costs: Tensor) -> str:
    """Why a matrix does not decompose. Empty if it does."""
    try:
        decompose_costs(tree, costs)
    except ValueError as error:
        return str(error)
    return ""


def _drawable(tree: Taxonomy, root: str) -> dict[str, list]:
    names = [path[-1] if path else root for path in tree.paths]
    return {"names": names, "parents": tree.parent.tolist(), "layers": tree.layer.tolist()}
