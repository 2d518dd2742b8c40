"""A column that gives the label away stops the run. One that is merely good does not."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import data

ROW = np.arange(600)
LEAF = ROW // 200
RANDOM = np.random.default_rng(1)
LEAKS = {
    "row number": (ROW, "--ignore"),
    "row number, backwards": (5000 - 2 * ROW, "--ignore"),
    "row number, partly sorted": (np.argsort(np.argsort(ROW + RANDOM.normal(0, 90, 600))), "--ign"),
    "text id": ([f"S{row:04}" for row in ROW], "--ignore"),
    "time stamp": (1.7e9 + RANDOM.exponential(60, 600).cumsum(), "--ignore"),
    "seconds from the start": (ROW * 0.04, "--ignore"),
    "only for birds": (np.where(LEAF < 2, RANDOM.random(600), np.nan), "--ignore"),
    "label's code": (LEAF, "--labels"),
    "label's weight": (np.array([0.3, 1.7, 0.9])[LEAF], "--labels"),
    "label in Latin": (np.array(["Strix", "Troglodytes", "Bufo"])[LEAF], "--labels"),
    "coarse label": (np.array(["Bird", "Bird", "Frog"])[LEAF], "--labels"),
    "catalogue number": (RANDOM.choice(9000, 600, replace=False) + 50_000 * LEAF, "--ignore"),
    "id with gaps": (RANDOM.integers(1, 9, 600).cumsum(), "--ignore.*--group"),
    "spreadsheet date": (44_000 + 365 * LEAF + 30 * RANDOM.random(600), "--ignore"),
    "recording": (LEAF * 10 + ROW % 7, "--group"),
    "recording of two rows": (RANDOM.permutation(300)[ROW // 2], "--group"),
    "recording as text": ([f"tape {each}" for each in LEAF * 10 + ROW % 3], "--group"),
    "recording's latitude": (RANDOM.normal(size=30).round(4)[ROW // 20], "--group"),
    "recording with gaps": (np.where(ROW % 9, ROW // 20, np.nan), "--group"),
}
FAIR = {
    "far apart": (30 * LEAF + RANDOM.normal(size=600)).round(3),
    "far apart and rounded": (30 * LEAF + RANDOM.normal(size=600)).round(1),
    "sorted by it": np.sort(5 * LEAF + RANDOM.normal(size=600)),
    "sorted by it and rounded": np.sort(9 * LEAF + RANDOM.normal(size=600)).round(1),
    "counts": RANDOM.poisson(np.array([3, 40, 150])[LEAF]),
    "grams that tell the kinds apart": RANDOM.integers(20, 30, 600) + 500 * (LEAF == 2),
    "a good category": np.array([*"xyz"])[np.where(ROW % 10, LEAF, RANDOM.integers(3, size=600))],
    "a good grade": np.where(ROW % 10, LEAF, RANDOM.integers(3, size=600)),
    "one class's trait": LEAF == 0,
    "mostly zero": np.where((ROW % 3 == 0) & (LEAF == 0), RANDOM.random(600), 0),
    "constant": 1,
    "whole grams, far apart": RANDOM.normal(90_000 * (LEAF + 1), 3000).round(),
    "evenly spread, far apart": 3 * LEAF + RANDOM.random(600),
    "wings": (LEAF < 2) * 1,
    "legs": np.array([2, 2, 4])[LEAF],
    "skin": np.array(["feathers", "feathers", "bare"])[LEAF],
    "a kind's colours": np.array(["red", "brown", "green", "blue"])[ROW % 2 + 2 * (LEAF == 2)],
}


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_named_with_the_option_that_settles_it(load_frame, animals, leak, shuffled):
    values, option = LEAKS[leak]
    frame = animals().assign(extra=values)
    if shuffled:
        frame = frame.sample(frac=1, random_state=0)
    with pytest.raises(data.DataError, match=f"'extra' gives the label away.*{option}"):
        load_frame(frame)
    assert "Features: a, b, c." in load_frame(frame, ignore=("extra",))[0].note


@pytest.mark.parametrize("values", FAIR.values(), ids=FAIR)
def test_a_good_feature_is_used(load_frame, animals, values):
    assert "a, b, c, extra." in load_frame(animals().assign(extra=values))[0].note


def test_a_feature_named_by_the_user_is_trusted(load_frame, animals):
    (dataset,) = load_frame(animals().assign(extra=LEAF), features=("EXTRA", "a"))
    assert "Features: a, extra." in dataset.note


def test_a_patients_id_is_refused_even_if_it_only_hints(load_frame, animals):
    patients = np.where(ROW % 2, ROW // 50, RANDOM.integers(12, size=600))
    with pytest.raises(data.DataError, match="--group PatientID"):
        load_frame(animals().assign(PatientID=patients))


@pytest.mark.parametrize(
    ("name", "options"),
    [("tape", {}), ("tape", {"ignore": ("tape",)}), ("patient", {"features": (*"abc",)})],
)
def test_recordings_that_the_features_tell_apart_must_be_groups(load_frame, animals, name, options):
    tapes = LEAF * 10 + (ROW % 200) ** 2 // 4000
    frame = animals(apart=0).assign(**{name: tapes})
    frame[[*"abc"]] += 9 * np.random.default_rng(0).normal(size=(30, 3))[tapes]
    with pytest.raises(data.DataError, match=f"--group {name}$"):
        load_frame(frame.sample(frac=1, random_state=0), **options)
    assert load_frame(frame, group=name)[0].grouped


def test_with_groups_what_is_constant_in_one_is_fair_but_a_row_number_is_not(load_frame, animals):
    frame = animals().assign(tape=ROW // 10, warmth=RANDOM.normal(size=60)[ROW // 10])
    assert "warmth" in load_frame(frame, group="tape")[0].note
    with pytest.raises(data.DataError, match="'line' gives the label away"):
        load_frame(frame.assign(line=ROW), group="tape")


def test_an_id_that_tells_nothing_is_left_out(load_frame, animals):
    frame = animals().sample(frac=1, random_state=0)
    (clean,), (numbered,) = (
        load_frame(frame),
        load_frame(frame.assign(line=ROW, tag="t" + pd.Series(ROW, frame.index).astype(str))),
    )
    assert numbered.test.inputs.equal(clean.test.inputs)
    assert "line, tag" in numbered.note


@pytest.mark.parametrize("group", [None, "tape"])
@pytest.mark.parametrize("folds", [1, 3])
def test_repeated_rows_stay_on_one_side(load_frame, animals, group, folds):
    frame = pd.concat([animals(200)] * 3).sample(frac=1, random_state=0).assign(line=ROW)
    frame = frame.assign(tape=ROW % 40) if group else frame
    for dataset in load_frame(frame, group=group, folds=folds):
        splits = dataset.train, dataset.validation, dataset.test
        sides = [set(map(tuple, split.inputs.tolist())) for split in splits]
        assert sum(map(len, sides)) == len(set.union(*sides)) == 200


def test_rows_that_agree_by_chance_are_no_repeats(load_frame, animals):
    frame = animals()
    frame[[*"abc"]] = frame[[*"abc"]] > 1
    (dataset,) = load_frame(frame)
    assert dataset.test.labels.bincount().tolist() == [40] * 3


@pytest.mark.parametrize("form", ["rec{0}_call{1}.wav", "call {1} {0}.wav", "site/2020/{0}-{1}"])
@pytest.mark.parametrize("options", [{}, {"ignore": ("file",)}, {"group": "file"}])
def test_file_names_that_mark_recordings_are_not_ignored(load_frame, animals, form, options):
    frame = animals(apart=0).assign(file=[form.format(row // 20, row) for row in ROW])
    frame[[*"abc"]] += 9 * np.random.default_rng(0).normal(size=(30, 3))[ROW // 20]
    with pytest.raises(data.DataError, match=r"'file'.*a part of it.*--group"):
        load_frame(frame, **options)
    assert load_frame(frame.assign(tape=ROW // 20), group="tape", ignore=("file",))[0].grouped


def test_a_measurement_that_the_features_foretell_can_be_left_out(load_frame, animals):
    frame = animals(apart=30)
    frame["length"] = (
        3 * frame.a + 6 * frame.b + np.random.default_rng(0).normal(size=600)
    ).round()
    assert "a, b, c." in load_frame(frame, ignore=("length",))[0].note


@pytest.mark.parametrize(
    "columns",
    [
        {"name_owl": LEAF == 0, "name_wren": LEAF == 1, "name_toad": LEAF == 2},
        {"x1": (LEAF == 1) * 1, "x2": (LEAF == 2) * 1},
        {"is_bird": LEAF < 2},
        {"kind_code": (LEAF < 2) * 1},
        {"Class": np.where(LEAF < 2, "Aves", "Amphibia")},
    ],
    ids=",".join,
)
def test_copies_of_a_label_are_all_named_at_once(load_frame, animals, columns):
    frame = animals().assign(**columns)
    with pytest.raises(data.DataError, match=f"--ignore {','.join(columns)}\\."):
        load_frame(frame)
    assert "a, b, c." in load_frame(frame, ignore=tuple(columns))[0].note


@pytest.mark.parametrize("noisy", ["a", "abc"])
def test_noisy_repeats_stay_on_one_side(load_frame, animals, noisy):
    frame = pd.concat([animals(200)] * 3)
    frame[[*noisy]] += np.random.default_rng(0).normal(0, 1e-4, (600, len(noisy)))
    (dataset,) = load_frame(frame)
    splits = dataset.train, dataset.validation, dataset.test
    assert sum(len(set((split.ids - 2) % 200)) for split in splits) == 200


@pytest.mark.parametrize(("rows", "apart", "columns"), [(600, 2, "a"), (45, 1000, "abc")])
def test_rows_that_are_merely_close_are_no_repeats(load_frame, animals, rows, apart, columns):
    frame = animals(rows, apart)
    frame["a"] += np.random.default_rng(1).normal(0, 0.01, rows)
    assert "Repeats" not in load_frame(frame, features=(*columns,))[0].note


@pytest.mark.parametrize("form", ["tensor({})", "np.float64({})", "{} ± 0.1", "L{}"])
def test_wrapped_numbers_are_never_used_as_text(load_frame, animals, form):
    frame = animals()
    with pytest.raises(data.DataError, match=r"row \d+ has '.*\d.*' in column 'a'"):
        load_frame(frame.assign(a=frame.a.round(2).map(form.format)))
