"""What a result may depend on, and what it may not."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import benchmarks.units.unit
from benchmarks.config.options import DataOptions, Options
from benchmarks.config.registry import built_in, resolve
from benchmarks.data import OwnTable, load
from benchmarks.experiments import Leaderboard
from benchmarks.experiments.run import run, select

QUICK = ("seeds=1", "alphas.leaderboard=[0.2]")


def smoke(cache, experiments, *changes, table=None):
    data = DataOptions(cache, cache, table=table)
    return run(experiments, Options(data, profile="smoke", changes=changes, jobs=1))


def stored(done):
    """Every unit that a run computed, with its tensors and its choices."""
    results = {unit: unit.artifact(done.bench.cache) for unit in done.bench.scheduler.computed}
    return {
        unit: (r.tensors, r.notes.get("picks"), r.notes.get("rule")) for unit, r in results.items()
    }


def is_same(first, second):
    return first[1:] == second[1:] and all(
        torch.equal(v, second[0][k]) for k, v in first[0].items()
    )


def test_test_labels_change_nothing_but_matched_darts(tmp_path, monkeypatch):
    experiments = [
        *select(["fig5", "fig6", "cvar-covertype"]),
        Leaderboard(tasks=["birds", "tnbc"]),
    ]
    honest = smoke(tmp_path / "honest", experiments, *QUICK)

    def load_relabelled(source):
        data = load(source)
        return replace(data, test=replace(data.test, labels=data.test.labels.roll(7).flip(0)))

    monkeypatch.setattr(benchmarks.units.unit, "load", load_relabelled)
    relabelled = smoke(tmp_path / "relabelled", experiments, *QUICK)

    before, after = stored(honest), stored(relabelled)
    assert before.keys() == after.keys()
    changed = [unit for unit in before if not is_same(before[unit], after[unit])]
    assert changed
    assert all(getattr(unit, "match", None) for unit in changed)
    costs = [
        each.outcomes["fig5"].findings.along("alpha", "cost", dataset="tnbc")[1]
        for each in (honest, relabelled)
    ]
    assert costs[1].mean() > costs[0].mean() + 0.1


def test_a_second_run_computes_nothing(smoke_report, smoke_cache):
    done = smoke(smoke_cache, select([]))
    assert done.bench.scheduler.computed == []
    assert not any(outcome.error for outcome in done.outcomes.values())


def test_a_unit_does_not_depend_on_what_else_runs(tmp_path, smoke_report, smoke_cache):
    methods = Leaderboard().methods[::-1]
    alone = stored(smoke(tmp_path, [Leaderboard(methods, ["svhn", "tnbc"])], *QUICK))
    shared = smoke(smoke_cache, []).bench.cache
    assert len(alone) > 40
    for unit, result in alone.items():
        whole = unit.artifact(shared)
        assert is_same(result, (whole.tensors, whole.notes.get("picks"), whole.notes.get("rule")))


def test_a_changed_setting_reruns_only_what_it_touches(tmp_path):
    board = [Leaderboard(list(resolve(["lam", "standard"]).values()), ["covertype"])]
    assert len(smoke(tmp_path, board, *QUICK).bench.scheduler.computed) == 4
    again = smoke(tmp_path, board, *QUICK, "recipes.covertype.tune.epochs=2")
    assert [type(unit).__name__ for unit in again.bench.scheduler.computed] == ["Sweep", "Trial"]


def test_a_changed_data_file_is_not_answered_from_the_cache(tmp_path):
    x = np.random.default_rng(0).normal(size=400)
    table = OwnTable(tmp_path / "cells.csv", ("kind",))
    board, accuracies = [Leaderboard([built_in()["standard"]], ["table"])], []
    for feature in x, np.roll(x, 1):
        pd.DataFrame({"x": feature, "kind": np.where(x > 0, "a", "b")}).to_csv(
            table.path, index=False
        )
        found = smoke(tmp_path, board, *QUICK, table=table).outcomes["leaderboard"].findings
        accuracies.append(found.get("accuracy")[0, 0])
    assert accuracies[0] > 0.9 > 0.7 > accuracies[1]


def test_later_seeds_train_only_what_the_first_chose(tmp_path):
    done = smoke(tmp_path, select(["fig5", "fig6"]), "tune_once=true")
    chosen = pd.DataFrame(done.outcomes["fig5"].findings.settings).dropna(subset="candidates")
    first, second = (chosen[chosen.seed == seed] for seed in (0, 1))
    assert list(first.value) == list(second.value)
    assert (set(first.candidates), set(second.candidates)) == ({4}, {1})
    assert not done.outcomes["fig6"].error


def test_compared_methods_try_equally_many_settings():
    sizes = {
        name: np.prod([len(values) for values in method.objective.grid.values()])
        for name, method in built_in().items()
        if name in ("lam", "deep-gambler", "standard", "balanced", "lcvar", "lhcvar", "group-dro")
    }
    assert len(set(sizes.values())) == 1, sizes


def test_lp_drl_runs_through_the_harness(tmp_path):
    board = Leaderboard(list(resolve(["lam", "lp-drl"]).values()), ["tnbc"])
    found = smoke(tmp_path, [board], *QUICK, "grid_points=1").outcomes["leaderboard"].findings
    assert found.get("cost", method="lp-drl")[0, 0] == pytest.approx(
        found.get("cost", method="lam")[0, 0], abs=0.05
    )


@pytest.mark.real_data
def test_a_short_run_on_the_real_cells(tmp_path):
    data = DataOptions(Path(os.environ["LAM_DATA_DIR"]), tmp_path, download=False)
    board = Leaderboard(list(resolve(["lam", "standard"]).values()), ["tnbc"])
    done = run([board], Options(data, changes=("seeds=1", "alphas.leaderboard=[0.05]"), jobs=1))
    found = done.outcomes["leaderboard"].findings
    assert done.bench.data("tnbc").grade != "stand-in"
    assert found.get("accuracy", method="standard")[0, 0] > 0.92
    assert found.get("cost", method="lam")[0, 0] < 0.042
