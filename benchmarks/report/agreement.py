"""Where a report agrees with the committed reference runs."""

from pathlib import Path
from typing import Any

from benchmarks import ROOT
from benchmarks.report.contents import Report, where
from benchmarks.report.text import TextTable, number

REFERENCE = Path("reports", "reference")
RUNS = {
    "standard": "Standard",
    "other-seeds": "Standard, other seeds",
    "thorough": "Thorough",
    "dinov2": "DINOv2",
}
_IN_WHEEL = Path(__file__).with_name("reference_run")
_KEYS = ["method", "alpha", "split", "metric", "layer", "leaf", "round", "imbalance", "rows"]
_IRRELEVANT = ("checkpoint_every", "stand_ins", "more_seeds", "ranking_seeds", "tasks", "skip")
_ROUNDING = 1e-6  # The tables hold seven digits, and solvers' gaps are noise far below this.


def find_reference() -> Path:
    return _IN_WHEEL if _IN_WHEEL.exists() else ROOT / REFERENCE


def reference_runs(folder: Path) -> dict[str, Report]:
    """Those that are there, by title."""
    there = (name for name in RUNS if (folder / name / "provenance.json").exists())
    return {RUNS[name]: Report(folder / name) for name in there}


class Agreement:
    """Compares verdicts wherever both runs have one, and numbers where the data and settings match.

    Attributes:
        verdicts: The reference's verdict, for each claim that both runs tested.
        differing: The claims among those on which the runs disagree.
    """

    def __init__(self, report: Report, reference: Report) -> None:
        self.report, self.reference = report, reference
        ours = {claim["id"]: claim["verdict"] for claim in report.claims if claim["parts"]}
        self.verdicts = {
            claim["id"]: claim["verdict"]
            for claim in reference.claims
            if claim["id"] in ours and claim["parts"]
        }
        self.differing = [name for name, verdict in self.verdicts.items() if verdict != ours[name]]

    def numbers(self) -> TextTable:
        """A row for each experiment on each of its data sets."""
        rows = []
        for section in self.report.sections():
            title = self.report.experiments[section.id]["title"]
            for task, data in section.data.items():
                outcome = self._obstacle(section.id, task) or self._compare(section.id, data.name)
                rows.append([title, data.title, outcome])
            if where(self.report.summary, experiment=section.id)["dataset"].isna().any():
                rows.append([title, "", self._compare(section.id, "")])
        return TextTable(["Experiment", "Data set", "Numbers against the reference's"], rows)

    def _obstacle(self, experiment: str, task: str) -> str:
        """Why a task's numbers cannot be compared. Empty if they can."""
        runs = self.report.provenance, self.reference.provenance
        ours, theirs = (run["data"].get(task, {}) for run in runs)
        if any(ours.get(key) != theirs.get(key) for key in ("dataset", "grade", "file_digest")):
            return "Not compared: the data differs."
        if _settings(runs[0], experiment, task) != _settings(runs[1], experiment, task):
            return "Not compared: the settings differ."
        return ""

    def _compare(self, experiment: str, dataset: str) -> str:
        ours, theirs = (
            where(run.summary.fillna({"dataset": ""}), experiment=experiment, dataset=dataset)
            for run in (self.report, self.reference)
        )
        pairs = ours.merge(theirs, on=_KEYS, suffixes=("", "_reference"))
        pairs = pairs.dropna(subset=["mean", "mean_reference"])
        # These depend on which other methods ran.
        pairs = pairs[~pairs["metric"].str.contains("_rank|_gap_to_")]
        if pairs.empty:
            return "Not compared: the reference has none of these numbers."
        gaps = (pairs["mean"] - pairs["mean_reference"]).abs()
        equal = gaps <= _ROUNDING
        if equal.all():
            return f"All {len(pairs):,} values are equal."
        inside = ~equal & pairs["mean"].between(pairs["low_reference"], pairs["high_reference"])
        worst = pairs["metric"][gaps.idxmax()].replace("_", " ")
        return (
            f"Of {len(pairs):,} values, {equal.sum():,} are equal, {inside.sum():,} more lie "
            f"within the reference's interval, and {(~equal & ~inside).sum():,} outside it. The "
            f"largest difference is {number(gaps.max())}, in {worst}."
        )


def _settings(provenance: dict[str, Any], experiment: str, task: str) -> dict[str, Any]:
    """What in a profile can change an experiment's numbers on this task."""
    profile, dataset = provenance["profile"], provenance["data"][task]["dataset"]
    seeds = provenance["experiments"].get(experiment, {}).get("seeds", {}).get(dataset)
    own = {"recipes": profile["recipes"].get(task), "seeds": seeds}
    return profile | own | dict.fromkeys(_IRRELEVANT)
