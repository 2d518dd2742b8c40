"""A unit of work: plain data that says what to compute, and so names its own cache entry."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import torch

from benchmarks.config.fingerprint import fingerprint
from benchmarks.data import Dataset, Source, load
from benchmarks.errors import UnitError
from benchmarks.execution.cache import Artifact, Cache, Checkpoint
from benchmarks.store import digest


@dataclass(frozen=True, eq=False)
class Unit:
    """The base of all units. A subclass gives `describe`, `parents` and `compute`.

    The key names the description, the data, the parents' keys and the code that the subclass's
    file imports. It names nothing else, such as a path, a device or the order of work.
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
        return digest([code, own, parents])

    def describe(self) -> object:
        """All else that the result depends on, as JSON."""
        raise NotImplementedError

    @property
    def parents(self) -> list["Unit"]:
        """The units whose results `compute` reads."""
        raise NotImplementedError

    def compute(self, cache: Cache, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        raise NotImplementedError

    def artifact(self, cache: Cache) -> Artifact:
        """The finished result. Callers share it, so must not change it."""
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
def _read(cache: Cache, key: str) -> Artifact:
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
