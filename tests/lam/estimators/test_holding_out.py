import numpy as np
import pytest

from lam.estimators.holding_out import deal_folds, hold_out, read_groups

LEAVES = np.random.default_rng(0).permutation(np.repeat(np.arange(4), [100, 50, 3, 1]))
ROWS = np.arange(len(LEAVES))


def test_every_class_is_spread_evenly_over_the_folds():
    folds = deal_folds(LEAVES, ROWS, 5, np.random.RandomState(0))
    for leaf in range(4):
        assert np.ptp(np.bincount(folds[leaf == LEAVES], minlength=5)) <= 1


def test_every_class_keeps_a_row_to_train_on():
    held = hold_out(LEAVES, ROWS, 0.1, np.random.RandomState(0))
    assert held.sum() == 15
    assert np.bincount(LEAVES[held])[:2].tolist() == pytest.approx([10, 5], abs=1)
    assert sorted(LEAVES[~hold_out(LEAVES, ROWS, 0.999, np.random.RandomState(0))]) == [0, 1, 2, 3]


def test_no_group_is_cut():
    groups, random = ROWS // 7, np.random.RandomState(0)
    held = hold_out(LEAVES, groups, 0.3, random)
    assert held.any()
    assert set(LEAVES[~held]) == set(LEAVES)
    for sides in held, deal_folds(LEAVES, groups, 5, random):
        assert len(set(zip(groups, sides, strict=True))) == len(set(groups))


def test_groups_are_compared_by_value_and_may_not_be_missing():
    assert read_groups([1, "a", 1.0], np.zeros(3)).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="row 1 has no group"):
        read_groups([1, np.nan, 1], np.zeros(3))
