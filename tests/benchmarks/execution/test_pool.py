import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace

from benchmarks.execution.cache import Cache
from benchmarks.execution.pool import Inline, Pool
from benchmarks.execution.scheduler import Scheduler
from benchmarks.units.sweeps import Model


def test_a_dead_worker_fails_only_its_unit_and_the_rest_equal_one_job(
    sweep, cache, probe, contents
):
    units = [sweep(seed, trunk="cnn") for seed in range(4)]
    probe.hold()
    with ThreadPoolExecutor() as threads, closing(Pool(["cpu", "cpu"])) as pool:
        scheduler = Scheduler(cache, pool, 60)
        attempt = threads.submit(scheduler.attempt, units)
        victim, _ = probe.next_held(), probe.next_held()
        assert sorted(probe.steps()) == [1, 1, 2, 2, 3, 3]  # Two units have begun, and no third.
        os.kill(victim, signal.SIGKILL)
        probe.next_held()  # A new worker has taken its place.
        probe.release()
        attempt.result()
    (failure,) = scheduler.failures.values()
    assert "its process died" in str(failure)
    assert len(scheduler.computed) == 3

    alone = Scheduler(Cache(cache.folder / "alone"), Inline("cpu"), 60)
    alone.require(scheduler.computed[::-1])
    for unit in scheduler.computed:
        assert contents(unit, cache) == contents(unit, alone.cache)


def test_ctrl_c_does_not_reach_a_worker_that_is_starting(sweep, cache):
    others = set(multiprocessing.active_children())
    with closing(Pool(["cpu"])) as pool:
        future = pool.submit(sweep(), cache, 60)
        (worker,) = set(multiprocessing.active_children()) - others
        while wait([future], timeout=0.05).not_done:
            os.kill(worker.pid, signal.SIGINT)
        assert future.exception() is None
    assert not worker.is_alive()


def test_a_failure_stops_only_its_heirs(sweep, cache):
    broken, sound = sweep(objective="Greedy"), sweep()
    heir = replace(sweep(), start=[Model(broken, 0)])
    scheduler = Scheduler(cache, Inline("cpu"), 60)
    scheduler.attempt([heir, sound])
    assert scheduler.computed == [sound]
    assert scheduler.failures[heir] is scheduler.failures[broken]


def test_a_log_shows_progress(sweep, cache, monkeypatch, capsys):
    monkeypatch.setattr("benchmarks.execution.scheduler.LOG_SECONDS", 0)
    Scheduler(cache, Inline("cpu"), 60).require([sweep(0), sweep(1)])
    assert capsys.readouterr().err == "Computed 1 of 2 units\nComputed 2 of 2 units\n"
