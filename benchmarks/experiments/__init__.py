"""The work behind each figure. A new figure is an `Experiment` in the list below,
and a notebook of the same name in `report/notebooks`."""

from collections.abc import Sequence

from benchmarks.errors import unknown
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
        weighting.OnCovertype(),
        Oracle(),
        Leaderboard(max_predictions=500),  # Covertype alone has 565,892 test rows.
    )
}


def select(only: Sequence[str]) -> list[Experiment]:
    """The experiments with these ids, or all, in the report's order."""
    for name in only:
        if name not in EXPERIMENTS:
            raise unknown("figure", name, EXPERIMENTS)
    return [each for name, each in EXPERIMENTS.items() if not only or name in only]
