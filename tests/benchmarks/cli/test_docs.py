"""The examples in the pages for authors and users run as they are written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.checks.method import check_file
from benchmarks.cli.app import app
from benchmarks.config.registry import built_in
from benchmarks.experiments.leaderboard import contenders

DOCS = Path(__file__).parents[3] / "docs"
CUT_DOWN = "--profile smoke --seeds 1 --set max_steps=2 --jobs 1 --device cpu --cache-dir cache"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def ranked_by_commands(page):
    """Run a page's commands here, and return the methods that they ranked."""
    for line in "".join(blocks(page, "sh")).splitlines():
        words = shlex.split(f"{line} {CUT_DOWN}" if line.startswith("lam run") else line)
        result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    return set(pd.read_csv("reports/results.csv").method)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_method_is_written_checked_and_ranked():
    assert ranked_by_commands("add-a-method.md") == {"my-idea", "lam", "bayes-decoding"}


def test_the_example_methods_meet_the_contract(tmp_path, capsys):
    for index, source in enumerate(blocks("add-a-method.md", "python")):
        (file := tmp_path / f"example_{index}.py").write_text(source, encoding="utf-8")
        check_file(file)
    assert capsys.readouterr().out == "margin: ok\nentropy: ok\nadjusted: ok\n"


def test_the_library_examples_hold():
    examples = blocks("your-data.md", "python")
    assert len(examples) == sum("\nassert " in source for source in examples) > 0
    exec("".join(examples), {})


def test_a_table_is_ranked():
    kinds = pd.DataFrame({"lineage": ["immune", "immune", "tumor"], "type": ["T", "B", ""]})
    cells = kinds.iloc[np.arange(90) % 3].assign(patient=np.arange(90) // 15)
    cells.assign(marker=np.random.default_rng(0).normal(cells.index)).to_csv(
        "cells.csv", index=False
    )
    assert ranked_by_commands("your-data.md") == {method.name for method in contenders()}


def test_the_documented_grids_are_those_of_the_code():
    text = (DOCS / "methods.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"^\| `([A-Z]\w+)` \|.*\| (.+) \|$", text, re.MULTILINE))
    kinds = [kind for each in built_in().values() for kind in (each.objective, *each.companions)]
    losses = {kind.__name__: kind for kind in kinds}
    assert documented
    for loss, cell in documented.items():
        axes = re.findall(r"`(\w+)` ([^;]+)", cell)
        grid = {name: tuple(map(float, values.split(","))) for name, values in axes}
        assert grid == losses[loss].grid, loss
