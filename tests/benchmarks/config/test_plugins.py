"""A plug-in runs its own code, and no result outlives what it was computed from."""

import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from benchmarks.config.plugins import Code, load_plugin
from benchmarks.errors import InputError

HERE = "import pathlib, sys\nHERE = pathlib.Path(__file__).parent\n"


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder / "mine.py"


@pytest.mark.parametrize(
    ("helper", "top", "inside"),
    [
        ("helper", "from helper import X", "pass"),
        ("helper", "", "from helper import X"),
        ("helper", "import importlib", "X = importlib.import_module('helper').X"),
        ("tools__helper", "from tools.helper import X", "pass"),
        ("lib__helper", "sys.path.append(str(HERE / 'lib'))", "from helper import X"),
        ("this", "from this import X", "pass"),  # Python has a module of that name too.
    ],
)
def test_two_plugins_each_get_their_own_helper(tmp_path, helper, top, inside):
    source = f"{HERE}{top}\nclass Mine:\n    def x():\n        {inside}\n        return X"
    path = list(sys.path)
    files = [write(tmp_path / str(x), mine=source, **{helper: f"X = {x}"}) for x in (0, 1)]
    codes = [Code.of(load_plugin(file).Mine) for file in files]
    assert [code.load().x() for code in codes * 2] == [0, 1, 0, 1]
    is_same = codes[0].describe() == codes[1].describe()
    assert not (is_same and codes[1].reads.are_unchanged(codes[0].reads.state()))
    assert sys.path == path
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_helper_that_python_would_pass_over_is_named(tmp_path):
    file = write(tmp_path, mine="import json", json="X = 1")
    with pytest.raises(InputError, match=r"hides json\.py"):
        load_plugin(file)


def test_a_class_in_a_helper_is_found_by_another_process(tmp_path):
    file = write(tmp_path, mine="from helper import Mine", helper="class Mine:\n    x = 7")
    code = Code.of(load_plugin(file).Mine)
    script = (
        f"from pathlib import *; from benchmarks.config.plugins import *; print({code!r}.load().x)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7\n"


def set_text(folder, value):
    (folder / "knob.txt").write_text(str(value))


def set_weights(folder, value):
    save_file({"x": np.array([value])}, folder / "knob.safetensors")


@pytest.mark.parametrize(
    ("change", "read"),
    [
        (set_text, "(HERE / ('knob' + '.txt')).read_text()"),
        (set_weights, "__import__('safetensors.numpy').numpy.load_file(HERE / 'knob.safetensors')"),
        (lambda folder, value: value and set_text(folder, value), "(HERE / 'knob.txt').exists()"),
        (
            lambda folder, value: os.environ.update(KNOB=str(value)),
            "__import__('os').getenv('KNOB')",
        ),
    ],
)
def test_a_change_to_what_it_reads_is_seen(tmp_path, monkeypatch, change, read):
    monkeypatch.setenv("KNOB", "")
    change(tmp_path, 0)
    file = write(tmp_path, mine=f"{HERE}class Mine:\n    def x():\n        return {read}")
    code = Code.of(load_plugin(file).Mine)
    code.load().x()
    stored = code.reads.state()
    (tmp_path / "unrelated.txt").write_text("new")
    assert code.reads.are_unchanged(stored)
    change(tmp_path, 1)
    assert not code.reads.are_unchanged(stored)


def test_a_log_that_it_writes_is_no_input(tmp_path):
    source = "class Mine:\n    def x():\n        with open(HERE / 'log', 'a') as f: f.write('x')"
    code = Code.of(load_plugin(write(tmp_path, mine=HERE + source)).Mine)
    code.load().x()
    assert code.reads.state() == {}
