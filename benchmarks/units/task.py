"""A task is a data set and the recipe by which methods are trained on it."""

from dataclasses import dataclass

from benchmarks.config.profile import Recipe
from benchmarks.data import Source


@dataclass(frozen=True)
class Task:
    """`missing` says why a stand-in is used, and how to get the data."""

    source: Source
    recipe_name: str
    recipe: Recipe
    missing: str = ""
