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

from benchmarks.data import DataError
from benchmarks.errors import without_paths
from benchmarks.execution.hardware import device_name
from benchmarks.experiments.run import Run

FORMAT = 1
_ROOT = Path(__file__).resolve().parents[2]


def provenance(run: Run) -> dict[str, Any]:
    bench, profile = run.bench, run.bench.profile
    needed = [Requirement(line) for line in requires("lam-bench") or []]
    packages = ["lam-bench", *(each.name for each in needed if not each.marker)]
    methods = {
        entry.name: (entry.method.label or entry.method.name) + (", matched" * entry.matched)
        for outcome in run.outcomes.values()
        for entry in outcome.experiment.entries(bench)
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
            "units_computed_on": bench.scheduler.devices(),
        },
        "profile": profile.model_dump(mode="json"),
        "changes": run.changes,
        "seeds": list(bench.seeds),
        "data": {task: _data(run, task) for task in bench.tasks},
        "methods": methods,
        "experiments": {
            name: {
                "title": outcome.experiment.title,
                "caption": outcome.experiment.caption,
                "tasks": outcome.experiment.tasks,
                "error": _without_paths(outcome.error, run),
                "seconds": round(outcome.seconds, 1),
                "unit_seconds": None
                if math.isnan(outcome.unit_seconds)
                else round(outcome.unit_seconds, 1),
            }
            for name, outcome in run.outcomes.items()
        },
    }


def _data(run: Run, name: str) -> dict[str, Any]:
    task = run.bench.tasks[name]
    recipe = task.recipe
    described: dict[str, Any] = {
        "dataset": task.source.name,
        "missing": _without_paths(task.missing, run),
        "model": {"trunk": recipe.trunk, "frozen": recipe.frozen, "hidden": recipe.hidden},
    }
    with suppress(DataError):  # The experiments that needed it report why it cannot be read.
        data = run.bench.data(name)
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
    if not (_ROOT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=True)
        return done.stdout.strip()
    return None


def _without_paths(message: str, run: Run) -> str:
    options = run.options.data
    folders = {options.data_dir: "<data>", options.cache_dir: "<cache>", Path.cwd(): "."}
    return without_paths(message, folders)
