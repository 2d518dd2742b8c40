"""Which units a method needs on one task and seed: the training half of Algorithm 2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchmarks.config.plugins import Code
from benchmarks.config.profile import Profile, Recipe
from benchmarks.data import Source, load
from benchmarks.execution.cache import Cache
from benchmarks.units.sweeps import Features, Model, Sweep, best_of, sweeps_of
from benchmarks.units.trial import Trial
from lam.methods.alpha_search import START
from lam.methods.layerwise import LAM
from lam.methods.method import Method
from lam.methods.objective import CrossEntropy, Grid, Objective, expand


@dataclass(eq=False)
class Plan:
    """Builds units, and computes nothing.

    Where the profile tunes once, `first` is the first seed's plan, and this one keeps only the
    settings chosen there. Until those are known, as in a dry run, it keeps the first of each.
    """

    task: str
    source: Source
    seed: int
    recipe: Recipe
    profile: Profile
    cache: Cache
    first: "Plan | None" = None

    def __post_init__(self) -> None:
        # Many trials share their models, and a key is costly to compute.
        self.models: Callable[..., list[Model]] = cache(self._models)
        self._sweeps: Callable[..., list[Model]] = cache(self._new_sweeps)
        self._start: Callable[..., list[Model]] = cache(self._new_start)
        self.features = cache(self._features)

    def trial(
        self, method: type[Method], alpha: Any, leaves_only: bool = False, matched: bool = False
    ) -> Trial:
        objective = method.objective
        layerwise = objective.layerwise and not leaves_only
        alphas = dict.fromkeys([alpha, *method.alpha_grid]) if objective.uses_alpha else [None]
        candidates = [
            [model for each in alphas for model in self.models(objective, layer, each)]
            for layer in range(load(self.source).taxonomy.depth if layerwise else 1)
        ]
        if self.first:
            # A per-class α differs by seed, so it takes the settings chosen for the search's start.
            tuned = alpha if not isinstance(alpha, tuple) else START
            result = self.cache.read(self.first.trial(method, tuned, leaves_only, matched).key)
            picks = result.notes["picks"] if result else [0] * len(candidates)
            candidates = [[models[pick]] for models, pick in zip(candidates, picks, strict=True)]
        match = self.trial(LAM, alpha) if matched else None
        alpha = alpha if method.uses_alpha or objective.uses_alpha else None
        return Trial(self.source, self.seed, Code.of(method), alpha, candidates, leaves_only, match)

    def _models(self, objective: type[Objective], layer: int, alpha: Any) -> list[Model]:
        """One model for each setting that an objective may try at this layer and α."""
        stacks = self.recipe.sweeps if self._is_linear and not objective.max_rows else ()
        alphas = next((stack for stack in stacks if alpha in stack), (alpha,))
        models = self._sweeps(objective, layer, alphas)
        return [model for model in models if model.setting.get("alpha") == alpha]

    def _new_sweeps(
        self, objective: type[Objective], layer: int, alphas: Sequence[Any]
    ) -> list[Model]:
        if objective is CrossEntropy:
            return self._train(CrossEntropy, layer, "warm_up", [])
        if layer == 0 or self._is_linear:
            start = self._start(CrossEntropy, layer, None)
        else:
            leaf = self._start(objective, 0, alphas[0])
            stage = "new_head" if self.recipe.new_head else "warm_up"
            start = self._train(CrossEntropy, layer, stage, leaf, grid={})
        stage = "full_batch" if objective.full_batch and self.recipe.full_batch else "tune"
        return self._train(objective, layer, stage, start, alphas=alphas)

    def _new_start(self, objective: type[Objective], layer: int, alpha: Any) -> list[Model]:
        """The models whose best another unit starts from."""
        models = self.models(objective, layer, alpha)
        if not self.first:
            return models
        tried = self.first.models(objective, layer, alpha)
        known = all(self.cache.read(sweep.key) for sweep in sweeps_of(tried))
        return [models[tried.index(best_of(tried, self.cache)) if known else 0]]

    def _features(self) -> Features:
        """The inputs of the last layer, for an image task."""
        if not self.recipe.frozen:
            start = self._start(CrossEntropy, 0, None)
        elif self.recipe.pretrain:
            start = self._train(CrossEntropy, 0, "pretrain", [], grid={})
        else:
            return Features(self.source, 0, self.recipe.trunk, [])  # The same for every seed.
        return Features(self.source, self.seed, self.recipe.trunk, start)

    @property
    def _is_linear(self) -> bool:
        """Whether nothing below the last layer is trained, so that layers share nothing."""
        return not self.recipe.hidden and (self.recipe.frozen or not self.recipe.trunk)

    def _train(
        self,
        objective: type[Objective],
        layer: int,
        stage_name: str,
        start: list[Model],
        grid: Grid | None = None,
        alphas: Sequence[Any] = (None,),
    ) -> list[Model]:
        recipe, stage = self.recipe, getattr(self.recipe, stage_name)
        if grid is None:
            grid = {**objective.grid, **recipe.grids.get(objective.__name__, {})}
        settings = [
            setting if alpha is None else setting | {"alpha": alpha}
            for setting in expand({"lr": stage.rates, **grid}, self.profile.grid_points)
            for alpha in alphas
        ]
        schedule = stage.schedule(self.profile.max_steps)
        on_features = recipe.frozen and stage_name != "pretrain"
        trunk = "" if on_features else recipe.trunk
        sweeps = [
            Sweep(
                self.source,
                self.seed,
                layer=layer,
                objective=Code.of(objective),
                settings=stack,
                schedule=schedule.capped(objective.max_rows) if objective.max_rows else schedule,
                hidden=recipe.hidden,
                trunk=trunk,
                augmentation=recipe.augmentation,
                features=self.features() if on_features else None,
                start=start,
                stage=f"recipes.{self.task}.{stage_name}",
            )
            for stack in ([[setting] for setting in settings] if trunk else [settings])
        ]
        return [Model(sweep, place) for sweep in sweeps for place in range(len(sweep.settings))]
