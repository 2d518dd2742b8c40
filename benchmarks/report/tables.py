"""A run's findings as the CSV and JSON files of a report."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.claims.document import claims_document
from benchmarks.claims.errata import errata
from benchmarks.experiments.run import Run
from benchmarks.report.formats import count_lines
from benchmarks.report.provenance import provenance
from benchmarks.scoring.predictions import PREDICTIONS
from benchmarks.scoring.records import CURVES, KEYS, SUMMARY, Record

_SETTINGS = (
    *("experiment", "dataset", "method", "alpha", "imbalance", "seed", "layer"),
    *("setting", "value", "grid", "edge", "candidates"),
)


def write_tables(run: Run, folder: Path) -> None:
    """Write all that figures and pages are drawn from. Timings are kept apart from results, which
    are the same on every run."""
    findings = run.findings
    records = [(name, each) for name in findings for each in findings[name].records]
    timings = [pair for pair in records if pair[1].keys["metric"].startswith("seconds")]
    results = [pair for pair in records if not pair[1].keys["metric"].startswith("seconds")]
    by_seed = (row for pair in results for row in _by_seed(*pair))
    _write_csv(folder / "results.csv", [by_seed], ("experiment", *KEYS, "seed", "value"))
    for name, pairs in ("summary.csv", results), ("timings.csv", timings):
        columns = ("experiment", *KEYS, *SUMMARY)
        _write_csv(folder / name, [[_summary(*pair) for pair in pairs]], columns)
    settings = (row | {"experiment": name} for name in findings for row in findings[name].settings)
    _write_csv(folder / "settings.csv", [settings], _SETTINGS)

    if predictions := [each for found in findings.values() for each in found.predictions]:
        curves = (curve for found in findings.values() for curve in found.curves)
        _write_csv(folder / "curves.csv", curves, CURVES)
        _write_csv(folder / "predictions.csv", (each.table() for each in predictions), PREDICTIONS)

    documents = {
        "claims": claims_document(run),
        "errata": errata(run),
        "details": {name: each.details for name, each in findings.items()},
        "provenance": provenance(
            run, {path.name: count_lines(path) for path in sorted(folder.glob("*.csv"))}
        ),
    }
    for name, document in documents.items():
        text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def _by_seed(experiment: str, record: Record) -> Iterator[dict[str, Any]]:
    for seed, value in record.by_seed():
        yield record.keys | {"experiment": experiment, "seed": seed, "value": value}


def _summary(experiment: str, record: Record) -> dict[str, Any]:
    return record.keys | {"experiment": experiment} | record.summary()


def _write_csv(path: Path, blocks: Iterable[Any], columns: tuple[str, ...]) -> None:
    """Each block is some rows, as anything that makes a DataFrame. One is in memory at a time."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\n")
        for block in blocks:
            table = pd.DataFrame(block, columns=columns)
            table.to_csv(file, header=False, index=False, float_format="%.7g", lineterminator="\n")
