"""The stand-ins and the synthetic task, and through them what `load` does for every data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks import data
from benchmarks.data import sampling
from benchmarks.data.sets import power


def source(name, **options):
    return data.Source(name, Path("no data"), Path("no cache"), **options)


@pytest.mark.parametrize(
    ("name", "kind", "sizes"),
    [
        ("aves", "image", (24, 12, 6, 3, 1)),
        ("cub", "image", (24, 12, 6, 3, 1)),
        ("tnbc", "table", (6, 3, 1)),
        ("cifar10", "image", (10, 1)),
        ("svhn", "image", (10, 1)),
        ("covertype", "table", (7, 1)),
    ],
)
def test_stand_ins_can_be_learnt_but_not_perfectly(name, kind, sizes):
    dataset = data.load(source(name, stand_in=True))
    assert (dataset.grade, dataset.kind, dataset.taxonomy.sizes) == ("stand-in", kind, sizes)
    train, test = dataset.train.inputs, dataset.test.inputs
    assert train.dtype == (torch.float32 if kind == "table" else torch.uint8)
    if kind == "image":
        assert train.shape[1:] == (3, 32, 32)
        train, test = (each[..., :5:4, :5:4].flatten(1) for each in (train, test))
    model = LinearDiscriminantAnalysis().fit(train, dataset.train.labels)
    assert 0.6 < model.score(test, dataset.test.labels) < 0.95


def test_tables_are_standardised_by_the_training_rows_alone():
    dataset = data.load(source("power"))
    x = power.Power().read(source("power"), []).inputs(np.arange(30_000))
    expected = (x - x[:10_000].mean()) / x[:10_000].std()
    assert np.allclose(dataset.train.inputs, expected[:10_000], atol=1e-6)
    assert np.allclose(dataset.test.inputs, expected[20_000:], atol=1e-6)


def test_blocks_are_stratified():
    test = data.load(source("covertype", stand_in=True)).test
    counts = (test.labels * 30 + test.groups).bincount(minlength=7 * 30).view(7, 30)
    assert (counts.amax(1) - counts.amin(1)).max() <= 1
    assert counts.sum(0).tolist() == [24] * 30


def test_a_cap_keeps_every_class_and_group():
    full, capped = (data.load(source("tnbc", stand_in=True, max_rows=n)) for n in (None, 30))
    assert [len(split) for split in (capped.train, capped.validation, capped.test)] == [30] * 3
    assert capped.test.labels.unique().tolist() == list(range(6))
    assert torch.equal(capped.test.groups.unique(), full.test.groups.unique())
    assert capped.digest != full.digest
    assert data.load(source("tnbc", stand_in=True, max_rows=10**6)).digest == full.digest


def test_a_subsample_keeps_the_class_shares_and_the_rarest_class():
    labels = np.repeat([0, 1, 2], [9000, 999, 1])
    assert np.bincount(labels[sampling.subsample(labels, 101)]).tolist() == [90, 10, 1]


def test_the_seed_of_power_redraws_all_but_the_test_rows():
    first, second = (data.load(source("power", seed=seed, stand_in=True)) for seed in (0, 1))
    assert first.grade == "official"
    assert torch.equal(first.test.labels, second.test.labels)
    assert not torch.equal(first.train.labels, second.train.labels)
    assert not torch.equal(first.validation.labels, second.validation.labels)
    assert first.digest != second.digest


@pytest.mark.parametrize(("imbalance", "threshold"), [(0.8, 0.6), (0.9, 0.8), (0.9, 0.93)])
def test_exact_risks_agree_with_the_generated_rows(imbalance, threshold):
    rows = power.Power().read(source("power", imbalance=imbalance), [])
    wrong = (rows.inputs(np.arange(30_000))[:, 0] > threshold) != rows.labels
    sampled = [wrong[rows.labels == label].mean() for label in (0, 1)]
    assert sampled == pytest.approx(power.threshold_risks(threshold, imbalance), abs=0.02)
    assert (rows.labels == 0).mean() == pytest.approx(imbalance, abs=0.01)


def test_exact_risks_worked_by_hand():
    # At p = ½, P(Y = 1 | x) = x, and each class has a triangle of area ⅛ on the wrong side of ½.
    majority, minority = power.threshold_risks(np.array([0, 0.5, 1]), 0.5)
    assert (majority.tolist(), minority.tolist()) == ([1, 0.25, 0], [0, 0.25, 1])


def test_options_that_do_not_apply_leave_the_digest_alone():
    plain = source("tnbc", stand_in=True)
    other = replace(plain, data_dir=Path("elsewhere"), pixels=64, seed=3, all_species=True)
    assert data.load(other).digest == data.load(plain).digest


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (source("cifar"), "no data set 'cifar'; choose from aves, cifar10"),
        (source("tnbc"), "cellData.csv is missing. Run `lam data fetch tnbc`"),
        (source("power", imbalance=1.0), "between 0 and 1"),
        (source("power", max_rows=0), "at least 1"),
    ],
)
def test_a_bad_request_names_its_cause(asked, cause):
    with pytest.raises(data.DataError, match=cause):
        data.load(asked)


def test_each_file_of_sets_is_the_data_set_of_its_name():
    assert {"aves", "power"} < set(data.NAMES)
    assert tuple(data.reader_of(source(name)).name for name in data.NAMES) == data.NAMES
