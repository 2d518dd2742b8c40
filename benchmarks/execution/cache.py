"""Finished units and checkpoints on disk: tensors and notes, checksummed, never pickled."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load, save
from torch import Tensor

from benchmarks.store import StoredFile
from benchmarks.units.unit import Artifact, Notes, Unit


@dataclass(frozen=True)
class Cache:
    """One safetensors file per key, with the notes in its header."""

    folder: Path

    def file(self, key: str) -> StoredFile:
        return StoredFile(self.folder / "units" / f"{key}.unit")

    def notes(self, key: str) -> Notes | None:
        """The notes stored under a key, or None if the entry is absent or damaged."""
        if not (file := self.file(key)).is_whole():
            return None
        with safe_open(file.path, "pt") as stored:
            return json.loads(stored.metadata()["notes"])

    def read(self, key: str) -> Artifact | None:
        notes = self.notes(key)
        return None if notes is None else Artifact(load(self.file(key).path.read_bytes()), notes)

    def write(self, key: str, tensors: dict[str, Tensor], notes: Notes) -> None:
        tensors = {name: each.detach().cpu().contiguous() for name, each in tensors.items()}
        self.file(key).write(lambda file: file.write(save(tensors, {"notes": json.dumps(notes)})))


class TimedCheckpoint:
    """The state of a unit that is still training, saved every `every` seconds.

    It also keeps the time spent before a break, so that its notes cover the whole training.
    """

    def __init__(self, cache: Cache, unit: Unit, every: float) -> None:
        self.cache, self.unit, self.key, self.every = cache, unit, f"{unit.key}-checkpoint", every
        self.started = self.saved = time.perf_counter()

    def notes(self) -> Notes:
        return {"seconds": time.perf_counter() - self.started, "reads": self.unit.reads(self.cache)}

    def load(self) -> dict[str, Tensor] | None:
        stored = self.cache.read(self.key)
        if not stored or not self.unit.is_current(stored.notes):
            return None
        self.started -= stored.notes["seconds"]
        return stored.tensors

    def is_due(self) -> bool:
        return time.perf_counter() - self.saved >= self.every

    def save(self, state: dict[str, Tensor]) -> None:
        self.cache.write(self.key, state, self.notes())
        self.saved = time.perf_counter()
