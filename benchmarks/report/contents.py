"""A report's tables, read back from its folder. Nothing here loads torch."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.errors import InputError

FORMAT = 1
NOTEBOOKS = Path(__file__).with_name("notebooks")
_KEYS = ("experiment", "dataset", "method", "alpha", "layer")
_RECORD = (*_KEYS, "split", "metric", "leaf", "round", "imbalance", "rows", "classes")
_COLUMNS = {
    "results.csv": (*_RECORD, "seed", "value"),
    "summary.csv": (*_RECORD, "mean", "low", "high"),
    "timings.csv": (*_RECORD, "mean", "low", "high"),
    "settings.csv": (*_KEYS, "setting", "value", "grid", "edge", "candidates"),
}
TABLES = (*_COLUMNS, "claims.json", "errata.json", "details.json", "provenance.json")
_NUMBERS = ("alpha", "layer", "value", "mean", "low", "high")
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


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Whatever is wrong with the file becomes an error that names it."""
    try:
        yield path
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} is missing, so the report is not whole") from None
    except (ValueError, KeyError, TypeError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} is damaged: {why}") from None


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty field is missing: a class named `NA` or `007` keeps its name."""
    with _reading(path):
        if not path.read_bytes().endswith(b"\n"):
            raise ValueError("it stops in the middle of a line")
        types = dict.fromkeys(_TEXT, "str") | dict.fromkeys(_NUMBERS, "float")
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
        if lacking := [name for name in _COLUMNS[path.name] if name not in table]:
            raise KeyError(lacking[0])
        return table


def read_document(path: Path) -> Any:
    with _reading(path):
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
        title = _DATA_SETS.get(self.name, self.name)
        return f"{title} stand-in" if self.grade == "stand-in" else title

    @property
    def full_title(self) -> str:
        replaces = self.name == "cub" and self.grade == "substitute"
        return f"{self.title}, not iNaturalist" if replaces else self.title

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
        if not (self.folder / "provenance.json").is_file():
            raise InputError(f"{folder} holds no report: it has no provenance.json")
        with _reading(self.folder / "provenance.json") as path:
            self.provenance = read_document(path)
            if (written := self.provenance["format"]) > FORMAT:
                raise InputError(f"{folder} has format {written}, which needs a newer lam-bench")
            self.experiments: dict[str, dict[str, Any]] = self.provenance["experiments"]
            self.data = {task: Data(facts) for task, facts in self.provenance["data"].items()}
            self.seeds = len(self.provenance["seeds"])
        self.claims, self.errata, self.details = (
            read_document(self.folder / f"{name}.json") for name in ("claims", "errata", "details")
        )
        self.results, self.summary, self.timings, self.settings = (
            read_table(self.folder / f"{name}.csv")
            for name in ("results", "summary", "timings", "settings")
        )

    @property
    def profile(self) -> str:
        name = self.provenance["profile"]["name"]
        return f"{name} (changed)" if self.provenance["changes"] else name

    @property
    def data_sets(self) -> list[Data]:
        """Each data set once, though several tasks may share it."""
        return list({data.name: data for data in self.data.values()}.values())

    def label(self, method: str) -> str:
        return (_SERIES | self.provenance["methods"]).get(method, method)

    def section(self, experiment: str) -> "Section":
        return Section(self, experiment)

    def sections(self) -> list["Section"]:
        """Those of the experiments that ran to their end."""
        return [self.section(name) for name, each in self.experiments.items() if not each["error"]]

    def data_of(self, claim: dict[str, Any]) -> list[Data]:
        """The data that a claim's verdict rests on."""
        names = {each["dataset"] for each in claim["data"]}
        used = self.section(claim["experiment"]).data.values() if names else ()
        return [data for data in used if data.name in names]


class Section:
    """One experiment's share of a report.

    Attributes:
        data: By task.
        table: Its records, each with its `mean`, `low` and `high`, its method's `label` and its
            data set's title as `data`.
        failures: Why a method has no records, by its name.
        diverged: The rows of settings.csv for candidates whose training diverged.
    """

    def __init__(self, report: Report, experiment: str) -> None:
        facts = report.experiments[experiment]
        self.report, self.id, self.details = report, experiment, report.details[experiment]
        self.notebook = NOTEBOOKS / f"{facts.get('notebook', experiment)}.ipynb"
        if self.notebook not in NOTEBOOKS.iterdir() or not re.fullmatch(r"[\w-]+", experiment):
            raise InputError(f"this lam-bench has no notebook for the experiment {experiment!r}")
        self.data = {task: report.data[task] for task in facts["tasks"]}
        self.failures: dict[str, str] = facts.get("failures", {})
        settings = where(report.settings, experiment=experiment)
        self.diverged = where(settings, setting="diverged")
        self.settings = settings.drop(self.diverged.index)
        tables = [where(each, experiment=experiment) for each in (report.summary, report.timings)]
        table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
        self.table = table.assign(
            label=table["method"].map(report.label, na_action="ignore"),
            data=table["dataset"].map({data.name: data.title for data in self.data.values()}),
        )

    def rows(self, *metrics: str, split: str = "test", **keys: Any) -> pd.DataFrame:
        """The records of these metrics. Those that have no split count as test records."""
        rows = where(self.table[self.table["metric"].isin(metrics)], **keys)
        return rows[rows["split"].fillna("test") == split]
