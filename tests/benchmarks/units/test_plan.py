import pytest
import torch

from benchmarks.cli.setup import new_run, perform
from benchmarks.config.options import Options
from benchmarks.execution.pool import Inline
from benchmarks.experiments import EXPERIMENTS, Leaderboard
from benchmarks.experiments.run import Entry
from benchmarks.units import plan
from benchmarks.units.sweeps import Sweep, best_of
from benchmarks.units.unit import ancestry
from lam.methods.layerwise import LAM
from lam.training.threads import limit_threads


def test_later_seeds_train_only_what_the_first_chose(tmp_path):
    """The paper profile's recipe for the birds, on a stand-in and with a small trunk."""
    changes = (
        "stand_ins=always",
        "seeds=2",
        "max_steps=2",
        "max_rows=24",
        "recipes.birds.trunk=cnn",
        "alphas.leaderboard=[0.1]",
    )
    options = Options(tmp_path, tmp_path, tmp_path, "paper", changes, "cpu", jobs=1)
    run = perform([Leaderboard([LAM], ["birds"])], options)
    first, second = run.trials(Entry("birds", LAM, 0.1))
    assert [len(models) for models in first.candidates] == [3] * 4

    picks = first.artifact(run.cache).notes["picks"]
    chosen = [models[pick].setting for models, pick in zip(first.candidates, picks, strict=True)]
    assert [model.setting for (model,) in second.candidates] == chosen

    # The leaves' warm-up and LAM, and for each of three layers above them a new head and LAM.
    trained = [unit for unit in run.scheduler.computed if isinstance(unit, Sweep)]
    assert [sum(unit.seed == seed for unit in trained) for seed in (0, 1)] == [3 + 3 + 3 * 4, 2 * 4]

    for (upper,) in second.candidates[1:]:
        (new_head,) = upper.sweep.start
        assert [model.sweep.layer for model in new_head.sweep.start] == [0]


def test_every_method_runs_on_a_whole_network(tmp_path):
    changes = "stand_ins=always", "seeds=2", "max_steps=1", "max_rows=20", "grid_points=1"
    changes += ("alphas.leaderboard=[0.1]",)
    options = Options(tmp_path, tmp_path, tmp_path, "thorough", changes, "cpu", jobs=1)
    findings = perform([Leaderboard(tasks=["svhn"])], options).findings["leaderboard"]
    assert (findings.error, findings.failures) == ("", {})


def planned(folder, experiments, profile, *changes):
    options = Options(folder, folder, folder, profile, ("stand_ins=always", *changes))
    return new_run(experiments, options, {}, Inline("cpu"), lambda _: {}, lambda _: None)


def test_no_later_seed_is_trained_before_the_first_has_chosen(tmp_path):
    run = planned(tmp_path, list(EXPERIMENTS.values()), "paper", "recipes.birds.trunk=cnn")
    assert {unit.seed for unit in ancestry(run.known_units(first_seed=True))} == {0}


@pytest.mark.parametrize("task", ["cifar10", "svhn"])
def test_the_thorough_profile_starts_from_the_cnn_that_the_standard_one_freezes(tmp_path, task):
    def cnn(profile):
        run = planned(tmp_path, [Leaderboard([LAM], [task])], profile)
        (model,) = run.plan(task, 0).features().start
        return model.sweep

    assert cnn("thorough") == cnn("standard")


def test_the_first_seeds_choice_is_read_on_one_thread(tmp_path, monkeypatch):
    threads = set()

    def watched(*arguments):
        threads.add(torch.get_num_threads())
        return best_of(*arguments)

    monkeypatch.setattr(plan, "best_of", watched)
    changes = "stand_ins=always", "seeds=2", "max_steps=1", "max_rows=40"
    changes += ("alphas.leaderboard=[0.1]",)
    options = Options(tmp_path, tmp_path, tmp_path, "thorough", changes, "cpu", jobs=1)
    with limit_threads(2):
        perform([Leaderboard([LAM], ["tnbc"])], options)
        assert (threads, torch.get_num_threads()) == ({1}, 2)
