"""The unit that applies a method's rule: choose models, fit on validation data, and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from benchmarks.config.plugins import Code
from benchmarks.data import Split
from benchmarks.units.sweeps import Model, scores_of, units_of
from benchmarks.units.unit import Artifact, Artifacts, Notes, Unit
from lam.methods.curves import Curve, Steps, risk_coverage
from lam.methods.hedging import Hedging
from lam.methods.method import Candidates, Method
from lam.taxonomy import Taxonomy
from lam.training.algorithm import converged
from lam.training.loop import Checkpoint

HELD_OUT = ("validation", "test")
# More groups than this are merged, since each costs a column of every metric's samples.
MAX_GROUPS = 50

Scores = dict[str, list[Tensor]]  # By split, as `Method.predict` takes them.


@dataclass(frozen=True, eq=False)
class Trial(Unit):
    """One method at one α and seed. It stores each row's node, and the test curve of a rule that
    has a knob. Its notes hold each layer's pick and diverged candidates, and what the rule fitted.

    Attributes:
        candidates: For each layer, the models to choose from.
        leaves_only: Whether the tree is cut down to its leaves, so that abstaining ends a row.
        accuracy: What a rule with a knob is to guarantee, in place of the least cost.
    """

    method: Code
    alpha: Any
    candidates: Sequence[Sequence[Model]]
    leaves_only: bool = False
    accuracy: float | None = None
    light: ClassVar[bool] = True

    def __str__(self) -> str:
        alpha = f" α={self.alpha}" if isinstance(self.alpha, float) else ""
        return f"{self.source.name} seed {self.seed}: {self.method.load().name}{alpha}"

    @property
    def kind(self) -> str:
        return "fit rules and predict"

    @property
    def classes(self) -> list[Code]:
        return [*self.method.parts] or [self.method]

    def describe(self) -> object:
        places = [[model.place for model in models] for models in self.candidates]
        return [self.method.describe(), self.alpha, places, self.leaves_only, self.accuracy]

    @property
    def parents(self) -> list[Unit]:
        return units_of([model for models in self.candidates for model in models])

    @property
    def taxonomy(self) -> Taxonomy:
        whole = self.data.taxonomy
        return Taxonomy.flat(whole.n_leaves) if self.leaves_only else whole

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        method = self.method.load()(self.taxonomy, self.alpha)
        if isinstance(method, Hedging):
            method.accuracy = self.accuracy or method.accuracy
            method.groups = self.data.validation.groups if self.data.grouped else None
        with self.seeded(device):
            scores, notes = self.fit(method, cache)
            nodes = {split: method.checked_predict(each) for split, each in scores.items()}
            steps = method.steps(scores["test"]) if isinstance(method, Hedging) else None
        narrow = torch.uint8 if self.taxonomy.n_nodes <= 256 else torch.int32
        tensors = {split: each.to(narrow) for split, each in nodes.items()}
        if steps:  # One fold's curve is of no use: its steps are joined with the others'.
            tensors |= steps._asdict() if self.data.folds > 1 else self.traced(steps)
        rule = {name: value for name, value in vars(method).items() if isinstance(value, float)}
        rule.pop("alpha", None)
        return Artifact(tensors, notes | {"rule": rule})

    def fit(self, method: Method, cache: Artifacts) -> tuple[Scores, Notes]:
        """Have the method choose its models and fit its rule. Returns their scores."""
        candidates, kept, diverged = [], [], []
        for models in self.candidates:
            stacked = scores_of(models, cache, "validation")
            kept.append(places := converged(stacked, models[0].sweep.objective.load()))
            diverged.append(sorted(set(range(len(models))) - set(places)))
            settings = [models[place].setting for place in places]
            candidates.append(Candidates(settings, stacked[places] if diverged[-1] else stacked))
        self.method.load()  # Its objective may have been another plug-in's.
        choice = method.select(candidates, self.data.validation.labels.clone())
        picks = [places[each] for places, each in zip(kept, choice, strict=True)]
        chosen = [models[pick] for models, pick in zip(self.candidates, picks, strict=True)]
        scores = {split: [scores_of([m], cache, split)[0] for m in chosen] for split in HELD_OUT}
        return scores, {"picks": picks, "diverged": diverged}

    def traced(self, steps: Steps) -> dict[str, Tensor]:
        test = self.data.test
        return risk_coverage(self.taxonomy, steps, test.labels, groups_of(test))._asdict()

    def curve(self, cache: Artifacts) -> Curve | None:
        stored = self.artifact(cache).tensors
        return Curve(*(stored[name] for name in Curve._fields)) if "haurc" in stored else None


@dataclass(frozen=True, eq=False)
class SavedTrial(Trial):
    """A rule on scores that a user saved. They are its one model, so it has no candidates."""

    def fit(self, method: Method, cache: Artifacts) -> tuple[Scores, Notes]:
        scores = {split: [getattr(self.data, split).inputs] for split in HELD_OUT}
        if self.plugins:  # The rules that follow read the same memory.
            scores = {split: [each.clone()] for split, (each,) in scores.items()}
        model = Candidates([{}], scores["validation"][0][None])
        method.select([model], self.data.validation.labels.clone())
        return scores, {"picks": [], "diverged": []}


def groups_of(split: Split) -> Tensor:
    """The group (rows,) with which an interval leaves each row out."""
    return split.groups % MAX_GROUPS
