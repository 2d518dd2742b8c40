"""Where units run: in this process, or in a bounded pool of processes with a device each."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol

import torch

from benchmarks.cache import Cache
from benchmarks.errors import UnitError
from benchmarks.unit import Unit
from benchmarks.worker import execute

_device = "cpu"  # Set once in each worker.


class Executor(Protocol):
    """Runs at most `slots` units at once."""

    slots: int

    def submit(self, unit: Unit, cache: Cache, checkpoint_every: float) -> Future[None]: ...

    def close(self) -> None:
        """Stop whatever is still running."""


class Inline:
    """Runs each unit as it is submitted."""

    slots = 1

    def __init__(self, device: str) -> None:
        self.device = device

    def submit(self, unit: Unit, cache: Cache, checkpoint_every: float) -> Future[None]:
        future: Future[None] = Future()
        try:
            future.set_result(execute(unit, cache, checkpoint_every, self.device))
        except UnitError as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        """Nothing outlives `submit`."""


class Pool:
    """One process per device, started when first needed."""

    def __init__(self, devices: list[str]) -> None:
        self.devices, self.slots = devices, len(devices)
        self.processes: ProcessPoolExecutor | None = None

    def submit(self, unit: Unit, cache: Cache, checkpoint_every: float) -> Future[None]:
        if not self.processes:
            context = multiprocessing.get_context("spawn")
            free = context.SimpleQueue()
            for device in self.devices:
                free.put(device)
            self.processes = ProcessPoolExecutor(self.slots, context, _start_worker, (free,))
        try:
            return self.processes.submit(_execute, unit, cache, checkpoint_every)
        except BrokenProcessPool:  # A worker was killed. The units that were running have failed.
            self.close()
            return self.submit(unit, cache, checkpoint_every)

    def close(self) -> None:
        if self.processes:
            # Before Python 3.14 there is no public way to stop a worker in mid-task.
            for process in self.processes._processes.values():
                process.kill()
            self.processes.shutdown(cancel_futures=True)
            self.processes = None


def _start_worker(free: Any) -> None:
    global _device
    _device = free.get()
    if _device != "cpu":
        torch.cuda.set_device(_device)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """An orphan would go on holding its unit's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _execute(unit: Unit, cache: Cache, checkpoint_every: float) -> None:
    execute(unit, cache, checkpoint_every, _device)
