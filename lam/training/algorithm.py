"""The training half of the paper's Algorithm 2: what is trained, from what, and how it starts.

The estimators follow it in memory, and the harness as cached units.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from lam.methods.method import Method
from lam.methods.objective import CrossEntropy, Grid, Objective, Setting, expand
from lam.taxonomy import Taxonomy
from lam.training.loop import Checkpoint, class_shares, train
from lam.training.network import Network
from lam.training.schedule import Schedule, Stage

_FALLBACKS = {"new_head": "warm_up", "full_batch": "tune"}


@dataclass(frozen=True)
class Training:
    """One objective on one layer and α, with a model for each setting.

    Attributes:
        stage: `warm_up` is cross-entropy from new weights, and `pretrain` the same for a trunk
            that is then frozen. `new_head` is cross-entropy on an upper layer, from the leaf model
            with a new last layer. `tune` or `full_batch` is the objective itself, unless it has
            outputs of its own and so takes `warm_up`.
        start: The training whose best model this one starts from.
    """

    objective: type[Objective]
    layer: int
    stage: str
    alpha: Any = None
    start: "Training | None" = None

    def stage_among(self, stages: Mapping[str, Stage]) -> str:
        """`new_head` and `full_batch` need be given only if they differ."""
        return self.stage if self.stage in stages else _FALLBACKS[self.stage]

    def settings(self, stage: Stage, changes: Grid, points: int | None) -> list[Setting]:
        """The stage's rates crossed with the objective's grid, less α. See `expand`."""
        grid = {**self.objective.grid, **changes}
        # A warm-up that only repeats its schedule's weight decay is the same work as a `pretrain`.
        repeats = self.objective is CrossEntropy and grid == {"weight_decay": (stage.weight_decay,)}
        own = {} if repeats or self.stage in ("pretrain", "new_head") else grid
        return expand({"lr": stage.rates, **own}, points)

    def schedule(self, stage: Stage, max_steps: int | None = None) -> Schedule:
        schedule, max_rows = stage.schedule(max_steps), self.objective.max_rows
        return schedule.capped(max_rows) if max_rows else schedule


def trainings(
    method: type[Method], alpha: Any, taxonomy: Taxonomy, is_linear: bool, leaves_only: bool = False
) -> list[list[Training]]:
    """The trainings that a method chooses from: for each layer that it trains, from the leaves up,
    and then for each of its companions.

    `is_linear` says that nothing below the last layer is trained, so that layers share nothing.
    """

    def training(objective: type[Objective], layer: int, alpha: Any) -> Training:
        start = Training(CrossEntropy, layer, "warm_up")
        if objective is CrossEntropy:
            return start
        if layer and not is_linear:
            start = Training(CrossEntropy, layer, "new_head", start=training(objective, 0, alpha))
        if not objective.keeps_head(taxonomy, layer):
            # A new last layer needs as long as cross-entropy's own had.
            return Training(objective, layer, "warm_up", alpha, None if is_linear else start)
        stage = "full_batch" if objective.full_batch else "tune"
        return Training(objective, layer, stage, alpha, start)

    def choices(objective: type[Objective], layer: int) -> list[Training]:
        alphas = dict.fromkeys([alpha, *method.alpha_grid]) if objective.uses_alpha else [None]
        return [training(objective, layer, each) for each in alphas]

    layerwise = method.objective.layerwise and method.reads_layers and not leaves_only
    own = [choices(method.objective, layer) for layer in range(taxonomy.depth if layerwise else 1)]
    return own + [choices(companion, 0) for companion in method.companions]


class Start(NamedTuple):
    """The model at `place` in a trained stack, its layer, and its validation scores."""

    network: Network
    place: int
    layer: int
    scores: Tensor


@dataclass(frozen=True, eq=False)
class Problem:
    """An objective on one layer's labels, given the training and validation rows' true leaves."""

    objective: type[Objective]
    taxonomy: Taxonomy
    layer: int
    training_leaves: Tensor
    validation_leaves: Tensor

    def new_network(
        self,
        widths: Sequence[int],
        models: int,
        trunk: nn.Module | None = None,
        generator: torch.Generator | None = None,
    ) -> Network:
        """`widths` are those below the output."""
        outputs = self.objective.outputs(self.taxonomy, self.layer)
        return Network([*widths, outputs], models, trunk, generator)

    def train(
        self,
        network: Network,
        settings: Sequence[Setting],
        inputs: Tensor,
        schedule: Schedule,
        seed: int,
        start: Start | None,
        checkpoint: Checkpoint | None = None,
        device: torch.device | str = "cpu",
    ) -> None:
        """Train a new network. A start with other outputs leaves the last layer new."""
        objective = self._new_objective(settings)
        if start:
            keeps = start.layer == self.layer and objective.keeps_head(self.taxonomy, self.layer)
            held_out = self._labels(self.validation_leaves)
            head = objective.head_start(start.scores, held_out) if keeps else ()
            network.start_from(start.network, start.place, *head)
        target = self._labels(self.training_leaves)
        train(network.to(device), objective, inputs, target, schedule, seed, checkpoint)

    def best(self, settings: Sequence[Setting], scores: Tensor) -> int:
        """The model that the objective's criterion prefers, by validation scores."""
        objective, held_out = self._new_objective(settings), self._labels(self.validation_leaves)

        def criterion(model: int) -> float:
            value = objective.criterion(scores[model], held_out, settings[model])
            return math.inf if math.isnan(value) else value

        return min(converged(scores, self.objective), key=criterion)

    def _new_objective(self, settings: Sequence[Setting]) -> Objective:
        shares = class_shares(self._labels(self.training_leaves), self.taxonomy.sizes[self.layer])
        return self.objective.build(settings, shares, self.taxonomy, self.layer)

    def _labels(self, leaves: Tensor) -> Tensor:
        return self.taxonomy.labels_at(self.layer, leaves)


def converged(scores: Tensor, objective: type[Objective]) -> list[int]:
    """The models whose scores (models, rows, outputs) are finite. The others lose every choice."""
    models = scores.sum((1, 2)).isfinite().nonzero()[:, 0].tolist()
    if not models:
        raise FloatingPointError(
            f"the loss of {objective.__name__} became NaN or infinite with every setting"
        )
    return models
