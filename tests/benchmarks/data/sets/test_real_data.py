"""The real files. Each check holds for the publisher's copy and for a substitute."""

import os
from pathlib import Path

import pytest
import torch

from benchmarks import data
from benchmarks.data.sets import aves, tnbc


@pytest.fixture
def load(tmp_path):
    def load(name, variable="LAM_DATA_DIR", **options):
        if variable not in os.environ or not data.is_present(name, Path(os.environ[variable])):
            pytest.skip(f"{name} is not under {variable}")
        return data.load(data.Source(name, Path(os.environ[variable]), tmp_path, **options))

    return load


@pytest.mark.real_data
def test_tnbc_comes_close_to_table_1(load):
    dataset = load("tnbc")
    published = torch.tensor(list(tnbc.TNBC_TABLE1.values())).T
    for split, counts in zip((dataset.train, dataset.validation), published, strict=True):
        assert (split.labels.bincount() - counts).abs().sum() < 0.05 * counts.sum()
    assert dataset.train.inputs.std(0).tolist() == pytest.approx([1] * 36, abs=1e-3)


@pytest.mark.real_data
def test_covertype_has_its_publishers_balanced_splits(load):
    dataset = load("covertype")
    assert dataset.train.labels.bincount().tolist() == [1620] * 7
    assert dataset.validation.labels.bincount().tolist() == [540] * 7
    assert dataset.test.inputs.shape == (565_892, 54)
    assert dataset.test.inputs.isfinite().all()


@pytest.mark.real_data
def test_cifar10_is_balanced(load):
    dataset = load("cifar10")
    for split, size in [(dataset.train, 5000), (dataset.validation, 200), (dataset.test, 800)]:
        assert split.labels.bincount().tolist() == [size] * 10
    means = dataset.test.inputs.float().mean((0, 2, 3))
    assert means.tolist() == pytest.approx([126, 124, 115], abs=1.5)


@pytest.mark.real_data
def test_svhn_has_one_as_its_commonest_digit(load):
    dataset = load("svhn")
    assert dataset.train.labels.bincount().argmax() == 1
    assert dataset.validation.inputs.shape == (2000, 3, 32, 32)


@pytest.mark.real_data
def test_cub_is_a_ragged_tree_of_five_levels(load):
    dataset = load("cub", max_rows=200, pixels=32)
    leaves = dataset.taxonomy.paths[: dataset.taxonomy.n_leaves]
    assert {len(path) for path in leaves} == {3, 4}
    assert len(dataset.validation.labels.unique()) == len(leaves)
    assert dataset.validation.inputs.shape == (200, 3, 32, 32)


def test_the_inaturalist_layout_and_the_papers_tree(load):
    dataset = load("aves", "LAM_AVES_FIXTURE_DIR", max_rows=50, pixels=32)
    assert dataset.taxonomy.depth == 4
    assert dataset.train.inputs.shape == (50, 3, 32, 32)
    lineages = aves.bird_lineages(Path(os.environ["LAM_AVES_FIXTURE_DIR"], "aves/categories.json"))
    assert len(lineages) == 1258
    assert aves.count_within([lineages[each] for each in sorted(lineages)], 244) == 155
