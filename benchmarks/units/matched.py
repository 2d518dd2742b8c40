"""The one unit whose predictions depend on test labels: the paper compares at equal accuracy."""

from dataclasses import dataclass
from typing import Any

from benchmarks.units.trial import Scores, Trial
from benchmarks.units.unit import Artifacts, Notes, Unit


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedTrial(Trial):
    """DARTS, with λ moved to the point of its test curve nearest to `rival`'s test accuracy."""

    rival: Trial

    @property
    def parents(self) -> list[Unit]:
        return [*super().parents, self.rival]

    def fit(self, method: Any, cache: Artifacts) -> tuple[Scores, Notes]:
        scores, notes = super().fit(method, cache)
        leaves, nodes = self.data.test.labels, self.rival.artifact(cache).tensors["test"]
        wanted = self.taxonomy.is_right(nodes, leaves).double().mean()
        multipliers, accuracies = method.accuracy_curve(scores["test"], leaves)
        gaps = (accuracies - wanted).abs().round(decimals=12)
        method.multiplier = float(multipliers[gaps.argmin()])
        return scores, notes
