import json
import shutil

import pandas as pd
import pytest

from benchmarks.report.contents import Report, read_table


class Copy:
    """A copy of the smoke report whose tables a test may edit."""

    def __init__(self, folder):
        self.folder = folder

    def edit_json(self, name, change):
        path = self.folder / f"{name}.json"
        document = json.loads(path.read_text(encoding="utf-8"))
        change(document)
        path.write_text(json.dumps(document), encoding="utf-8")

    def edit_csv(self, name, change):
        path = self.folder / f"{name}.csv"
        pd.DataFrame(change(read_table(path))).to_csv(path, index=False)

    def replace(self, old, new):
        for path in [*self.folder.glob("*.csv"), *self.folder.glob("[a-z]*.json")]:
            path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def as_real(self):
        """As if its stand-ins had been altered copies, and every claim had held on them."""
        self.replace('"grade": "stand-in"', '"grade": "substitute"')
        report = self.read()

        def judge(claims):
            for claim in (each for each in claims if not each["parts"]):
                used = report.results(claim["experiment"]).data.values()
                claim.update(verdict="supported", reason="")
                claim["parts"] = [{"name": "A part", "verdict": "supported", "estimate": 1}]
                claim["data"] = [{"dataset": data.name, "grade": data.grade} for data in used]

        self.edit_json("claims", judge)
        self.edit_json("provenance", lambda run: run["data"]["birds"].update(note="Few <b> $x$."))

    def read(self):
        return Report(self.folder)


@pytest.fixture
def copy(smoke_report, tmp_path):
    return Copy(shutil.copytree(smoke_report, tmp_path / "a {copy}"))


@pytest.fixture(scope="session")
def report(smoke_report):
    return Report(smoke_report)
