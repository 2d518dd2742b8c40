"""The units that train: a sweep of models over their settings, and a frozen trunk's features."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.config.plugins import Code
from benchmarks.execution.cache import Artifact, Cache, Checkpoint
from benchmarks.models.trunks import Trunk
from benchmarks.units.unit import Unit
from lam.methods.objective import CrossEntropy, Objective, Setting
from lam.training.loop import class_shares, train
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
        features: What the models read in place of the data's inputs, if anything.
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

    def describe(self) -> object:
        network = [self.hidden, self.trunk, self.augmentation]
        training = [self.objective.describe(), self.settings, asdict(self.schedule)]
        return [self.layer, network, training, [model.place for model in self.start]]

    @property
    def parents(self) -> list[Unit]:
        return [*sweeps_of(self.start), *([self.features] if self.features else [])]

    def compute(self, cache: Cache, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        inputs = self.inputs(cache, "train")
        with self.seeded(device, self.layer) as seed:
            network = self.new_network(inputs, pretrained=not self.start)
            objective, target = self.new_objective(), self.target("train")
            if self.start:
                self._warm_start(network, objective, cache)
            # Photos stay on disk. All else is small enough to live on the device.
            if not (self.trunk and self.data.kind == "photo"):
                inputs = inputs.to(device)
            train(network.to(device), objective, inputs, target, self.schedule, seed, checkpoint)
        # Without a trunk, scores take less time to compute again than room to store.
        if not self.trunk:
            return Artifact(network.state_dict())
        scores = {split: infer(network, self.inputs(cache, split), device) for split in SPLITS[1:]}
        has_layers_above = objective.layerwise and self.layer == 0 < self.data.taxonomy.depth - 1
        is_a_start = type(objective) is CrossEntropy or has_layers_above
        return Artifact(scores | (network.state_dict() if is_a_start else {}))

    def inputs(self, cache: Cache, split: str) -> Tensor:
        if self.features:
            return self.features.artifact(cache).tensors[split]
        return getattr(self.data, split).inputs

    def target(self, split: str) -> Tensor:
        return self.data.taxonomy.labels_at(self.layer, getattr(self.data, split).labels)

    def new_objective(self) -> Objective:
        shares = class_shares(self.target("train"), self.data.taxonomy.sizes[self.layer])
        return self.objective.load()(self.settings, shares)

    def new_network(self, inputs: Tensor, pretrained: bool = False) -> Network:
        trunk = Trunk(self.trunk, self.augmentation, pretrained) if self.trunk else None
        outputs = self.data.taxonomy.sizes[self.layer] + self.objective.load().extra_outputs
        widths = [trunk.width if trunk else inputs.shape[1], *self.hidden, outputs]
        return Network(widths, len(self.settings), trunk)

    def network(self, cache: Cache) -> Network:
        """The trained stack."""
        with torch.random.fork_rng([]):
            network = self.new_network(self.inputs(cache, "validation"))
        stored = self.artifact(cache).tensors
        network.load_state_dict({name: stored[name] for name in network.state_dict()})
        return network

    def _warm_start(self, network: Network, objective: Objective, cache: Cache) -> None:
        best = best_of(self.start, cache)
        scores, target = scores_of([best], cache, "validation")[0], self.target("validation")
        head = objective.head_start(scores, target) if best.sweep.layer == self.layer else ()
        network.start_from(best.sweep.network(cache), best.place, *head)


@dataclass(frozen=True, eq=False)
class Features(Unit):
    """Every row through a frozen trunk: that of the best `start`, or else a pretrained one."""

    trunk: str
    start: Sequence[Model]

    def __str__(self) -> str:
        return f"{self.source.name} seed {self.seed}: features of {self.trunk}"

    def describe(self) -> object:
        return self.trunk

    @property
    def parents(self) -> list[Unit]:
        return [*sweeps_of(self.start)]

    def compute(self, cache: Cache, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        if self.start:
            trunk = best_of(self.start, cache).sweep.network(cache).trunk
        else:
            trunk = Trunk(self.trunk, pretrained=True)
        features = {
            split: infer(trunk, getattr(self.data, split).inputs, device) for split in SPLITS
        }
        # One scale for all columns: a scale for each would blow up those that are nearly dead.
        mean = features["train"].mean(0)
        scale = (features["train"] - mean).std()
        return Artifact({split: (each - mean) / scale for split, each in features.items()})


def sweeps_of(models: Sequence[Model]) -> list[Sweep]:
    return list(dict.fromkeys(model.sweep for model in models))


def scores_of(models: Sequence[Model], cache: Cache, split: str) -> Tensor:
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


def best_of(models: Sequence[Model], cache: Cache) -> Model:
    """The model that its objective's criterion likes best on validation data."""
    sweep = models[0].sweep
    objective, target = sweep.new_objective(), sweep.target("validation")
    pairs = zip(models, scores_of(models, cache, "validation"), strict=True)
    return min(pairs, key=lambda pair: objective.criterion(pair[1], target, pair[0].setting))[0]


@lru_cache(maxsize=16)
def _score(sweep: Sweep, cache: Cache, split: str, places: tuple[int, ...]) -> Tensor:
    return infer(sweep.network(cache).keep(places), sweep.inputs(cache, split), "cpu")
