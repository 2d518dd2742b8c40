"""Decides what data each task runs on: real, fetched now, or a stand-in."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.config.options import DataOptions
from benchmarks.config.profile import Profile, Recipe, load_profile
from benchmarks.data import Source, how_to_get, is_present, obtain
from benchmarks.errors import InputError
from benchmarks.models.trunks import is_pretrained
from benchmarks.models.weights import obtain_weights


@dataclass(frozen=True)
class Task:
    """A data set and a recipe. `missing` says why a stand-in is used, and how to get the data."""

    source: Source
    recipe: Recipe
    missing: str = ""


def dataset_of(task: str, profile: Profile, options: DataOptions) -> str:
    """The data set behind a task. `covertype-linear` is `covertype` with another recipe."""
    if task != "birds":
        return task.removesuffix("-linear")
    if options.birds not in (None, "aves", "cub"):
        raise InputError(f"--birds must be aves or cub, not {options.birds!r}")
    # A profile that refuses stand-ins takes no substitute either, unless told to.
    prefers_aves = profile.stand_ins == "never" or is_present("aves", options.data_dir)
    return options.birds or ("aves" if prefers_aves else "cub")


def recipe_name(task: str) -> str:
    return "birds" if task in ("aves", "cub") else task


def resolve_tasks(names: Iterable[str], profile: Profile, options: DataOptions) -> dict[str, Task]:
    """Fetch what these tasks need, and fall back on stand-ins where the profile allows."""
    datasets = {name: dataset_of(name, profile, options) for name in names}
    real = sorted(set(datasets.values()) - {"power", "table"})
    always = profile.stand_ins == "always"
    absent = {} if always else obtain(real, options.data_dir, options.download)
    tasks = {}
    for name, dataset in datasets.items():
        recipe = profile.recipes[recipe_name(name)]
        missing = f"{absent[dataset]}. {how_to_get(dataset)}" if dataset in absent else ""
        if not missing and recipe.trunk and is_pretrained(recipe.trunk):
            missing = obtain_weights(recipe.trunk) or ""
        if missing and profile.stand_ins == "never":
            hint = " Or use --birds cub." if dataset == "aves" else ""
            raise InputError(f"the {profile.name} profile needs {dataset}: {missing}{hint}")
        source = Source(
            dataset,
            options.data_dir,
            options.cache_dir,
            stand_in=dataset in real and (always or bool(missing)),
            pixels=profile.pixels,
            all_species=profile.all_species,
            max_rows=profile.max_rows,
            own=options.table if dataset == "table" else None,
        )
        if missing:  # The smoke profile's recipes are made for stand-ins, and need no weights.
            recipe = load_profile("smoke").recipes[recipe_name(name)]
        tasks[name] = Task(source, recipe, missing)
    return tasks
