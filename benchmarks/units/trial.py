"""The unit that applies a method's rule: choose models, fit on validation data, and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch

from benchmarks.config.plugins import Code
from benchmarks.execution.cache import Artifact, Cache, Checkpoint
from benchmarks.units.sweeps import Model, scores_of, sweeps_of
from benchmarks.units.unit import Unit
from lam.methods.method import Candidates
from lam.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class Trial(Unit):
    """One method at one α and seed. It stores each row's node, and the settings chosen.

    Attributes:
        candidates: For each layer, the models to choose from.
        leaves_only: Whether the tree is cut down to its leaves, so that abstaining ends a row.
        match: For DARTS alone: move λ to the point of the test curve nearest to this trial's test
            accuracy. Nothing else reads test labels.
    """

    method: Code
    alpha: Any
    candidates: Sequence[Sequence[Model]]
    leaves_only: bool = False
    match: "Trial | None" = None
    light: ClassVar[bool] = True

    def __str__(self) -> str:
        alpha = f" α={self.alpha}" if isinstance(self.alpha, float) else ""
        return f"{self.source.name} seed {self.seed}: {self.method.load().name}{alpha}"

    def describe(self) -> object:
        places = [[model.place for model in models] for models in self.candidates]
        return [self.method.describe(), self.alpha, places, self.leaves_only]

    @property
    def parents(self) -> list[Unit]:
        sweeps = [sweep for models in self.candidates for sweep in sweeps_of(models)]
        return [*sweeps, *([self.match] if self.match else [])]

    @property
    def taxonomy(self) -> Taxonomy:
        whole = self.data.taxonomy
        return Taxonomy.flat(whole.n_leaves) if self.leaves_only else whole

    def compute(self, cache: Cache, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        method = self.method.load()(self.taxonomy, self.alpha)
        candidates = [
            Candidates([model.setting for model in models], scores_of(models, cache, "validation"))
            for models in self.candidates
        ]
        with self.seeded(device):
            picks = method.select(candidates, self.data.validation.labels.clone())
            chosen = [models[pick] for models, pick in zip(self.candidates, picks, strict=True)]
            scores = {
                split: [scores_of([model], cache, split)[0] for model in chosen]
                for split in ("validation", "test")
            }
            if self.match:
                leaves = self.data.test.labels
                rival = self.match.artifact(cache).tensors["test"].long()
                wanted = self.taxonomy.is_right(rival, leaves).double().mean()
                multipliers, accuracies = method.accuracy_curve(scores["test"], leaves)
                gaps = (accuracies - wanted).abs().round(decimals=12)
                method.multiplier = float(multipliers[gaps.argmin()])
            nodes = {split: method.checked_predict(each) for split, each in scores.items()}
        rule = {name: value for name, value in vars(method).items() if isinstance(value, float)}
        rule.pop("alpha", None)
        narrow = torch.uint8 if self.taxonomy.n_nodes <= 256 else torch.int32
        return Artifact(
            {split: each.to(narrow) for split, each in nodes.items()},
            {"picks": picks, "rule": rule},
        )
