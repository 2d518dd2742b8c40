"""Where units run: in this process, or in a bounded pool of processes with a device each."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Protocol

from benchmarks.errors import UnitError
from benchmarks.execution.cache import Cache
from benchmarks.execution.worker import execute
from benchmarks.units.unit import Unit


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
            execute(unit, cache, checkpoint_every, self.device)
            future.set_result(None)
        except UnitError as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        """Nothing outlives `submit`."""


class Pool:
    """One process per device, started when first needed.

    Each has an executor to itself, since in a shared one a process that dies stops all the others.
    """

    def __init__(self, devices: list[str]) -> None:
        self.devices, self.slots = devices, len(devices)
        self._workers: dict[int, ProcessPoolExecutor] = {}
        self._latest: dict[int, Future[None]] = {}

    def submit(self, unit: Unit, cache: Cache, checkpoint_every: float) -> Future[None]:
        busy = {slot for slot, future in self._latest.items() if not future.done()}
        slot = min(set(range(self.slots)) - busy)
        if slot not in self._workers:
            context = multiprocessing.get_context("spawn")
            self._workers[slot] = ProcessPoolExecutor(1, context, _start_worker)
        try:
            with _interrupts_held():
                self._latest[slot] = self._workers[slot].submit(
                    execute, unit, cache, checkpoint_every, self.devices[slot]
                )
        except BrokenProcessPool:
            self._workers.pop(slot).shutdown()
            return self.submit(unit, cache, checkpoint_every)
        return self._latest[slot]

    def close(self) -> None:
        while self._workers:
            _, worker = self._workers.popitem()
            # Before Python 3.14 there is no public way to stop a worker in mid-task.
            for process in worker._processes.values():
                process.kill()
            worker.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process inherits the mask, so Ctrl-C cannot reach one that is still loading torch."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """An orphan would go on holding its unit's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
