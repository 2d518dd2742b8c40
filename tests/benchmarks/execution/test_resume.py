"""A run that is stopped at any moment loses nothing, and ends as if it had not been."""

import os
import signal
from contextlib import closing

import pytest

from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.registry import from_file
from benchmarks.execution.cache import Cache
from benchmarks.execution.pool import Pool
from benchmarks.execution.worker import execute
from benchmarks.experiments import Leaderboard

CHANGES = ("seeds=1", "max_steps=5", "checkpoint_every=0", "alphas.leaderboard=[0.1]")


def command(probe, jobs):
    changes = [f"--set={change}" for change in CHANGES]
    return "run", f"--method={probe.file}", "--profile=smoke", "--device=cpu", jobs, *changes


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_killed_network_ends_with_the_same_bits(optimizer, sweep, cache, probe, contents):
    """VGG16 has dropout and batch norm, its input is augmented, and the objective has state."""
    unit = sweep(trunk="vgg16", optimizer=optimizer)
    probe.hold()
    with closing(Pool(["cpu"])) as pool:
        killed = pool.submit(unit, cache, 0)
        os.kill(probe.next_held(), signal.SIGKILL)
        assert killed.exception()
    probe.release()
    execute(unit, cache, 60, "cpu")
    assert probe.steps() == [1, 2, 3, 3, 4, 5]
    assert [path.stem for path in cache.folder.rglob("*.unit")] == [unit.key]

    execute(unit, unbroken := Cache(cache.folder / "unbroken"), 60, "cpu")
    assert contents(unit, cache) == contents(unit, unbroken)


def test_the_same_command_goes_on_after_kill_9(start_lam, probe, cache, contents, tmp_path):
    probe.hold()
    first = start_lam(*command(probe, "--jobs=2"))
    probe.next_held()
    first.kill()
    first.communicate(timeout=120)  # The workers share its pipes, so this waits for any orphan.
    probe.release()
    second = start_lam(*command(probe, "--jobs=2"))
    assert "Computed 2 units" in second.communicate()[0]  # The warm-up had finished.
    assert probe.steps() == [1, 2, 3, 3, 4, 5]

    data = tmp_path / "data", tmp_path / "unbroken"
    options = Options(*data, profile="smoke", changes=CHANGES, device="cpu", jobs=1)
    scheduler = perform([Leaderboard(from_file(probe.file), ["tnbc"])], options).scheduler
    assert len(scheduler.computed) == 3
    for unit in scheduler.computed:
        assert contents(unit, cache) == contents(unit, scheduler.cache)


@pytest.mark.parametrize("jobs", ["--jobs=1", "--jobs=2"])
def test_ctrl_c_ends_with_one_line_and_no_orphan(jobs, start_lam, probe):
    probe.hold()  # It is never released, so the run cannot end by waiting for the unit.
    process = start_lam(*command(probe, jobs))
    probe.next_held()
    os.killpg(process.pid, signal.SIGINT)
    output = "".join(process.communicate(timeout=120))
    assert output.strip() == "Interrupted. The same command goes on from here."
    assert process.returncode == 130
