"""Folds test every row once, and are the default where one split would leave a class untested."""

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import data
from benchmarks.cli.app import app


@pytest.fixture
def taped(animals):
    """Twenty recordings of owls and of wrens, but two of toads."""
    row = np.arange(600)
    return animals().assign(tape=np.where(row < 400, row // 10, 40 + row // 500))


@pytest.mark.parametrize(("group", "folds"), [(None, 2), (None, 7), ("tape", 5), ("tape", 42)])
def test_each_row_is_tested_once_by_a_model_that_knows_its_class(load_frame, taped, group, folds):
    datasets = load_frame(taped, group=group, folds=folds, features=(*"abc",))
    assert sorted(np.concatenate([each.test.ids for each in datasets])) == list(range(2, 602))
    assert len({each.digest for each in datasets}) == folds
    for each in datasets:
        assert sorted([*each.train.ids, *each.validation.ids, *each.test.ids]) == [*range(2, 602)]
        assert each.train.labels.unique().tolist() == [0, 1, 2]
        assert each.grouped == bool(group)


def test_groups_stay_whole_and_keep_their_numbers_in_every_fold(load_frame, taped):
    for each in load_frame(taped, group="tape", folds=5):
        splits = each.train, each.validation, each.test
        tapes = [set(taped.tape[split.ids - 2]) for split in splits]
        assert sum(map(len, tapes)) == 42
        names = sorted(map(str, range(42)))
        assert [int(names[group]) for group in each.test.groups] == [*taped.tape[each.test.ids - 2]]


def test_folds_are_the_default_only_where_a_class_would_go_untested(load_frame, taped):
    assert len(load_frame(taped.assign(tape=taped.index // 10), group="tape")) == 1
    datasets = load_frame(taped[:500], group="tape")
    assert len(datasets) == 5
    assert "no training rows when they are tested: frog/toad." in datasets[0].note
    assert len(load_frame(taped[:500], group="tape", folds=1)) == 1
    assert len(load_frame(taped[:402], ignore=("tape",))) == 5


@pytest.mark.parametrize("folds", [0, 43])
def test_too_many_or_too_few_folds(load_frame, taped, folds):
    with pytest.raises(data.DataError, match="42 groups, so --folds must lie between 1 and 42"):
        load_frame(taped, group="tape", folds=folds)


@pytest.mark.parametrize(("folds", "total"), [(None, 48), (1, 48), (5, 48), (2, 76)])
def test_validation_gets_the_groups_that_a_guarantee_needs(load_frame, animals, folds, total):
    frame, options = animals(), {"group": "tape", "folds": folds, "accuracy": 0.95}
    for each in load_frame(frame.assign(tape=frame.index * total // 600), **options):
        assert len(each.validation.groups.unique()) == 19 <= len(each.train.groups.unique())
    with pytest.raises(data.DataError, match=f"needs {total} in all"):
        load_frame(frame.assign(tape=frame.index % (total - 1)), **options)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--table t.csv --labels kind,name --group tape", "needs 48 in all"),
        ("--scores s.npz --tree tree.csv", "at least 19 groups"),
    ],
)
def test_a_run_with_too_few_groups_stops_at_once(taped, tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    taped.to_csv("t.csv", index=False)
    taped[["kind", "name"]].drop_duplicates().to_csv("tree.csv", index=False)
    parts = {"logits": taped[[*"abc"]], "labels": taped.index // 200, "groups": taped.index % 9}
    halves = {"val": slice(0, None, 2), "test": slice(1, None, 2)}
    np.savez("s", **{f"{s}_{k}": v[rows] for s, rows in halves.items() for k, v in parts.items()})
    command = f"run {given} --accuracy 0.95 --profile smoke --jobs 1 --cache-dir cache"
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code
    assert " ".join(f"{result.output} {result.exception}".split()).count(message) == 1
    assert not list(tmp_path.glob("cache/*/*"))
