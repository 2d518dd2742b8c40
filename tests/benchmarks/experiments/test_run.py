"""What a result may depend on, and what it may not."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import benchmarks.units.unit
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.registry import built_in, resolve
from benchmarks.data import OwnTable, Source, loading
from benchmarks.execution.cache import Cache
from benchmarks.experiments import Leaderboard, select
from benchmarks.models.pretrained import weights_of
from benchmarks.scoring.samples import average
from benchmarks.units.matched import MatchedTrial
from benchmarks.units.sweeps import Features
from lam.methods.curves import Curve

QUICK = ("seeds=1", "alphas.leaderboard=[0.2]")


def smoke(cache, experiments, *changes, table=None):
    options = Options(cache, cache, profile="smoke", changes=changes, jobs=1)
    return perform(experiments, options, {"table": table} if table else {})


def without_curves(tensors):
    """A curve is a score on the test labels, and no prediction."""
    return {name: each for name, each in tensors.items() if name not in Curve._fields}


def stored(done):
    """Every unit that a run computed, with its tensors and its choices."""
    results = {unit: unit.artifact(done.cache) for unit in done.scheduler.computed}
    return {
        unit: (without_curves(r.tensors), r.notes.get("picks"), r.notes.get("rule"))
        for unit, r in results.items()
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

    read = loading._load

    def relabel(*arguments):
        data = read(*arguments)
        return replace(data, test=replace(data.test, labels=data.test.labels.roll(7).flip(0)))

    # Beneath `load`, so that plans, units and experiments all see the other labels.
    monkeypatch.setattr(loading, "_load", relabel)
    relabelled = smoke(tmp_path / "relabelled", experiments, *QUICK)

    before, after = stored(honest), stored(relabelled)
    assert before.keys() == after.keys()
    changed = [unit for unit in before if not is_same(before[unit], after[unit])]
    assert changed
    assert all(isinstance(unit, MatchedTrial) for unit in changed)
    costs = [
        average(each.findings["fig5"].along("alpha", "cost", dataset="tnbc")[1])
        for each in (honest, relabelled)
    ]
    assert costs[1].mean > costs[0].mean + 0.1


def test_a_second_run_computes_nothing(smoke_report, smoke_cache):
    done = smoke(smoke_cache, select([]))
    assert done.scheduler.computed == []
    assert not any(outcome.error for outcome in done.findings.values())


def test_a_unit_does_not_depend_on_what_else_runs(tmp_path, smoke_report, smoke_cache):
    methods = Leaderboard().methods[::-1]
    alone = stored(smoke(tmp_path, [Leaderboard(methods, ["svhn", "tnbc"])], *QUICK))
    shared = Cache(smoke_cache)
    assert len(alone) > 40
    for unit, result in alone.items():
        whole = unit.artifact(shared)
        assert is_same(result, (whole.tensors, whole.notes.get("picks"), whole.notes.get("rule")))


def test_a_changed_setting_reruns_only_what_it_touches(tmp_path):
    board = [Leaderboard(list(resolve(["lam", "standard"]).values()), ["covertype"])]
    assert len(smoke(tmp_path, board, *QUICK).scheduler.computed) == 4
    again = smoke(tmp_path, board, *QUICK, "recipes.covertype.tune.epochs=2")
    assert [type(unit).__name__ for unit in again.scheduler.computed] == ["Sweep", "Trial"]


def test_a_changed_data_file_is_not_answered_from_the_cache(tmp_path):
    x = np.random.default_rng(0).normal(size=400)
    table = OwnTable(tmp_path / "cells.csv", ("kind",))
    board, accuracies = [Leaderboard([built_in()["standard"]], ["table"])], []
    for feature in x, np.roll(x, 1):
        pd.DataFrame({"x": feature, "kind": np.where(x > 0, "a", "b")}).to_csv(
            table.path, index=False
        )
        found = smoke(tmp_path, board, *QUICK, table=table).findings["leaderboard"]
        accuracies.append(found.get("accuracy").mean)
    assert accuracies[0] > 0.9 > 0.7 > accuracies[1]


def test_later_seeds_train_only_what_the_first_chose(tmp_path):
    done = smoke(tmp_path, select(["fig5", "fig6"]), "tune_once=true")
    chosen = pd.DataFrame(done.findings["fig5"].settings).dropna(subset="candidates")
    first, second = (chosen[chosen.seed == seed] for seed in (0, 1))
    assert list(first.value) == list(second.value)
    assert (set(first.candidates), set(second.candidates)) == ({4}, {1})
    assert not done.findings["fig6"].error


def test_any_damaged_entries_are_computed_again_and_no_others(tmp_path):
    board = [Leaderboard(list(resolve(["lam", "climbing"]).values()), ["cifar10"])]
    changes = *QUICK, "max_rows=100", "max_steps=2"
    first = smoke(tmp_path, board, *changes)
    units, whole = first.scheduler.computed, stored(first)
    for damaged in [units[-1], *units[:2]], units[::3], units[1::2]:
        for unit in damaged:
            path = first.cache.file(unit.key).path
            path.write_bytes(path.read_bytes()[:-9])
        benchmarks.units.unit._read.cache_clear()
        again = smoke(tmp_path, board, *changes)
        assert set(again.scheduler.computed) == set(damaged)
        assert all(is_same(whole[unit], each) for unit, each in stored(again).items())


def test_another_torch_or_other_weights_change_the_key(tmp_path, monkeypatch):
    def key():
        weights_of.cache_clear()
        return Features(Source("cub", tmp_path, tmp_path, stand_in=True), 0, "resnet18", []).key

    (file := tmp_path / "weights").write_text("old")
    monkeypatch.setattr("benchmarks.models.pretrained.find_weights", lambda name: file)
    keys = [key(), key()]
    file.write_text("new")
    keys.append(key())
    monkeypatch.setattr(torch, "__version__", "9.0")
    assert [keys.count(each) for each in [*keys, key()]] == [2, 2, 1, 0]


def test_lp_drl_runs_through_the_harness(tmp_path):
    board = Leaderboard(list(resolve(["lam", "lp-drl"]).values()), ["tnbc"])
    found = smoke(tmp_path, [board], *QUICK, "grid_points=1").findings["leaderboard"]
    assert found.get("cost", method="lp-drl").mean == pytest.approx(
        found.get("cost", method="lam").mean, abs=0.05
    )


@pytest.mark.real_data
def test_a_short_run_on_the_real_cells(tmp_path):
    data = Path(os.environ["LAM_DATA_DIR"]), tmp_path
    board = Leaderboard(list(resolve(["lam", "standard"]).values()), ["tnbc"])
    done = perform(
        [board],
        Options(*data, download=False, changes=("seeds=1", "alphas.leaderboard=[0.05]"), jobs=1),
    )
    found = done.findings["leaderboard"]
    assert done.data("tnbc").grade != "stand-in"
    assert found.get("accuracy", method="standard").mean > 0.92
    assert found.get("cost", method="lam").mean < 0.042
