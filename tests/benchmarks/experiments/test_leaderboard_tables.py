"""A leaderboard's curves, predictions and gaps agree with its other numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid

from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.registry import resolve
from benchmarks.experiments import Leaderboard
from benchmarks.report.tables import write_tables

METHODS = ["lam", "climbing", "standard", "best"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    changes = "first_seed=7", "alphas.leaderboard=[0.1, 0.3]", "max_rows=300"
    options = Options(folder, folder, profile="smoke", changes=changes, jobs=1)
    write_tables(perform([Leaderboard([*resolve(METHODS).values()], ["tnbc"])], options), folder)
    return lambda name: pd.read_csv(folder / f"{name}.csv")


def first_seed(table, metric):
    rows = table("results").query(f"split == 'test' and seed == 7 and metric == '{metric}'")
    return rows.set_index(["method", "alpha"])["value"]


def test_every_test_row_is_listed_and_gives_the_accuracy(table):
    listed = table("predictions").fillna({"predicted_path": ""}).groupby(["method", "alpha"])
    assert len(listed) == 8
    for keys, rows in listed:
        assert (rows["id"].nunique(), set(rows["seed"])) == (300, {7})
        pairs = zip(rows["true_path"], rows["predicted_path"], strict=True)
        right = [not said or f"{true} > ".startswith(f"{said} > ") for true, said in pairs]
        assert np.mean(right) == pytest.approx(first_seed(table, "accuracy")[keys])


def test_a_rule_with_a_knob_has_a_curve_whose_area_is_its_haurc(table):
    areas = first_seed(table, "haurc")
    assert list(areas.index) == [(m, a) for m in ("climbing", "best") for a in (0.1, 0.3)]
    for keys, curve in table("curves").groupby(["method", "alpha"]):
        area = -trapezoid(curve["risk"], curve["coverage"])
        assert area == pytest.approx(areas.pop(keys), rel=0.01)
    assert areas.empty


@pytest.mark.parametrize("metric", ["cost", "mean_cost", "mean_worst_class_risk"])
def test_first_place_is_shared_by_those_whose_gap_to_the_best_may_be_zero(table, metric):
    summary = table("summary").query("split == 'test'").fillna({"alpha": 0})
    for _, rows in summary[summary["metric"].str.match(f"{metric}($|_)")].groupby("alpha"):
        value, rank, to_best, to_lam = (
            rows[rows["metric"] == metric + end].set_index("method").loc[METHODS]
            for end in ("", "_rank", "_gap_to_best", "_gap_to_reference")
        )
        means = value["mean"]
        assert list(to_best["mean"]) == pytest.approx(list(means - means.min()), abs=1e-6)
        assert list(to_lam["mean"]) == pytest.approx(list(means - means["lam"]), abs=1e-6)
        assert list(rank["mean"] == 1) == list(to_best["low"] <= 0)


def test_a_method_that_pools_models_shows_all_that_it_tried(table):
    settings = table("settings").dropna(subset="grid").set_index("method")
    assert set(settings.loc["best", "layer"]) == {0}
    assert settings.loc["best", "setting"].str.endswith(".lr").any()
    tried = settings.groupby("method")["candidates"].max()
    assert tried["best"] > tried["climbing"] == tried["lam"]
