import numpy as np

from benchmarks.checks.statistics import World
from benchmarks.scoring.metrics import cost, worst_class_risk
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


def test_equally_good_methods_are_seldom_told_apart():
    world, random, apart = World(1200), np.random.default_rng(0), []
    leaves = np.arange(1200) // 300
    for _ in range(200):
        tallies = {name: world.tally(world.events(random, 0.2), leaves=leaves) for name in "ab"}
        costs = ranks({name: cost(each, 0.3) for name, each in tallies.items()})
        risks = ranks({name: worst_class_risk(each) for name, each in tallies.items()})
        apart.append([2 in costs.values(), 2 in risks.values()])
    assert np.mean(apart, 0).max() <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 200)
