"""One method's trouble is its own, and an author's edits always show."""

import pytest

from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.config.registry import resolve
from benchmarks.experiments import Leaderboard

METHOD = """
import pathlib, sys, torch, lam

class Loss(lam.Objective):
    grid = {{"power": (1.0, -1.0)}}

    def forward(self, scores, target):
        return {loss}

class Mine(lam.ClassWeighting):
    name = "mine"
    objective = Loss

    def predict(self, scores):
        return {rule}
"""
LOSS, RULE = "lam.cross_entropy(scores, target)", "scores[0].argmax(1)"


@pytest.fixture
def rank(tmp_path):
    def run(*changes, loss=LOSS, rule=RULE):
        (file := tmp_path / "mine.py").write_text(METHOD.format(loss=loss, rule=rule))
        board = Leaderboard(list(resolve([str(file), "standard"]).values()), ["tnbc"])
        changes = "seeds=1", "alphas.leaderboard=[0.1]", *changes
        return perform(
            [board], Options(tmp_path, tmp_path, profile="smoke", changes=changes, jobs=1)
        )

    return run


def ranked(run):
    return {each.keys["method"] for each in run.findings["leaderboard"].select("mean_cost_rank")}


def chosen(run, setting):
    rows = run.findings["leaderboard"].settings
    return [row["value"] for row in rows if (row["method"], row["setting"]) == ("mine", setting)]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"rule": "1 / 0"}, "ZeroDivisionError"),
        ({"rule": "sys.exit(3)"}, "SystemExit"),
        ({"loss": "scores.nothing"}, "AttributeError"),
        ({"loss": f"{LOSS} * torch.nan"}, "every setting"),
    ],
)
def test_a_method_that_crashes_leaves_the_others_ranked(rank, fault, cause):
    run = rank(**fault)
    assert ranked(run) == {"standard"}
    assert cause in run.findings["leaderboard"].failures["mine"]


def test_a_setting_that_diverges_loses_and_is_recorded(rank):
    run = rank(loss=f"{LOSS} * self.setting('power').sqrt()")
    assert ranked(run) == {"mine", "standard"}
    assert (chosen(run, "power"), chosen(run, "diverged")) == ([1], [2])


def test_set_changes_a_plugins_grid(rank):
    assert chosen(rank("recipes.tnbc.grids.Loss.power=[7]"), "power") == [7]


def test_a_file_read_in_training_reaches_the_rule_that_follows(rank, tmp_path):
    loss = f"{LOSS} * float(next(pathlib.Path(__file__).parent.glob('*.txt')).read_text())"
    counts = []
    for text in "1", "1", "2":
        (tmp_path / "knob.txt").write_text(text)
        counts.append([type(unit).__name__ for unit in rank(loss=loss).scheduler.computed])
    assert counts[1:] == [[], ["Sweep", "Trial"]]
