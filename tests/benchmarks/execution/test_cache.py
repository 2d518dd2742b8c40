"""A wrong result is never served, and finished work is never lost or repeated."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
import torch

from benchmarks.errors import UnitError
from benchmarks.execution.cache import TimedCheckpoint
from benchmarks.execution.pool import Inline
from benchmarks.execution.scheduler import Scheduler
from benchmarks.execution.worker import execute

DAMAGE = {
    "emptied": lambda stored: b"",
    "truncated": lambda stored: stored[:-1],
    "one bit flipped": lambda stored: stored[:-400] + bytes([stored[-400] ^ 1]) + stored[-399:],
    "extended": lambda stored: stored + b"\0",
}


def file_of(key, cache):
    return cache.folder / "units" / f"{key}.unit"


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_computed_again(damage, sweep, cache, contents):
    execute(unit := sweep(), cache, 60, "cpu")
    whole, file = contents(unit, cache), file_of(unit.key, cache)
    file.write_bytes(damage(file.read_bytes()))
    scheduler = Scheduler(cache, Inline("cpu"), 60)
    scheduler.require([unit])
    assert scheduler.computed == [unit]
    assert contents(unit, cache) == whole


def test_an_entry_under_another_key_is_not_served(sweep, cache):
    execute(unit := sweep(0), cache, 60, "cpu")
    for file in list(cache.folder.rglob(f"{unit.key}.*")):
        file.rename(file.with_stem(sweep(1).key))
    assert cache.read(sweep(1).key) is None


def test_a_damaged_checkpoint_is_ignored(sweep, cache, probe):
    checkpoint = TimedCheckpoint(cache, sweep(), 0)
    checkpoint.save({"steps_done": torch.tensor(4)})
    file = file_of(checkpoint.key, cache)
    file.write_bytes(file.read_bytes()[:-1])
    execute(sweep(), cache, 60, "cpu")
    assert probe.steps() == [1, 2, 3, 4, 5]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_and_costs_no_training(sweep, cache, probe):
    unit = sweep()
    (cache.folder / "units").mkdir(parents=True)
    file_of(unit.key, cache).with_suffix(".partial").symlink_to("/dev/full")
    with pytest.raises(UnitError, match=r"the disk that holds .*cache is full"):
        execute(unit, cache, 0, "cpu")
    assert cache.read(unit.key) is None
    assert not list(cache.folder.rglob("*.partial"))

    execute(unit, cache, 0, "cpu")
    assert cache.read(unit.key)
    assert probe.steps() == [1, 2, 3, 4, 5]


def test_two_runs_that_share_a_cache_train_a_unit_once(sweep, cache, probe):
    schedulers = [Scheduler(cache, Inline("cpu"), 60) for _ in range(2)]
    probe.hold()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(schedulers[0].require, [sweep()])
        probe.next_held()
        second = threads.submit(schedulers[1].require, [sweep()])
        has_waited = not wait([second], timeout=0.3).done
        probe.release()
    assert has_waited
    assert first.exception() is second.exception() is None
    assert probe.steps() == [1, 2, 3, 4, 5]
