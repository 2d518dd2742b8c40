"""What a report was made from. It names no user and no absolute path."""

import math
import os
import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import torch
from packaging.requirements import Requirement

from benchmarks import ROOT
from benchmarks.data import DataError, reader_of
from benchmarks.errors import without_paths
from benchmarks.execution.hardware import device_name
from benchmarks.experiments.run import Entry, Run
from benchmarks.models.precision import has_bfloat16
from benchmarks.report.commit import commit
from benchmarks.report.formats import FORMAT


def provenance(run: Run, lines: dict[str, int]) -> dict[str, Any]:
    """`lines` has the length of each of the report's CSV files."""
    needed = [Requirement(line) for line in requires("lam-bench") or []]
    packages = ["lam-bench", *(each.name for each in needed if not each.marker)]
    entries = [entry for each in run.experiments.values() for entry in each.entries(run)]
    return {
        "format": FORMAT,
        "date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "commit": commit(ROOT),
        "python": platform.python_version(),
        "packages": {name: version(name) for name in packages},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": device_name(torch.device("cpu")),
            "cores": os.cpu_count(),
            "bfloat16": has_bfloat16(torch.device("cpu")),
            "units_computed_on": run.scheduler.devices(),
        },
        "profile": run.profile.model_dump(mode="json"),
        "changes": run.changes,
        "data": {task: _data(run, task) for task in run.tasks},
        "methods": {entry.name: _label(entry) for entry in entries},
        "summaries": {entry.method.name: _summary(entry) for entry in entries},
        "experiments": {name: _experiment(run, name) for name in run.experiments},
        "lines": lines,
    }


def _summary(entry: Entry) -> str:
    """A method's own `summary`, or else the first paragraph of its docstring."""
    own = vars(entry.method).get("summary") or entry.method.__doc__ or ""
    return " ".join(own.split("\n\n")[0].split())


def _label(entry: Entry) -> str:
    """A method's own: one that it inherits, like an inherited summary, would name another."""
    label = vars(entry.method).get("label") or entry.method.name
    return f"{label}, matched" if entry.matched else label


def _experiment(run: Run, name: str) -> dict[str, Any]:
    experiment, findings = run.experiments[name], run.findings[name]
    spent = findings.unit_seconds
    return {
        **{each: getattr(experiment, each) for each in ("title", "caption", "notebook")},
        "tasks": experiment.tasks_in(run),
        "error": _without_paths(findings.error, run),
        "failures": {each: _without_paths(why, run) for each, why in findings.failures.items()},
        "seeds": {dataset: list(seeds) for dataset, seeds in findings.seeds.items()},
        "seconds": round(findings.seconds, 1),
        "unit_seconds": None if math.isnan(spent) else round(spent, 1),
    }


def _data(run: Run, name: str) -> dict[str, Any]:
    task = run.tasks[name]
    recipe = task.recipe
    described: dict[str, Any] = {
        "dataset": task.source.name,
        "title": reader_of(task.source).title or task.source.name,
        "own": task.source.own is not None,
        "missing": _without_paths(task.missing, run),
        "model": recipe.model_dump(include={"trunk", "frozen", "trained_stages", "hidden"}),
    }
    with suppress(DataError):  # The experiments that needed it report why it cannot be read.
        data = run.data(name)
        described |= {
            each: getattr(data, each) for each in ("grade", "note", "digest", "file_digest")
        }
        described["rows"] = {
            each: len(getattr(data, each)) for each in ("train", "validation", "test")
        }
        described["layer_sizes"] = data.taxonomy.sizes
        if data.kind == "scores":
            described["model"] = None
    return described


def _without_paths(message: str, run: Run) -> str:
    folders = {task.source.data_dir: "<data>" for task in run.tasks.values()}
    return without_paths(message, folders | {run.cache.folder: "<cache>", Path.cwd(): "."})
