"""Which units a method needs on one task and seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from benchmarks.config.plugins import Code
from benchmarks.config.profile import Profile
from benchmarks.data import load
from benchmarks.models.pretrained import is_pretrained
from benchmarks.units.matched import MatchedTrial
from benchmarks.units.sweeps import Features, Model, Sweep, best_of
from benchmarks.units.task import Task
from benchmarks.units.trial import SavedTrial, Trial
from benchmarks.units.unit import Artifacts, Notes, Unit
from lam.methods.alpha_search import START
from lam.methods.layerwise import LAM
from lam.methods.method import Method
from lam.methods.objective import CrossEntropy
from lam.training.algorithm import Training, trainings


@dataclass(eq=False)
class Plan:
    """Turns Algorithm 2's trainings into units, and computes nothing.

    Where the profile tunes once, `first` is the first seed's plan, and this one keeps only the
    settings chosen there. Until those are `finished`, as in a dry run, it keeps the first of each.
    """

    task: Task
    seed: int
    profile: Profile
    cache: Artifacts
    finished: Callable[[Unit], Notes | None]
    first: "Plan | None" = None

    def __post_init__(self) -> None:
        self.source, self.recipe = self.task.source, self.task.recipe
        # Nothing below the last layer is trained.
        self._is_linear = not self.recipe.hidden and (self.recipe.frozen or not self.recipe.trunk)
        stages = self.recipe.trained_stages
        self._lower = Features(self.source, 0, self.recipe.trunk, [], stages) if stages else None
        # Many trials share their models, and a key is costly to compute.
        self._stack: Callable[..., list[Model]] = cache(self._new_stack)
        self._start: Callable[[Training], list[Model]] = cache(self._new_start)
        self._winner: Callable[[Training], int] = cache(self._new_winner)
        self.features = cache(self._new_features)

    def trial(
        self,
        method: type[Method],
        alpha: Any,
        leaves_only: bool = False,
        accuracy: float | None = None,
    ) -> Trial:
        kind: type[Trial] = SavedTrial
        candidates = []
        if load(self.source).kind != "scores":
            # A per-class α differs by seed, so it takes the settings chosen for the search's start.
            tuned = START if isinstance(alpha, tuple) else alpha
            first = self.first.trial(method, tuned, leaves_only, accuracy) if self.first else None
            kind, candidates = Trial, self._candidates(method, alpha, leaves_only, first)
        alpha = alpha if method.uses_alpha or method.objective.uses_alpha else None
        own = Code.of(method), alpha, candidates, leaves_only, accuracy
        return kind(self.source, self.seed, *own)

    def matched(self, method: type[Method], alpha: Any) -> Trial:
        """A form of DARTS, at LAM's test accuracy."""
        first = self.first.matched(method, alpha) if self.first else None
        candidates, rival = self._candidates(method, alpha, False, first), self.trial(LAM, alpha)
        return MatchedTrial(self.source, self.seed, Code.of(method), alpha, candidates, rival=rival)

    def _candidates(
        self, method: type[Method], alpha: Any, leaves_only: bool, first: Trial | None
    ) -> list[list[Model]]:
        taxonomy = load(self.source).taxonomy
        layers = trainings(method, alpha, taxonomy, self._is_linear, leaves_only)
        candidates = [[model for each in layer for model in self._models(each)] for layer in layers]
        if not first:
            return candidates
        picks = (self.finished(first) or {"picks": [0] * len(candidates)})["picks"]
        return [[models[pick]] for models, pick in zip(candidates, picks, strict=True)]

    def _models(self, training: Training) -> list[Model]:
        """One model for each setting. Linear heads share their stack with those of other α."""
        stacks = self.recipe.sweeps if self._is_linear and not training.objective.max_rows else ()
        alphas = next((each for each in stacks if training.alpha in each), (training.alpha,))
        models = self._stack(replace(training, alpha=None), alphas)
        return [model for model in models if model.setting.get("alpha") == training.alpha]

    def _new_start(self, training: Training) -> list[Model]:
        """The models whose best another unit starts from."""
        models = self._models(training)
        if not self.first:
            return models
        tried = self.first._models(training)
        known = len(tried) > 1 and all(self.finished(model.sweep) for model in tried)
        return [models[self.first._winner(training) if known else 0]]

    def _new_winner(self, training: Training) -> int:
        models = self._models(training)
        return models.index(best_of(models, self.cache))

    def _new_features(self) -> Features:
        """The inputs of the last layer, for an image task."""
        if self.recipe.frozen and is_pretrained(self.recipe.trunk):
            return Features(self.source, 0, self.recipe.trunk, [])  # The same for every seed.
        start = Training(CrossEntropy, 0, "pretrain" if self.recipe.frozen else "warm_up")
        return Features(self.source, self.seed, self.recipe.trunk, self._start(start))

    def _new_stack(self, training: Training, alphas: Sequence[Any]) -> list[Model]:
        recipe, objective = self.recipe, training.objective
        name = training.stage_among(recipe.stages)
        stage, changes = recipe.stages[name], recipe.changes_to(objective)
        grid = training.settings(stage, changes, self.profile.grid_points)
        settings = [
            setting if alpha is None else setting | {"alpha": alpha}
            for setting in grid
            for alpha in alphas
        ]
        on_features = recipe.frozen and name != "pretrain"
        trunk, features = ("", self.features()) if on_features else (recipe.trunk, self._lower)
        sweeps = [
            Sweep(
                self.source,
                self.seed,
                layer=training.layer,
                objective=Code.of(objective),
                settings=stack,
                schedule=training.schedule(stage, self.profile.max_steps),
                hidden=recipe.hidden,
                trunk=trunk,
                augmentation=recipe.augmentation if trunk else "none",
                features=features,
                start=self._start(training.start) if training.start else [],
                stage=f"recipes.{self.task.recipe_name}.{name}",
            )
            for stack in ([[setting] for setting in settings] if trunk else [settings])
        ]
        return [Model(sweep, place) for sweep in sweeps for place in range(len(sweep.settings))]
