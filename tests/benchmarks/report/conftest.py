import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.report.contents import Report
from benchmarks.report.formats import read_table
from benchmarks.report.render import redraw


class Copy:
    """A copy of a report whose tables a test may edit."""

    def __init__(self, folder):
        self.folder = folder

    def edit_json(self, name, change):
        path = self.folder / f"{name}.json"
        document = json.loads(path.read_text(encoding="utf-8"))
        change(document)
        path.write_text(json.dumps(document), encoding="utf-8")

    def edit_csv(self, name, change):
        path = self.folder / f"{name}.csv"
        change(read_table(path)).to_csv(path, index=False)

    def replace(self, old, new):
        for path in [*self.folder.glob("*.csv"), *self.folder.glob("[a-z]*.json")]:
            path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def as_real(self):
        """As if its stand-ins had been altered copies, and every claim had held on them."""
        self.replace('"grade": "stand-in"', '"grade": "substitute"')
        report = self.read()

        def judge(claims):
            for claim in (each for each in claims if not each["parts"]):
                used = report.section(claim["experiment"]).data.values()
                claim.update(verdict="supported", reason="")
                claim["parts"] = [{"name": "A part", "verdict": "supported", "estimate": 1}]
                claim["data"] = [{"dataset": data.name, "grade": data.grade} for data in used]

        self.edit_json("claims", judge)
        self.edit_json("provenance", lambda run: run["data"]["birds"].update(note="Few <b> $x$."))

    def read(self):
        return Report(self.folder)


@pytest.fixture(scope="session")
def format_1(tmp_path_factory):
    """The tables that `lam reproduce` and `lam run` wrote at commit bc7b008, each in a folder of
    that name. They are from the smoke profile with fewer α. Never make them again."""
    folder = tmp_path_factory.mktemp("format-1")
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture
def copy(format_1, tmp_path):
    return Copy(shutil.copytree(format_1 / "reproduce", tmp_path / "a {copy}"))


@pytest.fixture(scope="session")
def report(format_1):
    return Report(format_1 / "reproduce")


@pytest.fixture(scope="session")
def drawn(format_1, tmp_path_factory):
    """That report as `lam report` draws it today."""
    out, errors, _ = redraw(format_1 / "reproduce", tmp_path_factory.mktemp("drawn {a} b"))
    assert not errors
    return out


@pytest.fixture
def drawn_copy(drawn, tmp_path):
    return Copy(shutil.copytree(drawn, tmp_path / "a {copy}"))


@pytest.fixture(scope="session")
def ranked(tmp_path_factory, smoke_cache):
    """What `lam run` writes, with a method that has no label and one whose label is awkward."""
    folder = tmp_path_factory.mktemp("ranked")
    (folder / "odd.py").write_text(
        "from baselines.climbing import Climbing\n"
        "class Heir(Climbing): name = 'heir'\n"
        "class Odd(Climbing):\n"
        r"    name, label, summary = 'odd', r'<b>50% & $x_1^2$ \input{a} #é 鳥', '<i>Odd.'",
        encoding="utf-8",
    )
    command = [sys.executable, "-m", "benchmarks.cli", "run", "--profile", "smoke", "--jobs", "1"]
    command += ["--method", "odd.py", "--method", "lam", "--method", "bayes-decoding"]
    subprocess.run([*command, "--cache-dir", smoke_cache], cwd=folder, check=True)
    return folder / "reports"
