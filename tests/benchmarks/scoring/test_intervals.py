"""The intervals mean what they say, by simulation from predictions to verdicts."""

import numpy as np
import pytest
import torch
from scipy import stats

from benchmarks.claims.verdicts import Exact, Measured, verdict
from benchmarks.data import Split
from benchmarks.scoring.intervals import WORST_CLASS_LEVEL, interval
from benchmarks.scoring.metrics import Tally
from benchmarks.scoring.ranking import ranks
from lam import Taxonomy

TREE, ROWS, RUNS = Taxonomy.flat(4), 1200, 500
LEAVES = torch.arange(ROWS) % 4
SPLIT = Split(LEAVES, torch.arange(ROWS) // 4 % 30, None)


def simulate(random, error, seed_noise, seeds):
    """A method that errs on rows of its own; each seed redraws the share `seed_noise` of them."""
    own = random.random(ROWS)
    draws = np.where(random.random((seeds, ROWS)) < seed_noise, random.random((seeds, ROWS)), own)
    draws = torch.from_numpy(draws)
    nodes = torch.where(draws < error, (LEAVES + 1) % 4, LEAVES).where(draws < 0.8, TREE.root)
    return Tally(TREE, [SPLIT] * seeds, list(nodes))


def verdicts(metric, seed_noise, seeds=3, errors=(0.2, 0.2), level=0.95):
    random = np.random.default_rng(0)
    for _ in range(RUNS):
        first, second = (metric(simulate(random, each, seed_noise, seeds)) for each in errors)
        yield Measured("", second - first, level).verdict()


def cost(tally):
    return tally.cost(0.3)


@pytest.mark.parametrize(("seed_noise", "seeds"), [(0.01, 3), (0.5, 3), (1, 3), (0.01, 1)])
@pytest.mark.parametrize(
    ("metric", "level"),
    [
        (cost, 0.95),
        (lambda tally: tally.by_layer()["non_abstained_accuracy"][..., 0], 0.95),
        (Tally.worst_class_risk, WORST_CLASS_LEVEL),
    ],
    ids=["mean", "ratio", "maximum"],
)
def test_equally_good_methods_are_seldom_told_apart(metric, level, seed_noise, seeds):
    decisive = [each != "inconclusive" for each in verdicts(metric, seed_noise, seeds, level=level)]
    assert np.mean(decisive) <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / RUNS)


def test_seeds_alone_would_tell_them_apart():
    found = verdicts(lambda tally: cost(tally)[:, :1], seed_noise=0.01)
    assert np.mean([each != "inconclusive" for each in found]) > 0.5


def test_a_planted_difference_is_found():
    found = list(verdicts(cost, seed_noise=0.01, errors=(0.2, 0.27)))
    assert found.count("supported") > 0.9 * RUNS
    assert "contradicted" not in found


def test_each_half_alone_is_students_interval():
    values = np.random.default_rng(0).normal(size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    jackknife = np.r_[values.mean(), (values.sum() - values) / 11]
    assert interval(values[:, None])[1:] == pytest.approx(tuple(expected))
    assert interval(jackknife[None])[1:] == pytest.approx(tuple(expected))


def test_what_cannot_be_measured_is_inconclusive():
    assert Measured("one group", np.array([[1.0, np.nan]])).verdict() == "inconclusive"
    assert Measured("one number", np.array([[1.0]])).verdict() == "inconclusive"
    undefined = Measured("no rows", np.full((3, 31), np.nan))
    assert (undefined.verdict(), undefined.summary()["estimate"]) == ("inconclusive", None)


def test_a_claim_needs_every_part_and_corrects_before_it_contradicts():
    def part(t):
        return Measured("", t / np.sqrt(99) + np.resize([-1.0, 1.0], (100, 1)))

    assert verdict([part(2.1), part(5), Exact("", 0, True)]) == "supported"
    assert verdict([part(1.9), part(5)]) == "inconclusive"
    assert verdict([part(-2.1)]) == "contradicted"
    assert verdict([part(-2.1), part(5)]) == "inconclusive"
    assert verdict([part(-2.4), part(5)]) == "contradicted"
    assert verdict([Exact("", 1, False), part(5)]) == "contradicted"
    assert verdict([]) == "not tested"


def test_methods_that_cannot_be_told_apart_share_a_rank():
    noise = np.random.default_rng(0).normal(scale=0.1, size=(4, 30, 1))
    noise -= noise.mean(1, keepdims=True)
    means = np.array([2.0, 1.01, 1.0, 2.01])[:, None, None]
    assert ranks(list(means + noise), 0.95) == [3, 1, 1, 3]
