"""The unit that applies a method's rule: choose models, fit on validation data, and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from benchmarks.config.plugins import Code
from benchmarks.units.sweeps import Model, scores_of, units_of
from benchmarks.units.unit import Artifact, Artifacts, Unit
from lam.methods.method import Candidates
from lam.taxonomy import Taxonomy
from lam.training.algorithm import converged
from lam.training.loop import Checkpoint


@dataclass(frozen=True, eq=False)
class Trial(Unit):
    """One method at one α and seed. It stores each row's node.

    Its notes hold each layer's pick, the candidates that diverged, and what the rule fitted.

    Attributes:
        candidates: For each layer, the models to choose from.
        leaves_only: Whether the tree is cut down to its leaves, so that abstaining ends a row.
    """

    method: Code
    alpha: Any
    candidates: Sequence[Sequence[Model]]
    leaves_only: bool = False
    light: ClassVar[bool] = True

    def __str__(self) -> str:
        alpha = f" α={self.alpha}" if isinstance(self.alpha, float) else ""
        return f"{self.source.name} seed {self.seed}: {self.method.load().name}{alpha}"

    @property
    def kind(self) -> str:
        return "fit rules and predict"

    @property
    def classes(self) -> list[Code]:
        return [self.method]

    def describe(self) -> object:
        places = [[model.place for model in models] for models in self.candidates]
        return [self.method.describe(), self.alpha, places, self.leaves_only]

    @property
    def parents(self) -> list[Unit]:
        return units_of([model for models in self.candidates for model in models])

    @property
    def taxonomy(self) -> Taxonomy:
        whole = self.data.taxonomy
        return Taxonomy.flat(whole.n_leaves) if self.leaves_only else whole

    def adjust(self, method: Any, test_scores: list[Tensor], cache: Artifacts) -> None:
        """Called on the fitted method before it predicts."""

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        method = self.method.load()(self.taxonomy, self.alpha)
        candidates, kept, diverged = [], [], []
        for models in self.candidates:
            stacked = scores_of(models, cache, "validation")
            kept.append(places := converged(stacked, method.objective))
            diverged.append(sorted(set(range(len(models))) - set(places)))
            settings = [models[place].setting for place in places]
            candidates.append(Candidates(settings, stacked[places] if diverged[-1] else stacked))
        with self.seeded(device):
            choice = method.select(candidates, self.data.validation.labels.clone())
            picks = [places[each] for places, each in zip(kept, choice, strict=True)]
            chosen = [models[pick] for models, pick in zip(self.candidates, picks, strict=True)]
            scores = {
                split: [scores_of([model], cache, split)[0] for model in chosen]
                for split in ("validation", "test")
            }
            self.adjust(method, scores["test"], cache)
            nodes = {split: method.checked_predict(each) for split, each in scores.items()}
        rule = {name: value for name, value in vars(method).items() if isinstance(value, float)}
        rule.pop("alpha", None)
        narrow = torch.uint8 if self.taxonomy.n_nodes <= 256 else torch.int32
        return Artifact(
            {split: each.to(narrow) for split, each in nodes.items()},
            {"picks": picks, "diverged": diverged, "rule": rule},
        )
