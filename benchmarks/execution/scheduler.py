"""Brings units into the cache: parents first, each once, and a failure stops only its heirs."""

import math
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from graphlib import TopologicalSorter
from heapq import heappop, heappush

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from benchmarks.errors import UnitError, explain
from benchmarks.execution.cache import Cache
from benchmarks.execution.pool import Executor
from benchmarks.units.unit import Notes, Unit, ancestry

LOG_SECONDS = 60


class Scheduler:
    def __init__(self, cache: Cache, executor: Executor, checkpoint_every: float) -> None:
        self.cache, self.executor, self.checkpoint_every = cache, executor, checkpoint_every
        self.computed: list[Unit] = []
        self.failures: dict[Unit, UnitError] = {}
        self._notes: dict[Unit, Notes] = {}
        self._settled: set[Unit] = set()  # Attempted, with all their ancestors.

    def notes(self, unit: Unit) -> Notes | None:
        """A unit's notes, if it is in the cache, whole and current."""
        notes = None if unit in self._notes else self.cache.notes(unit.key)
        if notes and (unit in self._settled or unit.is_current(notes)):
            self._notes[unit] = notes
        return self._notes.get(unit)

    def seconds(self, unit: Unit) -> float:
        """How long a unit took when it was computed. NaN if it has since left the cache."""
        return (self.notes(unit) or {}).get("seconds", math.nan)

    def devices(self) -> list[str]:
        """What the units looked at so far were computed on."""
        return sorted({notes["device"] for notes in self._notes.values()})

    def require(self, units: list[Unit]) -> None:
        """Like `attempt`, but raise the first failure."""
        self.attempt(units)
        for unit in units:
            if unit in self.failures:
                raise self.failures[unit]

    def attempt(self, units: Iterable[Unit]) -> None:
        """Compute all that is missing. Failures are kept, and not tried again."""
        needed = ancestry(units, skip=self._settled.__contains__)
        todo = [unit for unit in needed if not self.notes(unit)]
        self._settled.update(needed)
        if not todo:
            return
        place = {unit: index for index, unit in enumerate(todo)}
        graph = TopologicalSorter({unit: [p for p in unit.parents if p in place] for unit in todo})
        graph.prepare()
        # Taking the earliest ready unit keeps a worker on one data set, whose arrays it holds.
        ready: list[int] = []
        running: dict[Future[None], Unit] = {}
        with _progress() as progress:
            bar, logged = progress.add_task("", total=len(todo)), time.monotonic()
            while graph.is_active():
                for unit in graph.get_ready():
                    heappush(ready, place[unit])
                while ready and len(running) < self.executor.slots:
                    unit = todo[heappop(ready)]
                    progress.update(bar, description=str(unit))
                    running[self._submit(unit)] = unit
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._finish(unit := running.pop(future), future.exception())
                    graph.done(unit)
                    progress.advance(bar)
                # A log has no room for a bar, and gets a line now and then.
                if progress.disable and time.monotonic() > logged + LOG_SECONDS:
                    logged, done = time.monotonic(), progress.tasks[0].completed
                    progress.print(f"Computed {done:,.0f} of {len(todo):,} units", highlight=False)

    def _submit(self, unit: Unit) -> Future[None]:
        for parent in unit.parents:
            if parent in self.failures:
                inherited: Future[None] = Future()
                inherited.set_exception(self.failures[parent])
                return inherited
        return self.executor.submit(unit, self.cache, self.checkpoint_every)

    def _finish(self, unit: Unit, error: BaseException | None) -> None:
        if error is None:
            self.computed.append(unit)
        elif isinstance(error, UnitError):
            self.failures[unit] = error
        else:
            died = "its process died, perhaps for lack of memory; lower --jobs"
            cause = died if isinstance(error, BrokenExecutor) else explain(error)
            self.failures[unit] = UnitError(f"{unit}: {cause}")


def _progress() -> Progress:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    label = TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    hidden = not console.is_terminal
    return Progress(*columns, label, console=console, transient=True, disable=hidden)
