"""The training half of the paper's Algorithm 2, on arrays that fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from lam.methods.method import Candidates
from lam.methods.objective import CrossEntropy, Grid, Objective, expand
from lam.taxonomy import Taxonomy
from lam.training.loop import Schedule, class_shares, train
from lam.training.network import Network, infer


class Rows(NamedTuple):
    """Features (rows, columns) and their true leaves (rows,)."""

    inputs: Tensor
    leaves: Tensor


class Stage(NamedTuple):
    """A schedule, and the learning rates to try on it."""

    schedule: Schedule
    rates: Sequence[float]


class Stack(NamedTuple):
    """One layer's trained models. `best` is the one that their objective's criterion prefers."""

    layer: int
    network: Network
    candidates: Candidates
    best: int


@dataclass(frozen=True)
class Fitting:
    """Trains perceptrons with `hidden` widths for any objective, from `seed` alone.

    Attributes:
        warm_up: Cross-entropy on the leaves, from which every other objective starts.
        new_head: Cross-entropy on an upper layer, from the best leaf model with a new last layer.
        tune: The objective itself.
        grid_points: A cap on each axis of a grid.
    """

    taxonomy: Taxonomy
    training: Rows
    validation: Rows
    hidden: Sequence[int]
    warm_up: Stage
    new_head: Stage
    tune: Stage
    seed: int
    grid_points: int | None = None

    def stacks(self, objective: type[Objective], alphas: Sequence[float]) -> list[Stack]:
        """A stack for each layer that `objective` trains, from the leaves up."""
        warm = self._train(CrossEntropy, CrossEntropy.grid, self.warm_up, 0, None)
        if objective is CrossEntropy:
            return [warm]
        grid = {**objective.grid, **({"alpha": alphas} if objective.uses_alpha else {})}
        stacks = [self._train(objective, grid, self.tune, 0, warm)]
        for layer in range(1, self.taxonomy.depth if objective.layerwise else 1):
            # A linear model is all head, so an upper layer needs a whole warm-up of its own.
            stage = self.new_head if self.hidden else self.warm_up
            warm = self._train(CrossEntropy, {}, stage, layer, stacks[0])
            stacks.append(self._train(objective, grid, self.tune, layer, warm))
        return stacks

    def _train(
        self, kind: type[Objective], grid: Grid, stage: Stage, layer: int, start: Stack | None
    ) -> Stack:
        classes, inputs = self.taxonomy.sizes[layer], self.training.inputs
        target = self.taxonomy.labels_at(layer, self.training.leaves)
        held_out = self.taxonomy.labels_at(layer, self.validation.leaves)
        settings = expand({"lr": stage.rates, **grid}, self.grid_points)
        widths = [inputs.shape[1], *self.hidden, classes + kind.extra_outputs]
        with torch.random.fork_rng([]), torch.enable_grad():
            # Not torch.manual_seed, which would also reseed every GPU.
            torch.default_generator.manual_seed(self.seed + layer)
            network = Network(widths, len(settings)).to(inputs.dtype)
            objective = kind(settings, class_shares(target, classes))
            if start:
                scores = start.candidates.scores[start.best]
                head = objective.head_start(scores, held_out) if start.layer == layer else ()
                network.start_from(start.network, start.best, *head)
            train(network, objective, inputs, target, stage.schedule, self.seed)
        scores = infer(network, self.validation.inputs, "cpu")
        criteria = [
            objective.criterion(each, held_out, setting)
            for each, setting in zip(scores, settings, strict=True)
        ]
        return Stack(layer, network, Candidates(settings, scores), criteria.index(min(criteria)))
