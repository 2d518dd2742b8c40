"""Finished units and checkpoints on disk: tensors and notes, checksummed, never pickled."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors.torch import load, save
from torch import Tensor

_NOTES, _CHECKSUM_BYTES = "notes", 32


@dataclass(frozen=True)
class Artifact:
    """What a unit leaves behind. `notes` is anything that JSON can hold."""

    tensors: dict[str, Tensor]
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Cache:
    """One file per key: a SHA-256 of the key and the rest, then the rest in safetensors format."""

    folder: Path

    def read(self, key: str) -> Artifact | None:
        """The result stored under a key, or None if there is none or it is damaged."""
        try:
            with self._path(key).open("rb") as file:
                checksum, body = file.read(_CHECKSUM_BYTES), file.read()
        except FileNotFoundError:
            return None
        if checksum != _checksum(key, body):
            return None
        tensors = load(body)
        return Artifact(tensors, json.loads(tensors.pop(_NOTES).numpy().tobytes()))

    def write(self, key: str, result: Artifact) -> None:
        """Store a result whole or not at all. The caller holds the key's lock."""
        notes = torch.frombuffer(bytearray(json.dumps(result.notes).encode()), dtype=torch.uint8)
        tensors = {name: each.detach().cpu().contiguous() for name, each in result.tensors.items()}
        body = save(tensors | {_NOTES: notes})
        partial = self._path(key).with_suffix(".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.writelines([_checksum(key, body), body])
            partial.replace(self._path(key))
        finally:
            partial.unlink(missing_ok=True)

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def lock(self, key: str) -> FileLock:
        """Held while a key is computed, so that runs which share a cache do not repeat work."""
        return FileLock(self._path(key).with_suffix(".lock"))

    def _path(self, key: str) -> Path:
        return self.folder / "units" / f"{key}.unit"


def _checksum(key: str, body: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(body)
    return checksum.digest()


class Checkpoint:
    """The state of a unit that is still training, saved every `every` seconds.

    It also keeps the time spent before a break, so that `seconds` covers the whole training.
    """

    def __init__(self, cache: Cache, key: str, every: float) -> None:
        self.cache, self.key, self.every = cache, f"{key}-checkpoint", every
        self.started = self.saved = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def load(self) -> dict[str, Tensor] | None:
        if not (result := self.cache.read(self.key)):
            return None
        self.started -= result.notes["seconds"]
        return result.tensors

    def is_due(self) -> bool:
        return time.perf_counter() - self.saved >= self.every

    def save(self, state: dict[str, Tensor]) -> None:
        self.cache.write(self.key, Artifact(state, {"seconds": self.seconds}))
        self.saved = time.perf_counter()

    def remove(self) -> None:
        self.cache.remove(self.key)
