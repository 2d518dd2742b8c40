"""A report's tables, read back from its folder. Nothing here loads torch."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

_TEXT = ("experiment", "dataset", "grade", "method", "split", "metric", "leaf", "grid", "edge")
_DATA_SETS = {
    "aves": "iNaturalist Aves",
    "cub": "CUB-200",
    "tnbc": "TNBC",
    "cifar10": "CIFAR10",
    "svhn": "SVHN",
    "covertype": "Covertype",
    "power": "Synthetic task",
}
_TRUNKS = {"cnn": "small CNN", "vgg16": "VGG16"}
# Series that the experiments record without running them as entries.
_SERIES = {"lam": "LAM", "lam-returned": "LAM, round returned", "lp-drl": "LP-based DRL"}


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty field is missing: a class named `NA` or `007` keeps its name."""
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""])


def read_document(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def where(table: pd.DataFrame, **keys: Any) -> pd.DataFrame:
    """The rows with these values."""
    for key, value in keys.items():
        table = table[table[key] == value]
    return table


@dataclass(frozen=True)
class Data:
    """One task's data set and model, in words. `facts` is its entry in the provenance."""

    facts: dict[str, Any]

    @property
    def name(self) -> str:
        return self.facts["dataset"]

    @property
    def grade(self) -> str:
        return self.facts.get("grade", "unreadable")

    @property
    def title(self) -> str:
        """Generated data never goes by the real set's bare name."""
        return _DATA_SETS.get(self.name, self.name) + " stand-in" * (self.grade == "stand-in")

    @property
    def full_title(self) -> str:
        replaces = self.name == "cub" and self.grade == "substitute"
        return self.title + ", not iNaturalist" * replaces

    @property
    def model(self) -> str:
        model = self.facts["model"]
        if not model["trunk"]:
            return "MLP" if model["hidden"] else "linear model"
        trunk = _TRUNKS.get(model["trunk"]) or re.sub(
            r"^resnet(\d+)\..*", r"ResNet-\1", model["trunk"]
        )
        return f"frozen {trunk}" if model["frozen"] else f"{trunk} trained end to end"


class Report:
    """The files that `tables.write_tables` left in a folder."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.claims, self.errata, self.details, self.provenance = (
            read_document(self.folder / f"{name}.json")
            for name in ("claims", "errata", "details", "provenance")
        )
        self.summary, self.timings, self.settings = (
            read_table(self.folder / f"{name}.csv") for name in ("summary", "timings", "settings")
        )
        self.experiments: dict[str, dict[str, Any]] = self.provenance["experiments"]
        self.data = {task: Data(facts) for task, facts in self.provenance["data"].items()}
        self.seeds = len(self.provenance["seeds"])

    @property
    def profile(self) -> str:
        return self.provenance["profile"]["name"] + " (changed)" * bool(self.provenance["changes"])

    @property
    def data_sets(self) -> list[Data]:
        """Each data set once, though several tasks may share it."""
        return list({data.name: data for data in self.data.values()}.values())

    def label(self, method: str) -> str:
        return (_SERIES | self.provenance["methods"]).get(method, method)

    def results(self, experiment: str) -> "Results":
        return Results(self, experiment)

    def data_of(self, claim: dict[str, Any]) -> list[Data]:
        """The data that a claim's verdict rests on."""
        names = {each["dataset"] for each in claim["data"]}
        used = self.results(claim["experiment"]).data.values() if names else ()
        return [data for data in used if data.name in names]


class Results:
    """One experiment's share of a report."""

    def __init__(self, report: Report, experiment: str) -> None:
        self.report, self.id, self.details = report, experiment, report.details[experiment]
        self.data = {task: report.data[task] for task in report.experiments[experiment]["tasks"]}
        self.settings = where(report.settings, experiment=experiment)
        tables = [where(each, experiment=experiment) for each in (report.summary, report.timings)]
        self.table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)

    def rows(self, metric: str, split: str = "test", **keys: Any) -> pd.DataFrame:
        """A metric's mean, low and high. Records that have no split count as test records."""
        rows = where(self.table, metric=metric, **keys)
        return rows[rows["split"].fillna("test") == split]

    def first_seed(self, metric: str) -> pd.DataFrame:
        table = read_table(self.report.folder / "results.csv")
        return where(table, experiment=self.id, metric=metric, split="test", seed=0)
