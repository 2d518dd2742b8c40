"""A run's findings as the CSV and JSON files of a report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.claims.errata import errata
from benchmarks.claims.sources import CLAIMS
from benchmarks.claims.verdicts import Claim, verdict
from benchmarks.experiments.run import Run
from benchmarks.report.provenance import provenance
from benchmarks.scoring.intervals import interval, level_for
from benchmarks.scoring.records import KEYS, Record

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
    _write_csv(folder / "results.csv", by_seed, ("experiment", *KEYS, "seed", "value"))
    for name, pairs in ("summary.csv", results), ("timings.csv", timings):
        columns = ("experiment", *KEYS, "mean", "low", "high")
        _write_csv(folder / name, (_summary(*pair) for pair in pairs), columns)
    settings = (row | {"experiment": name} for name in findings for row in findings[name].settings)
    _write_csv(folder / "settings.csv", settings, _SETTINGS)

    covertype = findings.get("cvar-covertype")
    is_real = covertype and not _why_untested(run, "cvar-covertype", ("covertype-linear",))
    documents = {
        "claims": [_judge(claim, run) for claim in CLAIMS],
        "errata": errata(covertype if is_real else None),
        "details": {name: each.details for name, each in findings.items()},
        "provenance": provenance(run),
    }
    for name, document in documents.items():
        text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def _by_seed(experiment: str, record: Record) -> Iterator[dict[str, Any]]:
    """An exact value has no seed."""
    values = enumerate(record.samples[:, 0]) if record.samples.ndim else [(None, record.samples)]
    for seed, value in values:
        yield record.keys | {"experiment": experiment, "seed": seed, "value": float(value)}


def _summary(experiment: str, record: Record) -> dict[str, Any]:
    numbers = interval(record.samples, level_for(record.keys["metric"]))._asdict()
    return record.keys | {"experiment": experiment} | numbers


def _write_csv(path: Path, rows: Iterator[dict[str, Any]], columns: tuple[str, ...]) -> None:
    table = pd.DataFrame(rows, columns=columns)
    table.to_csv(path, index=False, float_format="%.7g", lineterminator="\n")


def _judge(claim: Claim, run: Run) -> dict[str, Any]:
    reason = _why_untested(run, claim.experiment, claim.tasks)
    parts = [] if reason else list(claim.parts(run.findings[claim.experiment]))
    data = [] if reason else [run.data(task) for task in claim.tasks]
    return {
        **{name: getattr(claim, name) for name in ("id", "statement", "source", "judged_on")},
        "experiment": claim.experiment,
        "verdict": verdict(parts),
        "reason": reason,
        "profile": run.profile.name,
        "changes": run.changes,
        "seeds": run.profile.seeds,
        "data": [{"dataset": each.name, "grade": each.grade} for each in data],
        "parts": [part.summary(len(parts)) for part in parts],
    }


def _why_untested(run: Run, experiment: str, tasks: tuple[str, ...]) -> str:
    if experiment not in run.findings:
        return f"{experiment} was not run"
    if run.findings[experiment].error:
        return f"{experiment} failed"
    sources = [run.tasks[task].source for task in tasks]
    stand_ins = [source.name for source in sources if source.stand_in]
    return f"a stand-in was used for {' and '.join(stand_ins)}" if stand_ins else ""
