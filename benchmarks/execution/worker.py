"""Runs one unit into the cache. It is the same call in this process, in a pool and on Slurm."""

import errno
import traceback

import torch

from benchmarks.errors import UnitError, explain
from benchmarks.execution.cache import Cache, TimedCheckpoint
from benchmarks.execution.hardware import device_name
from benchmarks.units.sweeps import Sweep
from benchmarks.units.unit import Unit
from lam.training.threads import limit_threads


def execute(unit: Unit, cache: Cache, checkpoint_every: float, device: str) -> None:
    """Compute and store a unit, unless another run has. Any failure is a one-line `UnitError`."""
    where = torch.device("cpu" if unit.light else device)
    try:
        if where.type == "cuda":
            torch.cuda.set_device(where.index or 0)
            torch.backends.cudnn.benchmark = True  # Every training batch has the same shape.
        # The order of a parallel sum depends on the thread count, and a result must not.
        with cache.file(unit.key).lock(), limit_threads(1):
            if (notes := cache.notes(unit.key)) and unit.is_current(notes):
                return
            if unit.current_key() != unit.key:
                raise UnitError("its data or code changed during the run; run again")
            checkpoint = TimedCheckpoint(cache, unit, checkpoint_every)
            artifact = unit.compute(cache, where, checkpoint)
            notes = artifact.notes | checkpoint.notes() | {"device": device_name(where)}
            cache.write(unit.key, artifact.tensors, notes)
            cache.file(checkpoint.key).remove()
    except (Exception, SystemExit) as error:
        # The scheduler keeps the error, whose frames would keep the network on the device.
        traceback.clear_frames(error.__traceback__)
        raise UnitError(f"{unit}: {_cause(error, unit, cache)}") from error


def _cause(error: BaseException, unit: Unit, cache: Cache) -> str:
    # On a CPU, torch reports a failed allocation as a plain RuntimeError.
    if isinstance(error, torch.OutOfMemoryError | MemoryError) or "CPUAllocator" in str(error):
        setting = f"{unit.stage}.batch" if isinstance(unit, Sweep) else "max_rows"
        return f"out of memory. Use less with --set {setting}=N"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk that holds {cache.folder} is full. Make room, and run again"
    return explain(error)
