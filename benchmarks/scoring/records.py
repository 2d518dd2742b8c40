"""What an experiment finds: tidy records, each with the samples that its interval needs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.data import Dataset
from benchmarks.scoring.metrics import Tally

# What tells records apart. Each uses those that apply to it.
KEYS = (
    *("dataset", "grade", "method", "alpha", "split", "metric", "layer"),
    *("leaf", "round", "imbalance", "rows", "classes"),
)
HEADLINE = ("cost", "accuracy", "worst_class_risk")


@dataclass(frozen=True)
class Record:
    """`samples` is as in `metrics`, or a single number for a value that is exact."""

    keys: dict[str, Any]
    samples: np.ndarray


@dataclass
class Findings:
    """One experiment's records, the settings that were chosen, and `details` for its figure.

    Attributes:
        error: Why there are no records, if the experiment failed.
        failures: By method, why it was left out of a ranking.
        unit_seconds: What its units took when they were computed, now or in an earlier run.
    """

    records: list[Record] = field(default_factory=list)
    settings: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    failures: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    unit_seconds: float = 0

    def add(self, metric: str, samples: Any, data: Dataset | None = None, **keys: Any) -> None:
        origin = {"dataset": data.name, "grade": data.grade} if data else {}
        self.records.append(Record(origin | keys | {"metric": metric}, np.asarray(samples, float)))

    def select(self, metric: str, **keys: Any) -> list[Record]:
        """The records with these keys. Those that have a split are from test data by default."""
        wanted = {"metric": metric, "split": "test"} | keys
        return [
            record
            for record in self.records
            if all(({"split": "test"} | record.keys).get(k) == v for k, v in wanted.items())
        ]

    def get(self, metric: str, **keys: Any) -> np.ndarray:
        """The samples of the one record with these keys."""
        (record,) = self.select(metric, **keys)
        return record.samples

    def along(self, key: str, metric: str, **keys: Any) -> tuple[np.ndarray, np.ndarray]:
        """The values of `key` among the selected records, and their samples stacked last."""
        records = self.select(metric, **keys)
        samples = np.stack([record.samples for record in records], -1)
        return np.array([record.keys[key] for record in records]), samples

    def add_tally(self, tally: Tally, data: Dataset, metrics: tuple[str, ...], **keys: Any) -> None:
        """Record metrics by name. There is no cost without one α."""
        layered = tally.by_layer()
        for metric in metrics:
            if metric in layered:
                for layer, samples in enumerate(np.moveaxis(layered[metric], -1, 0)):
                    self.add(metric, samples, data, layer=layer, **keys)
            elif metric == "class_risk":
                for leaf, samples in enumerate(np.moveaxis(tally.class_risks(), -1, 0)):
                    self.add(metric, samples, data, leaf=data.taxonomy.paths[leaf][-1], **keys)
            elif metric != "cost":
                self.add(metric, getattr(tally, metric)(), data, **keys)
            elif keys.get("alpha"):
                self.add(metric, tally.cost(keys["alpha"]), data, **keys)
