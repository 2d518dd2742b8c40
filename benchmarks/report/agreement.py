"""Where a report agrees with the committed reference run."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import ROOT
from benchmarks.report.contents import Report, read_document, read_table, where
from benchmarks.report.views import TextTable, number

REFERENCE = Path("reports", "reference")
_IN_WHEEL = Path(__file__).with_name("reference_run")
_NUMBERS = ["mean", "low", "high", "n_seeds", "n_groups", "n_rows"]
_ROUNDING = 1e-6  # The tables hold seven digits, and solvers' gaps are noise far below this.


def find_reference() -> Path | None:
    folders = ROOT / REFERENCE, _IN_WHEEL
    return next((folder for folder in folders if (folder / "claims.json").exists()), None)


class Agreement:
    """Compares verdicts wherever both runs have one, and numbers where the data and settings match.

    Attributes:
        verdicts: The reference's verdict, for each claim that both runs tested.
        differing: The claims among those on which the runs disagree.
    """

    def __init__(self, report: Report, reference: Path) -> None:
        self.report = report
        self.provenance = read_document(reference / "provenance.json")
        self.summary = read_table(reference / "summary.csv")
        ours = {claim["id"]: claim["verdict"] for claim in report.claims if claim["parts"]}
        self.verdicts = {
            claim["id"]: claim["verdict"]
            for claim in read_document(reference / "claims.json")
            if claim["id"] in ours and claim["parts"]
        }
        self.differing = [name for name, verdict in self.verdicts.items() if verdict != ours[name]]

    def numbers(self) -> TextTable:
        rows = [
            [experiment["title"], self._obstacle(name) or self._compare(name)]
            for name, experiment in self.report.experiments.items()
            if not experiment["error"]
        ]
        return TextTable(["Experiment", "Numbers against the reference's"], rows)

    def _obstacle(self, experiment: str) -> str:
        """Why an experiment's numbers cannot be compared. Empty if they can."""
        tasks = self.report.experiments[experiment]["tasks"]
        runs = self.report.provenance, self.provenance
        for task in tasks:
            ours, theirs = (run["data"].get(task, {}) for run in runs)
            if any(ours.get(key) != theirs.get(key) for key in ("dataset", "grade", "file_digest")):
                return f"Verdicts alone: the data differs ({self.report.data[task].title})."
        if tasks and _settings(runs[0], tasks) != _settings(runs[1], tasks):
            return "Verdicts alone: the settings differ."
        return ""

    def _compare(self, experiment: str) -> str:
        keys = [key for key in self.summary if key not in _NUMBERS]
        ours, theirs = (
            where(table, experiment=experiment).dropna(subset="mean")
            for table in (self.report.summary, self.summary)
        )
        pairs = ours.merge(theirs, on=keys, suffixes=("", "_reference"))
        pairs = pairs[~pairs["metric"].str.endswith("_rank")]  # A rank has no interval to lie in.
        if pairs.empty:
            return "Verdicts alone: the reference has none of these numbers."
        gaps = (pairs["mean"] - pairs["mean_reference"]).abs()
        reach = np.fmax(pairs["high_reference"] - pairs["mean_reference"], 0)
        equal, inside = (gaps <= _ROUNDING).sum(), (gaps <= reach + _ROUNDING).sum()
        if equal == len(pairs):
            return f"All {len(pairs):,} values are equal."
        worst = pairs["metric"][gaps.idxmax()].replace("_", " ")
        return (
            f"Of {len(pairs):,} values, {equal:,} are equal and {inside:,} lie within the "
            f"reference's interval. The largest difference is {number(gaps.max())}, in {worst}."
        )


def _settings(provenance: dict[str, Any], tasks: list[str]) -> dict[str, Any]:
    """What in a profile can change the numbers of these tasks."""
    profile = provenance["profile"]
    recipes = [profile["recipes"].get(task) for task in tasks]
    return profile | {"recipes": recipes, "checkpoint_every": None, "stand_ins": None}
