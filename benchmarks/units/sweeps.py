"""The units that train: a sweep of models over their settings, and a frozen trunk's features."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.config.plugins import Code
from benchmarks.models.precision import quick_products
from benchmarks.models.pretrained import is_pretrained, weights_of
from benchmarks.models.trunks import LastStages, Trunk
from benchmarks.units.unit import Artifact, Artifacts, Unit
from lam.methods.objective import CrossEntropy, Setting
from lam.training.algorithm import Problem, Start
from lam.training.loop import Checkpoint
from lam.training.network import Network, infer
from lam.training.schedule import Schedule

SPLITS = ("train", "validation", "test")


class Model(NamedTuple):
    """One model of a sweep."""

    sweep: "Sweep"
    place: int

    @property
    def setting(self) -> Setting:
        return self.sweep.settings[self.place]


@dataclass(frozen=True, eq=False)
class Sweep(Unit):
    """Trains one model for each setting, on one layer's labels, as one stack.

    Attributes:
        trunk: The image network that is trained too, if any. The sweep then has one setting.
        features: What the models read in place of the data's inputs, if anything. With a trunk,
            they are the input of its last stages.
        start: Training starts from the best of these. If that is a model of another layer, as
            for the upper layers in Algorithm 2, the last layer is new.
        stage: The profile's name for the schedule, for messages.
    """

    layer: int
    objective: Code
    settings: Sequence[Setting]
    schedule: Schedule
    hidden: Sequence[int]
    trunk: str
    augmentation: str
    features: "Features | None"
    start: Sequence[Model]
    stage: str

    def __str__(self) -> str:
        alphas = sorted({s["alpha"] for s in self.settings if isinstance(s.get("alpha"), float)})
        return (
            f"{self.source.name} seed {self.seed} layer {self.layer}: {self.objective.name}"
            f"{f' α={alphas}' if alphas else ''}, {len(self.settings)} × {self.trunk or 'model'}"
        )

    @property
    def kind(self) -> str:
        model = self.trunk.partition(".")[0] or ("MLP" if self.hidden else "linear")
        return f"train {model}: {self.objective.name}"

    @property
    def classes(self) -> list[Code]:
        return [self.objective]

    def describe(self) -> object:
        network = [self.hidden, _trunk(self, self.trunk), self.augmentation]
        training = [self.objective.describe(), self.settings, asdict(self.schedule)]
        return [self.layer, network, training, [model.place for model in self.start]]

    @property
    def parents(self) -> list[Unit]:
        return [*units_of(self.start), *([self.features] if self.features else [])]

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        inputs, start = self.inputs(cache, "train"), self._start(cache)
        with self.seeded(device, self.layer) as seed:
            network, problem = self.new_network(inputs, pretrained=not start), self.problem()
            # Photos stay on disk. All else is small enough to live on the device.
            if self.features or self.data.kind != "photo":
                inputs = inputs.to(device)
            how = self.schedule, seed, start, checkpoint, device
            with quick_products() if self.features or self.hidden else nullcontext():
                problem.train(network, self.settings, inputs, *how)
        # Without a trunk, scores take less time to compute again than room to store.
        if not self.trunk:
            return Artifact(network.state_dict())
        scores = {split: infer(network, self.inputs(cache, split), device) for split in SPLITS[1:]}
        objective = problem.objective
        has_layers_above = objective.layerwise and self.layer == 0 < self.data.taxonomy.depth - 1
        is_a_start = objective is CrossEntropy or has_layers_above
        return Artifact(scores | (network.state_dict() if is_a_start else {}))

    def inputs(self, cache: Artifacts, split: str) -> Tensor:
        if self.features:
            return self.features.artifact(cache).tensors[split]
        return getattr(self.data, split).inputs

    def problem(self) -> Problem:
        leaves = self.data.train.labels, self.data.validation.labels
        return Problem(self.objective.load(), self.data.taxonomy, self.layer, *leaves)

    def new_network(self, inputs: Tensor, pretrained: bool = False) -> Network:
        trunk: Trunk | LastStages | None = None
        if self.trunk:
            whole = Trunk(self.trunk, self.augmentation, pretrained, self.source.pixels)
            trunk = whole.cut(self.features.stages) if self.features else whole
        widths = [trunk.width if trunk else inputs.shape[1], *self.hidden]
        return self.problem().new_network(widths, len(self.settings), trunk)

    def network(self, cache: Artifacts) -> Network:
        """The trained stack."""
        with torch.random.fork_rng([]):
            network = self.new_network(self.inputs(cache, "validation"))
        stored = self.artifact(cache).tensors
        network.load_state_dict({name: stored[name] for name in network.state_dict()})
        return network

    def _start(self, cache: Artifacts) -> Start | None:
        if not self.start:
            return None
        best = best_of(self.start, cache)
        scores = scores_of([best], cache, "validation")[0]
        return Start(best.sweep.network(cache), best.place, best.sweep.layer, scores)


@dataclass(frozen=True, eq=False)
class Features(Unit):
    """Every row through a frozen trunk: that of the best `start`, or else a pretrained one.

    With `stages`, the trunk's last so many stages are left out, for sweeps to train.
    """

    trunk: str
    start: Sequence[Model]
    stages: int = 0

    def __str__(self) -> str:
        return f"{self.source.name} seed {self.seed}: features of {self.trunk}"

    def describe(self) -> object:
        return [_trunk(self, self.trunk), self.stages]

    @property
    def parents(self) -> list[Unit]:
        return units_of(self.start)

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        if self.start:
            best = best_of(self.start, cache).sweep
            trunk, inputs = (
                best.network(cache).trunk,
                {each: best.inputs(cache, each) for each in SPLITS},
            )
        else:
            inputs = {split: getattr(self.data, split).inputs for split in SPLITS}
            trunk = pretrained = Trunk(self.trunk, pretrained=True, side=self.source.pixels)
            if self.stages:
                pretrained.cut(self.stages)
                return Artifact({k: infer(trunk, v, device).half() for k, v in inputs.items()})
        features = {split: infer(trunk, each, device) for split, each in inputs.items()}
        # One scale for all columns: a scale for each would blow up those that are nearly dead.
        mean = features["train"].mean(0)
        scale = (features["train"] - mean).std()
        return Artifact({split: (each - mean) / scale for split, each in features.items()})


def _trunk(unit: Unit, name: str) -> object:
    return [name, unit.source.pixels, weights_of(name)] if is_pretrained(name) else name


def units_of(models: Sequence[Model]) -> list[Unit]:
    """The units that the models' scores are computed from."""
    units = (unit for model in models for unit in (model.sweep, model.sweep.features))
    return list(dict.fromkeys(filter(None, units)))


def scores_of(models: Sequence[Model], cache: Artifacts, split: str) -> Tensor:
    """The models' scores (models, rows, outputs) on the validation or test rows."""
    parts = []
    for sweep, run in groupby(models, lambda model: model.sweep):
        places = tuple(model.place for model in run)
        parts.append(
            sweep.artifact(cache).tensors[split]
            if sweep.trunk
            else _score(sweep, cache, split, places)
        )
    return torch.cat([part.mT for part in parts]).mT


def best_of(models: Sequence[Model], cache: Artifacts) -> Model:
    """The model that its objective's criterion likes best on validation data."""
    settings, scores = [model.setting for model in models], scores_of(models, cache, "validation")
    return models[models[0].sweep.problem().best(settings, scores)]


@lru_cache(maxsize=16)
def _score(sweep: Sweep, cache: Artifacts, split: str, places: tuple[int, ...]) -> Tensor:
    return infer(sweep.network(cache).keep(places), sweep.inputs(cache, split), "cpu")
