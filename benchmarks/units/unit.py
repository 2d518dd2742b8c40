"""A unit of work: plain data that says what to compute, and so names its own cache entry."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

import torch
from torch import Tensor

from benchmarks.config.fingerprint import fingerprint
from benchmarks.config.plugins import Code
from benchmarks.data import Dataset, Source, load
from benchmarks.errors import UnitError
from benchmarks.store import digest
from lam.training.loop import Checkpoint

Notes = dict[str, Any]  # Anything that JSON can hold.


@dataclass(frozen=True)
class Artifact:
    """What a unit leaves behind."""

    tensors: dict[str, Tensor]
    notes: Notes = field(default_factory=dict)


class Artifacts(Protocol):
    """Where finished units are kept. Each method gives None for a key that is not there whole."""

    def read(self, key: str) -> Artifact | None: ...

    def notes(self, key: str) -> Notes | None: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Unit:
    """The base of all units. A subclass gives `describe`, `parents` and `compute`.

    The key names the description, the data, the parents' keys, torch's version, and the code that
    the subclass's file imports. It names nothing else, such as a path or the order of work.
    """

    source: Source
    seed: int
    # A light unit takes moments on a CPU, so it is never worth a cluster job.
    light: ClassVar[bool] = False

    @cached_property
    def data(self) -> Dataset:
        return load(self.source)

    @cached_property
    def key(self) -> str:
        return self.current_key()

    def current_key(self) -> str:
        """The key by this process's view of the data and code."""
        code = fingerprint(Path(inspect.getfile(type(self))), skip=("benchmarks.data",))
        parents = [parent.key for parent in self.parents]
        own = [type(self).__name__, self.data.digest, self.seed, self.describe()]
        return digest([code, torch.__version__.partition("+")[0], own, parents])

    @property
    def kind(self) -> str:
        """What it shares with the units that take about as long."""
        return type(self).__name__.lower()

    @property
    def classes(self) -> list[Code]:
        """The methods and objectives that `compute` runs."""
        return []

    @cached_property
    def plugins(self) -> dict[str, Code]:
        """The users' files behind it and its ancestors, by their fingerprints."""
        inherited = {name: code for each in self.parents for name, code in each.plugins.items()}
        return inherited | {code.describe()[1]: code for code in self.classes if code.plugin}

    def reads(self, cache: Artifacts) -> Notes:
        """What those plug-ins have read, here and for its parents, to be kept in its notes."""
        states = {name: code.reads.state() for name, code in self.plugins.items()}
        for parent in (each for each in self.parents if each.plugins):
            for name, state in parent.artifact(cache).notes["reads"].items():
                states[name] |= state
        return states

    def is_current(self, notes: Notes) -> bool:
        """Whether all that was read for the result with these notes is as it was."""
        stored = notes["reads"]
        return all(code.reads.are_unchanged(stored[name]) for name, code in self.plugins.items())

    def describe(self) -> object:
        """All else that the result depends on, as JSON."""
        raise NotImplementedError

    @property
    def parents(self) -> list["Unit"]:
        """All the units whose artifacts `compute` reads."""
        raise NotImplementedError

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        raise NotImplementedError

    def artifact(self, cache: Artifacts) -> Artifact:
        """What it left behind. Callers share it, so must not change it."""
        return _read(cache, self.key)

    @contextmanager
    def seeded(self, device: torch.device, *stream: object) -> Iterator[int]:
        """Seed torch from the data set, the seed and `stream` alone, so that every method meets
        the same initial weights and batches."""
        seed = int(digest([self.source.name, self.seed, *stream])[:8], 16)
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(seed)
            yield seed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __getstate__(self) -> dict[str, Any]:
        """Another process is sent the description, and loads the data for itself."""
        return {name: value for name, value in vars(self).items() if name != "data"}


@lru_cache(maxsize=8)
def _read(cache: Artifacts, key: str) -> Artifact:
    if not (result := cache.read(key)):
        raise UnitError(f"the cache entry {key} was removed or damaged during the run; run again")
    return result


def ancestry(units: Iterable[Unit], skip: Callable[[Unit], object] = lambda _: False) -> list[Unit]:
    """The units and all that they depend on, once each, parents first. `skip` ends a branch."""
    found: dict[Unit, None] = {}

    def visit(unit: Unit) -> None:
        if unit not in found and not skip(unit):
            for parent in unit.parents:
                visit(parent)
            found[unit] = None

    for unit in units:
        visit(unit)
    return list(found)
