"""The examples in the pages on users' data run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.cli.app import app

QUICK = "--profile smoke --seeds 1 --jobs 1 --cache-dir cache --method bayes-decoding"


@pytest.mark.parametrize(("page", "name"), [("scores.md", "net"), ("add-a-data-set.md", "wine")])
def test_an_example_is_ranked(tmp_path, monkeypatch, page, name):
    text = (Path(__file__).parents[4] / "docs" / page).read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    monkeypatch.chdir(tmp_path)
    Path("wine.py").write_text(blocks["python"], encoding="utf-8")
    exec(blocks["python"], {})
    result = CliRunner().invoke(app, shlex.split(f"{blocks['sh']} {QUICK}")[1:])
    assert result.exit_code == 0, result.output
    rows = pd.read_csv("reports/summary.csv").query("split == 'test' and metric == 'accuracy'")
    assert set(rows.dataset) == {name}
    assert rows["mean"].min() > 0.8
