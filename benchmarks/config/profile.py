"""Profiles: every size, schedule and grid of a run, read from `profiles/*.toml`."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from benchmarks.config.registry import built_in
from benchmarks.errors import InputError, unknown
from lam.methods.method import Method
from lam.methods.objective import CrossEntropy, Grid, Objective
from lam.training.schedule import Stage

_FOLDER = Path(__file__).with_name("profiles")
PROFILES = sorted(file.stem for file in _FOLDER.glob("*.toml"))
OWN_TRUNKS = ("cnn", "vgg16")  # Any other is timm's.

Share = Annotated[float, Field(gt=0, lt=1)]
Shares = Annotated[tuple[Share, ...], Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Recipe(_Strict):
    """How every method is trained on one task.

    Attributes:
        trunk: The image network: `cnn`, `vgg16` or a timm model. Empty for a table.
        pixels: The side of the photos that it reads. Setting `trunk` drops it, and a timm model
            then takes its own side, up to 224 where it can take any.
        frozen: Whether methods train only what sits on the trunk's features.
        trained_stages: For a timm ResNet that is not frozen: train only so many of its last
            stages. What the others give is computed once, so there is no augmentation.
        hidden: The widths of the hidden layers above the trunk. With none the model is linear.
        pretrain: Trains a frozen trunk by cross-entropy, unless it is a timm model.
        warm_up: Cross-entropy, from which every other objective starts.
        new_head: The warm-up of an upper layer that starts from the leaf model, if it differs.
        tune: Every other objective.
        full_batch: In place of `tune`, for objectives that ask for full batches.
        sweeps: Lists of α whose linear heads are trained as one stack.
        grids: By objective, values that replace those of its own grid. One that tries
            cross-entropy's weight decays follows any change to those.
    """

    trunk: str = ""
    pixels: PositiveInt | None = None
    frozen: bool = False
    trained_stages: Annotated[int, Field(ge=1, le=4)] | None = None
    augmentation: Literal["none", "flip", "shift", "shift-flip", "zoom-flip"] = "none"
    hidden: tuple[PositiveInt, ...] = ()
    pretrain: Stage | None = None
    warm_up: Stage
    new_head: Stage | None = None
    tune: Stage
    full_batch: Stage | None = None
    sweeps: tuple[Shares, ...] = ()
    grids: dict[str, dict[str, Annotated[tuple[float, ...], Field(min_length=1)]]] = {}

    def changes_to(self, objective: type[Objective]) -> Grid:
        follows = objective.grid.get("weight_decay") == CrossEntropy.grid["weight_decay"]
        shared = self.grids.get(CrossEntropy.__name__, {}) if follows else {}
        return shared | self.grids.get(objective.__name__, {})

    @property
    def stages(self) -> dict[str, Stage]:
        return {name: each for name, each in self if isinstance(each, Stage)}

    @model_validator(mode="after")
    def _never_freezes_random_weights(self) -> Self:
        if self.frozen and not self.pretrain and self.trunk in ("", *OWN_TRUNKS):
            raise ValueError("a frozen trunk must be a timm model or have a `pretrain` stage")
        if self.trained_stages and (self.frozen or self.augmentation != "none"):
            raise ValueError("`trained_stages` goes with neither `frozen` nor `augmentation`")
        return self


class Alphas(_Strict):
    """The abstaining costs of each figure or panel."""

    fig4: Shares
    fig5_birds: Shares
    fig5_cells: Shares
    fig7_flat: Shares
    fig7_birds: Shares
    leaderboard: Shares


class Profile(_Strict):
    """A run's settings.

    Attributes:
        seeds: How many each task gets, counted from `first_seed`. Setting it drops the next two.
        more_seeds: By task, another number, where seeds are cheap or results noisy.
        ranking_seeds: Another number for rankings, which carry no claim.
        tasks, skip: The only tasks that experiments run on, if not all; and the experiments that
            run only when asked for.
        birds: The bird data set, if not iNaturalist where it is on disk and otherwise CUB.
        pixels: The side of a photo, for every trunk. See `Recipe.pixels`.
        accuracy: What each rule with a knob guarantees in a ranking, in place of the least cost.
        stand_ins: When generated data takes the place of a real set.
        tune_once: Whether seeds after the first train only the settings that the first chose.
        max_rows, max_steps, grid_points: Caps on each split, each training and each axis of a
            grid, for cutting a run down.
        checkpoint_every: Seconds between the checkpoints of a long unit.
    """

    name: str
    seeds: PositiveInt
    more_seeds: dict[str, PositiveInt] = {}
    ranking_seeds: PositiveInt | None = None
    first_seed: Annotated[int, Field(ge=0)] = 0
    tasks: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    birds: Literal["aves", "cub"] | None = None
    stand_ins: Literal["always", "if-missing", "never"]
    accuracy: Share | None = None
    tune_once: bool = False
    pixels: PositiveInt | None = None
    all_species: bool = False
    max_rows: PositiveInt | None = None
    max_steps: PositiveInt | None = None
    grid_points: PositiveInt | None = None
    checkpoint_every: Annotated[float, Field(ge=0)] = 60
    search_rounds: PositiveInt = 4
    imbalances: Shares
    alphas: Alphas
    recipes: dict[str, Recipe]

    def seeds_of(self, task: str, ranked: bool = False) -> range:
        count = self.ranking_seeds if ranked else self.more_seeds.get(task)
        return range(self.first_seed, self.first_seed + (count or self.seeds))


def load_profile(
    name: str, changes: Sequence[str] = (), methods: Sequence[type[Method]] = ()
) -> Profile:
    """A named profile, with changes of the form `dotted.key=value`, the value as in TOML.

    Its grids may be those of the built-in methods' objectives, or of `methods`'.
    """
    if name not in PROFILES:
        raise unknown("profile", name, PROFILES)
    settings = _read(name) | {"name": name}
    tasks = set(settings["recipes"])
    for change in changes:
        settings = _merge(settings, _parse(change))
    if strange := set(settings["recipes"]) - tasks:
        raise unknown("recipe", strange.pop(), sorted(tasks))
    try:
        profile = Profile.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] in _STRANGE else first["msg"]
        if isinstance(first["input"], str | int | float):
            cause += f" (got {first['input']!r})"
        raise InputError(f"setting {'.'.join(map(str, first['loc']))}: {cause}") from None
    for task in {*profile.more_seeds, *profile.tasks} - tasks:
        raise unknown("task", task, sorted(tasks))
    for recipe in profile.recipes.values():
        _check_grids(recipe, [*built_in().values(), *methods])
    return profile


def _check_grids(recipe: Recipe, methods: Sequence[type[Method]]) -> None:
    known: dict[str, list[str]] = {}
    for method in methods:
        for kind in method.objective, *method.companions:
            known.setdefault(kind.__name__, []).extend(kind.grid)
    for objective, grid in recipe.grids.items():
        if objective not in known:
            raise unknown("objective", objective, known)
        for name in grid.keys() - {*known[objective], "shrink", "weight_decay"}:
            raise unknown(f"setting of {objective}", name, dict.fromkeys(known[objective]))


_DROPS = {"seeds": ("more_seeds", "ranking_seeds"), "trunk": ("pixels",)}
_STRANGE = ("extra_forbidden", "unexpected_keyword_argument")


def _read(name: str) -> dict[str, Any]:
    """A profile's file, over `standard`'s. A recipe with a `warm_up` replaces the standard one."""
    own = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
    if name == "standard":
        return own
    base = _read("standard")
    kept = {
        k: v
        for k, v in base["recipes"].items()
        if "warm_up" not in own.get("recipes", {}).get(k, {})
    }
    return _merge(base | {"recipes": kept}, own)


def _parse(change: str) -> dict[str, Any]:
    key, equals, value = change.partition("=")
    # A shell strips quotes, so a bare word is text.
    is_word = value.strip()[:1].isalpha() and value.strip() not in ("true", "false")
    try:
        return tomllib.loads(f"{key}{equals}{json.dumps(value.strip()) if is_word else value}")
    except tomllib.TOMLDecodeError:
        raise InputError(f"--set needs KEY=VALUE, such as max_steps=10, not {change!r}") from None


def _merge(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    dropped = [name for key in change for name in _DROPS.get(key, ())]
    base = {key: value for key, value in base.items() if key not in dropped}
    return base | {key: _merge(base.get(key), value) for key, value in change.items()}
