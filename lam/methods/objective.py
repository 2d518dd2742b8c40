"""The first half of the method contract: what a model is trained to minimise."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, Self

import torch
from torch import Tensor, nn

from lam.methods.calibration import calibrated_log_loss, fit_temperature
from lam.taxonomy import Taxonomy

Grid = Mapping[str, Sequence[float]]
Setting = dict[str, Any]


class Objective(nn.Module):
    """A training loss for a stack of models, one for each setting that is being tried.

    A subclass writes `forward` and declares what it needs in the class attributes. Any state
    belongs in buffers, so that it follows the models to their device and into checkpoints.

    Attributes:
        grid: The objective's own settings and the values to try, each crossed with every
            learning rate. The trainer acts on two names itself: `weight_decay`, and `shrink`,
            the factor on the calibrated cross-entropy head that training starts from.
        extra_outputs: Outputs beyond one per class.
        layerwise: Whether each layer of the taxonomy gets a model, or the leaves alone.
        full_batch: Whether a step should see all training rows, as far as the profile allows.
        uses_alpha: Whether a model is trained for each abstaining cost, the setting `alpha`.
        max_rows: For a slow loss, the most rows that one model may see, over all its steps.
        settings: One setting per model.
        shares: (classes,), each class's share of the training rows.
        layer: The layer of `taxonomy` whose nodes are the classes.
    """

    grid: Grid = {}
    extra_outputs: int = 0
    layerwise: bool = False
    full_batch: bool = False
    uses_alpha: bool = False
    max_rows: int | None = None
    shares: Tensor
    layer: int = 0

    def __init__(self, settings: Sequence[Setting], shares: Tensor) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("shares", shares)
        for name, value in settings[0].items():
            if not isinstance(value, Sequence):
                column = shares.new_tensor([[setting[name]] for setting in settings])
                self.register_buffer(f"_{name}", column)

    @classmethod
    def build(
        cls, settings: Sequence[Setting], shares: Tensor, taxonomy: Taxonomy, layer: int = 0
    ) -> Self:
        """An objective that knows its `taxonomy` and `layer` already in `__init__`."""
        objective = cls.__new__(cls)
        vars(objective).update(taxonomy=taxonomy, layer=layer)
        cls.__init__(objective, settings, shares)
        return objective

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The whole tree, which is flat unless `build` gave one."""
        return Taxonomy.flat(len(self.shares))

    @classmethod
    def outputs(cls, taxonomy: Taxonomy, layer: int) -> int:
        """How many scores a model of this layer gives for each row."""
        return taxonomy.sizes[layer] + cls.extra_outputs

    @classmethod
    def keeps_head(cls, taxonomy: Taxonomy, layer: int) -> bool:
        """Whether the outputs are the classes and any extra ones, so that training can go on from
        a cross-entropy head. If not, a new last layer is trained on the warm-up's schedule."""
        return cls.outputs(taxonomy, layer) == taxonomy.sizes[layer] + cls.extra_outputs

    @classmethod
    def logits(cls, scores: Tensor, taxonomy: Taxonomy) -> Tensor:
        """From a leaf model's scores (rows, outputs) to logits, with a column for each leaf or else
        for each node in `taxonomy.real`. P(v) is their softmax's mass on v and all below it."""
        return scores[:, : taxonomy.n_leaves]

    def setting(self, name: str) -> Tensor:
        """Each model's value of one setting, as (models, 1)."""
        if name not in self.settings[0]:
            remedy = "set `uses_alpha = True`" if name == "alpha" else "add it to the `grid`"
            raise ValueError(f"{type(self).__name__} has no setting {name!r}; {remedy}")
        return self.get_buffer(f"_{name}")

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        """Map scores (models, rows, outputs) and classes (rows,) to (models, rows) or (models,)."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(scores, target)")

    def head_start(self, scores: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """How each model takes over a cross-entropy head with these validation scores: a factor
        that calibrates and then shrinks it, if its setting asks for that, and `extra_offsets`."""
        temperature = fit_temperature(scores, target)
        scales = [each.get("shrink", temperature) / temperature for each in self.settings]
        return scores.new_tensor(scales), self.extra_offsets(scores)

    def extra_offsets(self, scores: Tensor) -> Tensor:
        """How far above the mean class score each model's extra outputs start, as (models,), given
        the validation scores (rows, classes) of the model that training starts from."""
        return scores.new_zeros(len(self.settings))

    def criterion(self, scores: Tensor, target: Tensor, setting: Setting) -> float:
        """Judge one model's validation scores (rows, outputs). Later training starts from the
        model with the lowest value."""
        return calibrated_log_loss(scores[:, : len(self.shares)], target)


def cross_entropy(scores: Tensor, target: Tensor) -> Tensor:
    """Each model's cross-entropy on each row: (models, rows, classes) to (models, rows)."""
    return nn.functional.cross_entropy(scores.mT, target.expand(len(scores), -1), reduction="none")


def class_means(losses: Tensor, target: Tensor, classes: int) -> Tensor:
    """Average (models, rows) within each class, to (models, classes). An absent class gets 0."""
    counts = losses.new_zeros(classes).index_add_(0, target, torch.ones_like(losses[0]))
    return losses.new_zeros(len(losses), classes).index_add(1, target, losses) / counts.clamp(min=1)


class CrossEntropy(Objective):
    """The default objective, and the warm-up that every other starts from."""

    grid: Grid = {"weight_decay": (0.01, 0.1, 0.5, 2.0)}

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        return cross_entropy(scores, target)


def expand(grid: Grid, points: int | None = None) -> list[Setting]:
    """Every combination of a grid's values, or of the middle `points` of each.

    The first name varies slowest. Values come from the middle outwards, so that a tie between
    settings never goes to the edge of the grid.
    """

    def middle_first(values: Sequence[float]) -> list[float]:
        order = sorted(range(len(values)), key=lambda i: abs(i - (len(values) - 1) / 2))
        return [values[i] for i in order[:points]]

    combinations = product(*map(middle_first, grid.values()))
    return [dict(zip(grid, values, strict=True)) for values in combinations]
