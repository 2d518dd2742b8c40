"""Runs one unit into the cache. It is the same call in this process, in a pool and on Slurm."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch

from benchmarks.cache import Cache, Checkpoint
from benchmarks.errors import UnitError, explain
from benchmarks.hardware import device_name
from benchmarks.unit import Unit


def execute(unit: Unit, cache: Cache, checkpoint_every: float, device: str) -> None:
    """Compute and store a unit, unless another run has. Any failure is a one-line `UnitError`."""
    where = torch.device("cpu" if unit.light else device)
    try:
        with cache.lock(unit.key), one_thread():
            if cache.read(unit.key):
                return
            if unit.current_key() != unit.key:
                raise UnitError("its data or code changed during the run; run again")
            checkpoint = Checkpoint(cache, unit.key, checkpoint_every)
            result = unit.compute(cache, where, checkpoint)
            spent = {"seconds": checkpoint.seconds, "device": device_name(where)}
            cache.write(unit.key, replace(result, notes=result.notes | spent))
            checkpoint.remove()
    except torch.OutOfMemoryError as error:
        setting = f"{unit.stage}.batch" if hasattr(unit, "stage") else "pixels"
        raise UnitError(f"{unit}: out of memory. Lower it with --set {setting}=N") from error
    except Exception as error:
        raise UnitError(f"{unit}: {explain(error)}") from error


@contextmanager
def one_thread() -> Iterator[None]:
    """The order of a parallel sum depends on the thread count, and a result must not. So a unit
    has one thread, and several cores run several units."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
