"""What an experiment finds: tidy records, each with the samples that its interval needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsFloat

import numpy as np
import pandas as pd

from benchmarks.data import Dataset
from benchmarks.scoring.intervals import evidence, interval
from benchmarks.scoring.metrics import BY_LAYER, METRICS, class_risks, cost
from benchmarks.scoring.predictions import Predictions
from benchmarks.scoring.samples import Samples
from benchmarks.scoring.tally import Tally

# What tells records apart. Each uses those that apply to it.
KEYS = (
    *("dataset", "grade", "method", "alpha", "split", "metric", "layer"),
    *("leaf", "round", "imbalance", "rows", "classes"),
)
SUMMARY = ("mean", "low", "high", "n_seeds", "n_groups", "n_rows")
CURVES = ("dataset", "method", "alpha", "seed", "coverage", "risk")
HEADLINE = ("cost", "accuracy", "worst_class_risk")


@dataclass(frozen=True)
class Record:
    """A measured quantity, or a number that is exact.

    Without `seeds`, its samples are draws of its own, and are numbered from 0.
    """

    keys: dict[str, Any]
    value: Samples | float
    seeds: Sequence[int] = ()

    def by_seed(self) -> Iterator[tuple[int | None, float]]:
        """An exact value has no seed."""
        if isinstance(self.value, Samples):
            values = self.value.by_seed.tolist()
            yield from zip(self.seeds or range(len(values)), values, strict=True)
        else:
            yield None, self.value

    def summary(self) -> dict[str, float | None]:
        """Its cells in the columns `SUMMARY`."""
        if isinstance(self.value, Samples):
            numbers = interval(self.value)._asdict().items()
            finite = {name: each if np.isfinite(each) else None for name, each in numbers}
            return {**finite, **evidence(self.value)}
        return dict.fromkeys(SUMMARY[:3], self.value)


@dataclass
class Findings:
    """One experiment's records, the settings that were chosen, and `details` for its figure.

    Attributes:
        seeds: By data set, the seeds behind the records that are added.
        curves: Risk against coverage, as tables with the columns `CURVES`.
        error: Why there are no records, if the experiment failed.
        failures: By method, why it was left out of a ranking.
        unit_seconds: What its units took when they were computed, now or in an earlier run.
    """

    records: list[Record] = field(default_factory=list)
    settings: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    seeds: dict[str, Sequence[int]] = field(default_factory=dict)
    curves: list[pd.DataFrame] = field(default_factory=list)
    predictions: list[Predictions] = field(default_factory=list)
    error: str = ""
    failures: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    unit_seconds: float = 0

    def add(
        self, metric: str, value: Samples | SupportsFloat, data: Dataset | None = None, **keys: Any
    ) -> None:
        origin = {"dataset": data.name, "grade": data.grade} if data else {}
        value = value if isinstance(value, Samples) else float(value)
        seeds = self.seeds.get(data.name, ()) if data else ()
        self.records.append(Record(origin | keys | {"metric": metric}, value, seeds))

    def add_tally(self, tally: Tally, data: Dataset, metrics: Sequence[str], **keys: Any) -> None:
        """Record metrics by name. There is no cost without one α."""
        for metric in metrics:
            if metric in BY_LAYER:
                for layer in range(tally.taxonomy.depth + 1):
                    self.add(metric, BY_LAYER[metric](tally, layer), data, layer=layer, **keys)
            elif metric == "class_risk":
                for leaf, samples in enumerate(class_risks(tally)):
                    self.add(metric, samples, data, leaf=data.taxonomy.paths[leaf][-1], **keys)
            elif metric != "cost":
                self.add(metric, METRICS[metric](tally), data, **keys)
            elif keys.get("alpha"):
                self.add(metric, cost(tally, keys["alpha"]), data, **keys)

    def select(self, metric: str, **keys: Any) -> list[Record]:
        """The records with these keys. Those that have a split are from test data by default."""
        wanted = ({"split": "test"} | keys).items()
        return [
            record
            for record in self.records
            if record.keys["metric"] == metric
            and all(({"split": "test"} | record.keys).get(key) == each for key, each in wanted)
        ]

    def get(self, metric: str, **keys: Any) -> Samples:
        """The one measured quantity with these keys."""
        (samples,) = self.along("metric", metric, **keys)[1]
        return samples

    def exact(self, metric: str, **keys: Any) -> float:
        """The one exact number with these keys."""
        (value,) = (r.value for r in self.select(metric, **keys) if isinstance(r.value, float))
        return value

    def along(self, key: str, metric: str, **keys: Any) -> tuple[np.ndarray, list[Samples]]:
        """The values of `key` among the measured quantities with these keys, and each one."""
        records = self.select(metric, **keys)
        pairs = [(r.keys[key], r.value) for r in records if isinstance(r.value, Samples)]
        return np.array([place for place, _ in pairs]), [samples for _, samples in pairs]
