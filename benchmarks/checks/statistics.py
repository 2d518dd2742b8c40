"""Simulations with a known truth: how often intervals cover it, and how often verdicts are wrong.

`python -m benchmarks.checks.statistics` prints the tables of docs/verdicts.md. The tests run the
same simulations fewer times.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import typer

from benchmarks.claims import verdicts
from benchmarks.data.sampling import blocks
from benchmarks.scoring.intervals import interval
from benchmarks.scoring.metrics import accuracy, cost, worst_class_risk
from benchmarks.scoring.samples import Samples
from benchmarks.scoring.tally import Tally
from lam.taxonomy import Taxonomy

ALPHA = 0.3


@dataclass(frozen=True)
class World:
    """A test set of a flat task, which is drawn afresh for each simulated run.

    Attributes:
        groups: How many patients, say, the rows come from. With none they are independent, and
            fall into the usual blocks.
        correlation: Between the errors of two rows of one group.
        seed_noise: The share of rows whose outcome each seed draws again.
    """

    rows: int
    groups: int = 0
    correlation: float = 0.1
    seeds: int = 5
    seed_noise: float = 0.05

    def events(self, random: np.random.Generator, chance: float) -> np.ndarray:
        """(seeds, rows), each true with this chance."""
        if not self.groups or chance == 0:
            return self.draws(random) < chance
        weight = 1 / self.correlation - 1
        chances = random.beta(chance * weight, (1 - chance) * weight, self.groups)
        return self.draws(random) < chances[np.arange(self.rows) % self.groups]

    def draws(self, random: np.random.Generator) -> np.ndarray:
        """(seeds, rows), uniform on (0, 1) and mostly the same for every seed."""
        again = random.random((self.seeds, self.rows)) < self.seed_noise
        return np.where(again, random.random(again.shape), random.random(self.rows))

    def tally(self, wrong: np.ndarray, abstains: Any = False, leaves: Any = None) -> Tally:
        leaves = np.arange(self.rows) % 2 if leaves is None else leaves
        tree = Taxonomy.flat(int(leaves.max()) + 1)
        groups = np.arange(self.rows) % self.groups if self.groups else blocks(leaves)
        nodes = np.where(wrong, (leaves + 1) % tree.n_leaves, np.where(abstains, tree.root, leaves))
        split: Any = SimpleNamespace(labels=torch.tensor(leaves), groups=torch.tensor(groups))
        return Tally(tree, [split] * self.seeds, list(torch.tensor(nodes)), self.groups > 0)

    def lead(self, random: np.random.Generator, theirs: float, ours: float) -> Samples:
        """Our lead in accuracy over a rival, where each alone errs on these shares of the rows."""
        first, second = (self.tally(self.events(random, each)) for each in (ours, theirs))
        return accuracy(first) - accuracy(second)


def _covers(samples: Samples, truth: float) -> bool:
    _, low, high = interval(samples)
    return low <= truth <= high


def accuracy_covered(world: World, random: np.random.Generator, error: float) -> bool:
    return _covers(accuracy(world.tally(world.events(random, error))), 1 - error)


def cost_covered(world: World, random: np.random.Generator, error: float) -> bool:
    tally = world.tally(world.events(random, error), world.events(random, 0.2))
    return _covers(cost(tally, ALPHA), error + (1 - error) * 0.2 * ALPHA)


def difference_covered(world: World, random: np.random.Generator, error: float) -> bool:
    """At a small `error` the two methods often agree on every row."""
    return _covers(world.lead(random, error, error / 5), error - error / 5)


def worst_class_covered(world: World, random: np.random.Generator, error: float) -> bool:
    """The worst class has three rows and a risk of 0.32, and three large ones have `error`."""
    leaves = np.r_[0, 0, 0, 1 + np.arange(world.rows - 3) % 3]
    wrong = np.where(leaves == 0, world.events(random, 0.32), world.events(random, error))
    return _covers(worst_class_risk(world.tally(wrong, leaves=leaves)), max(error, 0.32))


def tied_classes_covered(world: World, random: np.random.Generator, error: float) -> bool:
    """Up to 50 classes are equally bad, so that the worst one seen is worse than any is."""
    leaves = np.arange(world.rows) * min(world.rows // 5, 50) // world.rows
    tally = world.tally(world.events(random, error), leaves=leaves)
    return _covers(worst_class_risk(tally), error)


QUANTITIES = {
    "Accuracy": accuracy_covered,
    "Cost": cost_covered,
    "Paired difference": difference_covered,
    "Worst class, of 3 rows": worst_class_covered,
    "Worst of tied classes": tied_classes_covered,
}
ERRORS = (0.01, 0.1, 0.4)
WORLDS = (
    *(World(20), World(60), World(2000)),
    *(World(21, 3), World(600, 3), World(600, 6), World(600, 12), World(3000, 30)),
)


def covered(quantity: str, world: World, error: float, runs: int) -> float:
    """The share of runs whose interval holds the truth."""
    random = np.random.default_rng(0)
    return float(np.mean([QUANTITIES[quantity](world, random, error) for _ in range(runs)]))


def verdict_rates(leads: Sequence[float], world: World, runs: int) -> dict[str, float]:
    """The share of runs with each verdict, for a claim whose parts' true leads are so many margins.

    Each method alone errs on about 2% of the rows.
    """
    random, margin = np.random.default_rng(0), verdicts.SHARE_MARGIN

    def part(lead: float) -> verdicts.Measured:
        samples = world.lead(random, 0.02 + lead * margin / 2, 0.02 - lead * margin / 2)
        return verdicts.Measured("", samples, "accuracy", margin)

    found = Counter(verdicts.verdict([part(lead) for lead in leads]) for _ in range(runs))
    names = "SUPPORTED", "PARTLY_SUPPORTED", "CONTRADICTED", "INCONCLUSIVE"
    return {name: found[name] / runs for name in (getattr(verdicts, each) for each in names)}


def main(runs: int = 1000) -> None:
    """Print the intervals' coverage, and the verdicts' rates, as Markdown tables."""
    _header("Rows", "Groups", *QUANTITIES)
    for world in WORLDS:
        least = [min(covered(name, world, each, runs) for each in ERRORS) for name in QUANTITIES]
        _row(f"{world.rows:,}", world.groups or "none", *(f"{each:.1%}" for each in least))
    print()
    claims = [0], [1], [2], [0] * 4, [1] * 4, [2] * 4, [2, 2, 2, 0]
    for index, leads in enumerate(claims):
        rates = verdict_rates(leads, World(4000), runs)
        if index == 0:
            _header("True leads, in margins", *rates)
        _row(", ".join(map(str, leads)), *(f"{each:.1%}" for each in rates.values()))


def _header(*cells: str) -> None:
    _row(*cells)
    _row(*["---"] * len(cells))


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
