import numpy as np
import pytest

from benchmarks.checks.statistics import World
from benchmarks.scoring.metrics import BY_LAYER, cost, worst_class_risk
from benchmarks.scoring.ranking import ranks
from benchmarks.scoring.samples import per_seed

WOBBLE = np.resize([-1.0, 1.0], 30)


def test_methods_that_cannot_be_told_apart_share_a_rank():
    means = {"a": (2, 0.1), "b": (1.01, -0.1), "c": (1, 0), "d": (2.01, 0), "e": (np.nan, 0)}
    scores = {name: per_seed(mean + noise * WOBBLE) for name, (mean, noise) in means.items()}
    assert ranks(scores) == {"a": 3, "b": 1, "c": 1, "d": 3, "e": 5}


def test_a_noisy_method_ties_with_the_best_though_one_before_it_does_not():
    scores = {"best": np.full(30, 1.0), "steady": np.full(30, 1.01), "noisy": 1.02 + WOBBLE}
    found = ranks({name: per_seed(each) for name, each in scores.items()})
    assert found == {"best": 1, "noisy": 1, "steady": 3}


def told_apart(metric, world, runs=200):
    """The share of runs in which two equally good methods do not tie."""
    random, leaves, apart = np.random.default_rng(0), np.arange(world.rows) % 4, 0
    for _ in range(runs):
        outcomes = ((world.events(random, 0.2), world.events(random, 0.2)) for _ in "ab")
        scores = (metric(world.tally(*each, leaves)) for each in outcomes)
        apart += 2 in ranks(dict(zip("ab", scores, strict=True))).values()
    return apart / runs


@pytest.mark.parametrize(("seeds", "seed_noise"), [(3, 0.01), (3, 1), (1, 0)])
@pytest.mark.parametrize(
    "metric",
    [lambda t: cost(t, 0.3), lambda t: BY_LAYER["non_abstained_accuracy"](t, 0), worst_class_risk],
    ids=["mean", "ratio", "maximum"],
)
def test_equally_good_methods_are_seldom_told_apart(metric, seeds, seed_noise):
    world = World(1200, seeds=seeds, seed_noise=seed_noise)
    assert told_apart(metric, world) <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 200)


def test_seeds_alone_would_tell_them_apart():
    world = World(1200, seed_noise=0.01)
    assert told_apart(lambda tally: per_seed(cost(tally, 0.3).by_seed), world) > 0.5
