"""The intervals mean what they say: against known formulas, and by simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.checks.statistics import QUANTITIES, World, covered
from benchmarks.scoring.intervals import caution, evidence, interval
from benchmarks.scoring.metrics import accuracy, cost, worst_class_risk
from benchmarks.scoring.samples import SHARE, Samples, average, per_seed

RUNS = 150


def wrong_first(count, world):
    return np.tile(np.arange(world.rows) < count, (world.seeds, 1))


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize(
    ("world", "error"),
    [(World(20), 0.4), (World(60), 0.01), (World(300, 3), 0.1), (World(600, 12), 0.01)],
    ids=["20 rows", "rare errors", "3 groups", "rare errors in groups"],
)
def test_an_interval_covers_the_truth(quantity, world, error):
    assert covered(quantity, world, error, RUNS) >= 0.95 - 2.5 * np.sqrt(0.05 * 0.95 / RUNS)


def test_each_half_alone_is_students_interval():
    values = np.random.default_rng(0).normal(size=12)
    expected = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    jackknife = np.r_[values.mean(), (values.sum() - values) / 11]
    assert interval(per_seed(values))[1:] == pytest.approx(expected)
    assert interval(Samples(jackknife[None]))[1:] == pytest.approx(expected)


def test_on_many_rows_the_bounds_hardly_matter():
    lead = World(8000).lead(np.random.default_rng(0), 0.1, 0.08)
    assert interval(lead) == pytest.approx(interval(Samples(lead.values)), abs=3e-4)


@pytest.mark.parametrize("wrong", [0, 1, 7, 25])
def test_a_proportion_of_independent_rows_has_wilsons_interval(wrong):
    world = World(50, groups=50, seeds=1)
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 49)) - 1  # That at which z is our t.
    expected = stats.binomtest(50 - wrong, 50).proportion_ci(level, "wilson")
    found = interval(accuracy(world.tally(wrong_first(wrong, world))))
    assert found[1:] == pytest.approx(tuple(expected), abs=2e-3)


def test_sixty_right_of_sixty_is_not_certainty_nor_proof_that_two_methods_are_equal():
    perfect = accuracy(World(60).tally(wrong_first(0, World(60))))
    assert interval(perfect) == pytest.approx((1, 0.935, 1), abs=1e-3)
    assert interval(perfect - perfect) == pytest.approx((0, -0.065, 0.065), abs=1e-3)


def test_rows_that_all_agree_count_for_less_only_if_they_come_in_real_groups():
    worlds = World(10_000), World(10_000, groups=30)
    lows = [interval(accuracy(each.tally(wrong_first(0, each)))).low for each in worlds]
    assert lows == pytest.approx([0.9996, 0.9862], abs=1e-4)


def test_a_worst_class_is_known_no_better_than_its_own_rows_allow():
    world, leaves = World(2000), np.minimum(np.arange(2000) // 3, 1)[::-1].copy()
    risk = worst_class_risk(world.tally(wrong_first(100, world), leaves=leaves))
    assert risk.mean == pytest.approx(0.05, abs=1e-3)
    assert evidence(risk) == {"n_seeds": 5, "n_groups": 30, "n_rows": 3}
    for each in risk, average([risk, risk]):
        assert interval(each).high >= 1 - 0.025 ** (1 / 3) - 1e-9


@settings(max_examples=60, deadline=None)
@given(st.integers(3, 80), st.integers(1, 3), st.integers(1, 3), st.floats(0, 0.99), st.integers(0))
def test_no_interval_leaves_its_range(rows, groups, seeds, error, seed):
    world, random = World(rows, groups, 0.8, seeds), np.random.default_rng(seed)
    tally = world.tally(world.events(random, round(error, 2)), world.events(random, 0.3))
    for samples in accuracy(tally), cost(tally, 0.3), worst_class_risk(tally):
        mean, low, high = interval(samples)
        assert 0 <= low <= mean <= high <= 1
        assert low < high


def test_a_spread_that_cannot_be_measured_rules_nothing_out():
    assert interval(Samples(np.array([[0.7, np.nan]] * 2), SHARE, 100)) == (0.7, 0, 1)
    assert interval(per_seed([0.7], SHARE)) == (0.7, 0, 1)
    assert np.isnan(interval(Samples(np.full((3, 31), np.nan), SHARE, 0))).all()


def test_little_evidence_is_put_in_words():
    assert caution(3, 1) == "only 3 groups and 1 row"
    assert caution(30, 7) == "only 7 rows"
    assert caution(30, 1000) == caution(None, np.nan) == ""
