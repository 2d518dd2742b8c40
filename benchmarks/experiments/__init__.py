"""One experiment for each figure of the report, in the report's order."""

from benchmarks.experiments import comparisons, lemmas, weighting
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.leaderboard import Leaderboard
from benchmarks.experiments.oracle import Oracle
from benchmarks.experiments.search import ProfileSearch

EXPERIMENTS: dict[str, Experiment] = {
    experiment.id: experiment
    for experiment in (
        lemmas.Mimicry(),
        comparisons.Flow(),
        lemmas.Conditions(),
        comparisons.CellCounts(),
        comparisons.LeafRates(),
        comparisons.AgainstDARTS(),
        ProfileSearch(),
        comparisons.AgainstGambler(),
        weighting.Tradeoff(),
        weighting.Synthetic(),
        weighting.Covertype(),
        Oracle(),
        Leaderboard(),
    )
}
