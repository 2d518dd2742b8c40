"""What a report was made from. It names no user and no absolute path."""

import math
import os
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import torch
from packaging.requirements import Requirement

from benchmarks import ROOT
from benchmarks.data import DataError
from benchmarks.errors import without_paths
from benchmarks.execution.hardware import device_name
from benchmarks.experiments.run import Run
from benchmarks.report.contents import FORMAT


def provenance(run: Run) -> dict[str, Any]:
    needed = [Requirement(line) for line in requires("lam-bench") or []]
    packages = ["lam-bench", *(each.name for each in needed if not each.marker)]
    methods = {
        entry.name: (entry.method.label or entry.method.name)
        + (", matched" if entry.matched else "")
        for experiment in run.experiments.values()
        for entry in experiment.entries(run)
    }
    return {
        "format": FORMAT,
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": {name: version(name) for name in packages},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": device_name(torch.device("cpu")),
            "cores": os.cpu_count(),
            "units_computed_on": run.scheduler.devices(),
        },
        "profile": run.profile.model_dump(mode="json"),
        "changes": run.changes,
        "seeds": list(range(run.profile.seeds)),
        "data": {task: _data(run, task) for task in run.tasks},
        "methods": methods,
        "experiments": {name: _experiment(run, name) for name in run.experiments},
    }


def _experiment(run: Run, name: str) -> dict[str, Any]:
    experiment, findings = run.experiments[name], run.findings[name]
    spent = findings.unit_seconds
    return {
        **{each: getattr(experiment, each) for each in ("title", "caption", "notebook", "tasks")},
        "error": _without_paths(findings.error, run),
        "failures": {each: _without_paths(why, run) for each, why in findings.failures.items()},
        "seconds": round(findings.seconds, 1),
        "unit_seconds": None if math.isnan(spent) else round(spent, 1),
    }


def _data(run: Run, name: str) -> dict[str, Any]:
    task = run.tasks[name]
    recipe = task.recipe
    described: dict[str, Any] = {
        "dataset": task.source.name,
        "missing": _without_paths(task.missing, run),
        "model": {"trunk": recipe.trunk, "frozen": recipe.frozen, "hidden": recipe.hidden},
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
    return described


def _commit() -> str | None:
    """None unless this is a checkout: an installed copy may sit inside another repository."""
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
        return done.stdout.strip()
    return None


def _without_paths(message: str, run: Run) -> str:
    folders = {task.source.data_dir: "<data>" for task in run.tasks.values()}
    return without_paths(message, folders | {run.cache.folder: "<cache>", Path.cwd(): "."})
