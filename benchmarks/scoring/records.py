"""What an experiment finds: tidy records, each with the samples that its interval needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.data import Dataset
from benchmarks.experiments.bench import Bench, Entry
from benchmarks.scoring.metrics import Tally
from benchmarks.units.trial import Trial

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
    """One experiment's records, the settings that were chosen, and `details` for its figure."""

    records: list[Record] = field(default_factory=list)
    settings: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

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

    def add_entry(self, bench: Bench, entry: Entry, metrics: tuple[str, ...] = ()) -> None:
        """Record an entry's headline metrics and any others, on both splits, and its settings."""
        data = bench.data(entry.task)
        keys = {"method": entry.name, "alpha": entry.alpha, "imbalance": entry.imbalance}
        for split in "validation", "test":
            tally = bench.outcome(entry, split)
            self.add_tally(tally, data, (*HEADLINE, *metrics), split=split, **keys)
        for trial in bench.trials(entry):
            where = {"dataset": data.name, **keys, "seed": trial.seed}
            self.settings += [where | row for row in _choices(trial, bench)]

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


def _choices(trial: Trial, bench: Bench) -> Iterator[dict[str, Any]]:
    """Each setting that a trial chose, the grid it came from, and what its rule fitted."""
    notes = bench.scheduler.notes(trial) or {}
    for layer, (models, pick) in enumerate(zip(trial.candidates, notes["picks"], strict=True)):
        for name, value in models[pick].setting.items():
            grid = sorted({model.setting[name] for model in models})
            if name == "alpha" and len(grid) == 1:
                continue
            ends = {grid[0]: "low", grid[-1]: "high"} if len(grid) > 1 else {}
            yield {
                "layer": layer,
                "setting": name,
                "value": value,
                "edge": ends.get(value, ""),
                "grid": " ".join(f"{each:g}" for each in grid),
                "candidates": len(models),
            }
    yield from ({"setting": name, "value": value} for name, value in notes["rule"].items())
