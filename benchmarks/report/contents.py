"""A report, read back from its folder. Nothing here loads torch."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.errors import InputError
from benchmarks.report import migration
from benchmarks.report.formats import FORMAT, count_lines, read_document, read_table, reading

NOTEBOOKS = Path(__file__).with_name("notebooks")
_TRUNKS = {"cnn": "small CNN", "vgg16": "VGG16"}
_BIRD_RANKS = ["species", "genus", "family", "order", "root"]
# Series that the experiments record without running them as entries.
_SERIES = {
    "lam": "LAM",
    "lam-returned": "LAM, round returned",
    "lam-one-alpha": "LAM, one tuned α",
    "lp-drl": "LP-based DRL",
}

ClaimRecord = dict[str, Any]  # As in claims.json.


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
        return "own" if self.facts["own"] else self.facts.get("grade", "unreadable")

    @property
    def title(self) -> str:
        """Generated data never goes by the real set's bare name."""
        title = self.facts["title"]
        return f"{title} stand-in" if self.grade == "stand-in" else title

    @property
    def full_title(self) -> str:
        replaces = self.name == "cub" and self.grade == "substitute"
        return f"{self.title}, not iNaturalist" if replaces else self.title

    @property
    def model(self) -> str:
        model = self.facts["model"]
        if not model:
            return "saved scores"
        if not model["trunk"]:
            return "MLP" if model["hidden"] else "linear model"
        trunk = _TRUNKS.get(model["trunk"], model["trunk"])
        trunk = re.sub(r"^resnet(\d+)\..*", r"ResNet-\1", trunk)
        trunk = re.sub(r"^vit_(\w+?)_.*dinov2.*", r"DINOv2 (\1)", trunk)
        if model["frozen"]:
            return f"frozen {trunk}"
        if stages := model["trained_stages"]:
            return f"{trunk} with its last {f'{stages} stages' if stages > 1 else 'stage'} trained"
        return f"{trunk} trained end to end"

    @property
    def layers(self) -> list[str]:
        """Their names, from the leaves up."""
        count = len(self.facts["layer_sizes"])
        if self.name in ("aves", "cub") and count == len(_BIRD_RANKS):
            return _BIRD_RANKS
        return ["leaves", *(f"layer {layer}" for layer in range(1, count - 1)), "root"]


class Report:
    """The files that `tables.write_tables` left in a folder. Each is read when first used."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        path = self.folder / "provenance.json"
        if not path.is_file():
            raise InputError(f"{folder} holds no report: it has no provenance.json")
        with reading(path):
            written = read_document(path)
            self.format: int = written["format"]
            if self.format > FORMAT:
                raise InputError(f"{folder} has format {self.format}: use a newer lam-bench")
            self.provenance = migration.upgrade_provenance(written) if self.format == 1 else written
            self.experiments: dict[str, dict[str, Any]] = self.provenance["experiments"]
            self.data = {task: Data(facts) for task, facts in self.provenance["data"].items()}

    def check(self) -> None:
        """Refuse a report that is not whole."""
        for name, lines in self.provenance["lines"].items():
            if (found := count_lines(self.folder / name)) != lines:
                raise InputError(f"{self.folder / name} has {found:,} lines, and had {lines:,}")
        for name in "claims", "errata", "details", "results", "summary", "timings", "settings":
            getattr(self, name)
        with reading(self.folder):
            self.sections()

    @cached_property
    def claims(self) -> list[ClaimRecord]:
        with reading(self.folder / "claims.json"):
            claims = read_document(self.folder / "claims.json")
            return migration.upgrade_claims(claims) if self.format == 1 else claims

    @cached_property
    def errata(self) -> list[dict[str, str]]:
        return read_document(self.folder / "errata.json")

    @cached_property
    def details(self) -> dict[str, Any]:
        return read_document(self.folder / "details.json")

    @cached_property
    def summary(self) -> pd.DataFrame:
        table = read_table(self.folder / "summary.csv")
        return migration.upgrade_summary(table) if self.format == 1 else table

    @cached_property
    def results(self) -> pd.DataFrame:
        return read_table(self.folder / "results.csv")

    @cached_property
    def timings(self) -> pd.DataFrame:
        return read_table(self.folder / "timings.csv")

    @cached_property
    def settings(self) -> pd.DataFrame:
        return read_table(self.folder / "settings.csv")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return read_table(self.folder / "curves.csv")

    @property
    def is_ranking(self) -> bool:
        """Whether it holds the leaderboard alone, as `lam run` writes it."""
        return list(self.experiments) == ["leaderboard"]

    @property
    def changes(self) -> list[str]:
        """To the profile. A ranking states its α, which is the user's to choose and no change."""
        changes = self.provenance["changes"]
        chosen = ("alphas.leaderboard=",) if self.is_ranking else ()
        return [each for each in changes if not each.startswith(chosen)]

    @property
    def profile(self) -> str:
        name = self.provenance["profile"]["name"]
        return f"{name} (changed)" if self.changes else name

    @property
    def data_sets(self) -> list[Data]:
        """Each data set once, though several tasks may share it."""
        return list({data.name: data for data in self.data.values()}.values())

    def seeds(self, data: Data) -> list[int]:
        """Those that any experiment used on a data set."""
        used = (each["seeds"].get(data.name, ()) for each in self.experiments.values())
        return sorted({seed for seeds in used for seed in seeds})

    def label(self, method: str) -> str:
        """With its name too, if another method has the same label."""
        labels = _SERIES | self.provenance["methods"]
        label = labels.get(method, method)
        return f"{label} ({method})" if list(labels.values()).count(label) > 1 else label

    def section(self, experiment: str) -> "Section":
        return Section(self, experiment)

    def sections(self) -> list["Section"]:
        """Those of the experiments that ran to their end."""
        return [self.section(name) for name, each in self.experiments.items() if not each["error"]]

    def data_of(self, claim: ClaimRecord) -> list[Data]:
        """The data that a claim's verdict rests on."""
        names = {each["dataset"] for each in claim["data"]}
        tasks = self.experiments[claim["experiment"]]["tasks"] if names else ()
        return [self.data[task] for task in tasks if self.data[task].name in names]


class Section:
    """One experiment's share of a report.

    Attributes:
        data: By task.
        table: Its records, each with its `mean`, `low` and `high`, its method's `label` and its
            data set's title as `data`.
        notebooks: The one that draws each of its figures, by the figure's name.
        seeds: By the name of each data set on which it trained.
        failures: Why a method has no records, by its name.
        diverged: The rows of settings.csv for candidates whose training diverged.
    """

    def __init__(self, report: Report, experiment: str) -> None:
        facts = report.experiments[experiment]
        self.report, self.id, self.details = report, experiment, report.details[experiment]
        self.notebooks = {experiment: NOTEBOOKS / f"{facts['notebook']}.ipynb"}
        is_known = self.notebooks[experiment] in NOTEBOOKS.iterdir()
        if not is_known or not re.fullmatch(r"[\w-]+", experiment):
            raise InputError(f"this lam-bench has no notebook for the experiment {experiment!r}")
        if experiment == "leaderboard" and report.provenance["lines"].get("curves.csv", 0) > 1:
            self.notebooks["risk-coverage"] = NOTEBOOKS / "risk-coverage.ipynb"
        self.data = {task: report.data[task] for task in facts["tasks"]}
        self.seeds: dict[str, list[int]] = facts["seeds"]
        self.failures: dict[str, str] = facts["failures"]
        settings = where(report.settings, experiment=experiment)
        self.diverged = settings[settings["setting"].str.endswith("diverged")]
        self.settings = settings.drop(self.diverged.index)
        tables = [where(each, experiment=experiment) for each in (report.summary, report.timings)]
        table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
        self.table = self.named(table)

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With each row's method's `label`, and its data set's title as `data`."""
        methods = table["method"].dropna().unique()
        return table.assign(
            label=table["method"].map({name: self.report.label(name) for name in methods}),
            data=table["dataset"].map({data.name: data.title for data in self.data.values()}),
        )

    def rows(self, *metrics: str, split: str = "test", **keys: Any) -> pd.DataFrame:
        """The records of these metrics. Those that have no split count as test records."""
        rows = where(self.table[self.table["metric"].isin(metrics)], **keys)
        return rows[rows["split"].fillna("test") == split]
