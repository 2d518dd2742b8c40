"""The one unit that reads test labels, since the paper compares at equal accuracy."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from benchmarks.units.trial import Trial
from benchmarks.units.unit import Artifacts, Unit


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedTrial(Trial):
    """DARTS, with λ moved to the point of its test curve nearest to `rival`'s test accuracy."""

    rival: Trial

    @property
    def parents(self) -> list[Unit]:
        return [*super().parents, self.rival]

    def adjust(self, method: Any, test_scores: list[Tensor], cache: Artifacts) -> None:
        leaves, nodes = self.data.test.labels, self.rival.artifact(cache).tensors["test"]
        wanted = self.taxonomy.is_right(nodes, leaves).double().mean()
        multipliers, accuracies = method.accuracy_curve(test_scores, leaves)
        gaps = (accuracies - wanted).abs().round(decimals=12)
        method.multiplier = float(multipliers[gaps.argmin()])
