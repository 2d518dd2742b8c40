"""Runs experiments: all their training in one pool, and then each one's measurements."""

import os
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property

from benchmarks.config.options import Options
from benchmarks.config.profile import load_profile
from benchmarks.errors import check_writable, explain, unknown
from benchmarks.execution.cache import Cache
from benchmarks.execution.hardware import resolve_device, worker_devices
from benchmarks.execution.pool import Executor, Inline, Pool
from benchmarks.execution.scheduler import Scheduler
from benchmarks.experiments import EXPERIMENTS, Experiment
from benchmarks.experiments.bench import Bench, Entry
from benchmarks.scoring.records import Findings
from benchmarks.units.tasks import resolve_tasks
from benchmarks.units.unit import Unit, ancestry


@dataclass(frozen=True)
class Outcome:
    """One experiment's findings, or the reason why there are none.

    `unit_seconds` is what its units took when they were computed, whether now or in an earlier
    run. A unit that two experiments share counts in both.
    """

    experiment: Experiment
    findings: Findings
    error: str
    seconds: float
    unit_seconds: float


@dataclass(frozen=True)
class Run:
    options: Options
    bench: Bench
    outcomes: dict[str, Outcome]

    @cached_property
    def changes(self) -> list[str]:
        """What was changed in the profile. Empty if it all comes to the profile as shipped."""
        profile = self.bench.profile
        return list(self.options.changes) if profile != load_profile(profile.name) else []


def select(ids: Sequence[str]) -> list[Experiment]:
    """The experiments with these ids, in the report's order. With no ids, all."""
    for name in ids:
        if name not in EXPERIMENTS:
            raise unknown("figure", name, EXPERIMENTS)
    return [experiment for name, experiment in EXPERIMENTS.items() if name in ids or not ids]


def run(experiments: Sequence[Experiment], options: Options) -> Run:
    """Run every experiment that can be run. A failing one does not stop the others."""
    profile = load_profile(options.profile, options.changes)
    with closing(_executor(options)) as executor:
        check_writable(options.data.cache_dir, "--cache-dir")
        names = dict.fromkeys(task for experiment in experiments for task in experiment.tasks)
        tasks = resolve_tasks(names, profile, options.data)
        scheduler = Scheduler(Cache(options.data.cache_dir), executor, profile.checkpoint_every)
        bench = Bench(profile, tasks, scheduler)
        entries: list[Entry] = []
        others: list[Unit] = []
        for experiment in experiments:
            # What fails to be planned here fails again in `_measure`, which reports it.
            with suppress(Exception):
                own, extra = list(experiment.entries(bench)), list(experiment.units(bench))
                scheduler.missing([*bench.units(own), *extra])
                entries, others = entries + own, others + extra
        bench.prepare(entries, others)
        return Run(options, bench, {each.id: _measure(each, bench) for each in experiments})


def _executor(options: Options) -> Executor:
    if options.slurm:
        from benchmarks.execution.slurm import Slurm

        return Slurm(options.slurm, options.device, options.jobs, options.out)
    devices = worker_devices(resolve_device(options.device), options.jobs)
    return Pool(devices) if len(devices) > 1 else Inline(devices[0])


def _measure(experiment: Experiment, bench: Bench) -> Outcome:
    findings, error, started = Findings(), "", time.perf_counter()
    bench.used.clear()
    try:
        experiment.measure(bench, findings)
    except Exception as failure:
        if os.environ.get("LAM_DEBUG"):
            raise
        findings, error = Findings(), explain(failure)
    spent = sum(bench.scheduler.seconds(unit) for unit in ancestry(bench.used))
    return Outcome(experiment, findings, error, time.perf_counter() - started, spent)
