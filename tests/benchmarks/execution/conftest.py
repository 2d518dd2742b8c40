import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.config.plugins import Code
from benchmarks.config.registry import from_file
from benchmarks.data import Source
from benchmarks.execution.cache import Cache
from benchmarks.units.sweeps import Sweep
from lam.training.schedule import Schedule

PROBE = Path(__file__).with_name("probe.py")


def _until(condition):
    """The deadline only turns a hang into a failure."""
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


class Probe:
    """The test's end of `probe.py`."""

    file = PROBE

    def __init__(self, folder):
        self.folder = folder

    def hold(self):
        (self.folder / "hold").touch()

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)

    def next_held(self):
        """The id of the next process to stand still."""
        mark = _until(lambda: next(self.folder.glob("*.held"), None))
        mark.unlink()
        return int(mark.stem)

    def steps(self):
        return [int(step) for step in (self.folder / "steps").read_text().split()]


@pytest.fixture
def until():
    return _until


@pytest.fixture
def probe(tmp_path, monkeypatch):
    probe = Probe(tmp_path / "probe")
    probe.folder.mkdir()
    monkeypatch.setenv("PROBE_DIR", str(probe.folder))
    yield probe
    probe.release()


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def sweep(tmp_path, probe):
    """Makes a unit of five steps, over two epochs, on a stand-in."""

    def make(seed=0, trunk="", optimizer="adamw", objective="Probed"):
        name = "cifar10" if trunk else "tnbc"
        return Sweep(
            Source(name, tmp_path / "data", tmp_path / "cache", stand_in=True, max_rows=12),
            seed,
            layer=0,
            objective=replace(Code.of(from_file(PROBE)[0]), name=objective),
            settings=[{"lr": 0.01, "ascent": 0.1}],
            schedule=Schedule(2, 4, optimizer, weight_decay=0.01, max_steps=5),
            hidden=() if trunk else (8,),
            trunk=trunk,
            augmentation="shift-flip" if trunk else "none",
            features=None,
            start=[],
            stage=f"recipes.{name}.tune",
        )

    return make


@pytest.fixture
def contents():
    """Reads a finished unit's tensors in a form that `==` compares bit for bit."""

    def read(unit, cache):
        return {name: each.numpy().tobytes() for name, each in cache.read(unit.key).tensors.items()}

    return read


@pytest.fixture
def start_lam(tmp_path):
    """Starts `lam` as a terminal would, in a process group of its own."""
    started = []

    def start(*arguments):
        folders = ["--cache-dir", tmp_path / "cache", "--out", tmp_path / "out {a} b"]
        process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.cli", *arguments, *folders],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # If the tests were started in the background, they inherit an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
