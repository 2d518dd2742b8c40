"""Follows Algorithm 2 on arrays that fit in memory."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from lam.methods.method import Candidates, Method
from lam.taxonomy import Taxonomy
from lam.training.algorithm import Problem, Start, Training, converged, trainings
from lam.training.network import Network, infer
from lam.training.schedule import Stage


class Rows(NamedTuple):
    """Features (rows, columns) and their true leaves (rows,)."""

    inputs: Tensor
    leaves: Tensor


class Stack(NamedTuple):
    """Trained models to choose from, and each one's network and place in it."""

    candidates: Candidates
    places: list[tuple[Network, int]]

    def network(self, pick: int) -> Network:
        network, place = self.places[pick]
        return deepcopy(network).keep([place])


@dataclass(frozen=True)
class Fitting:
    """Trains perceptrons with `hidden` widths for any method, from `seed` alone.

    `stages` are named as in `Training`, and `grid_points` is a cap on each axis of a grid.
    """

    taxonomy: Taxonomy
    training: Rows
    validation: Rows
    hidden: Sequence[int]
    stages: Mapping[str, Stage]
    seed: int
    grid_points: int | None = None

    def stacks(self, method: type[Method], alpha: Any) -> list[Stack]:
        """A stack for each layer that `method` trains, from the leaves up."""
        trained: Callable[[Training], Stack] = cache(lambda each: self._train(each, trained))
        layers = trainings(method, alpha, self.taxonomy, is_linear=not self.hidden)
        return [_joined([trained(each) for each in layer]) for layer in layers]

    def _train(self, training: Training, trained: Callable[[Training], Stack]) -> Stack:
        stage, inputs = self.stages[training.stage_among(self.stages)], self.training.inputs
        alpha = {} if training.alpha is None else {"alpha": training.alpha}
        settings = [each | alpha for each in training.settings(stage, {}, self.grid_points)]
        start = None
        if training.start:
            (candidates, places), layer = trained(training.start), training.start.layer
            best = self._problem(training.start).best(candidates.settings, candidates.scores)
            start = Start(*places[best], layer, candidates.scores[best])
        problem = self._problem(training)
        generator = torch.Generator().manual_seed(self.seed + training.layer)
        widths = [inputs.shape[1], *self.hidden]
        network = problem.new_network(widths, len(settings), generator=generator).to(inputs.dtype)
        with torch.enable_grad():
            problem.train(network, settings, inputs, training.schedule(stage), self.seed, start)
        scores = infer(network, self.validation.inputs, "cpu")
        kept = converged(scores, training.objective)
        candidates = Candidates([settings[place] for place in kept], scores[kept])
        return Stack(candidates, [(network, place) for place in kept])

    def _problem(self, training: Training) -> Problem:
        leaves = self.training.leaves, self.validation.leaves
        return Problem(training.objective, self.taxonomy, training.layer, *leaves)


def _joined(stacks: Sequence[Stack]) -> Stack:
    settings = [setting for each in stacks for setting in each.candidates.settings]
    scores = torch.cat([each.candidates.scores for each in stacks])
    return Stack(Candidates(settings, scores), [place for each in stacks for place in each.places])
