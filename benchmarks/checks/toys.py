"""Tiny tasks on which a method is checked."""

from typing import NamedTuple

import torch

from lam.taxonomy import Taxonomy
from lam.training.in_memory import Rows

TREES = {
    "flat": Taxonomy.flat(5),
    # Three depths, and the names x and y under two parents each.
    "ragged": Taxonomy.from_paths(map(tuple, ["axp", "axq", "ay", "bx", "by", "bz", "c"])),
    "two-class": Taxonomy.flat(2),
}
# One on each side of ½, where the abstention game changes its form.
ALPHAS = (0.2, 0.7)


class Toy(NamedTuple):
    taxonomy: Taxonomy
    training: Rows
    validation: Rows
    test: Rows


def toy(taxonomy: Taxonomy) -> Toy:
    """Overlapping classes of unequal sizes, so that a model is sure of some rows but not all."""
    generator = torch.Generator().manual_seed(0)
    classes = taxonomy.n_leaves
    cycle = torch.cat([torch.arange(classes), torch.arange(classes // 2)])

    def draw(rows: int) -> Rows:
        leaves = cycle[torch.randperm(rows, generator=generator) % len(cycle)]
        noise = torch.randn(rows, classes, generator=generator)
        return Rows(2 * torch.eye(classes)[leaves] + noise, leaves)

    return Toy(taxonomy, draw(120), draw(80), draw(40))


def with_rare_classes(task: Toy) -> Toy:
    """The last class loses its training rows, and the first its validation rows."""

    def without(rows: Rows, leaf: int) -> Rows:
        return Rows(*(part[rows.leaves != leaf] for part in rows))

    training = without(task.training, task.taxonomy.n_leaves - 1)
    return task._replace(training=training, validation=without(task.validation, 0))
