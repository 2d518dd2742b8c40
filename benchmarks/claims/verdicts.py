"""How a claim's parts become a verdict. docs/verdicts.md states the rule and its error rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from benchmarks.scoring.intervals import Interval, interval
from benchmarks.scoring.samples import Samples

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
ABSENT, PARTLY_SUPPORTED, NOT_TESTED = "absent", "partly supported", "not tested"

# The smallest advantage that would matter. They are fixed: see docs/verdicts.md.
SHARE_MARGIN = 0.01  # An accuracy, a rate or a risk.
RATIO_MARGIN = 0.02  # A ratio of risks, over the whole range of imbalances.
COST_MARGIN = 0.1  # A cost, as a share of the rival's.

_FACTORS = (1.5, 2, 3, 4, 6, 10, 20, 50, 100)


@dataclass(frozen=True)
class Exact:
    """A part that computation settles. `value` is the number that settles it."""

    name: str
    value: float
    holds: bool

    def verdict(self, among: int = 1) -> str:
        if np.isnan(self.value):
            return INCONCLUSIVE
        return SUPPORTED if self.holds else CONTRADICTED


@dataclass(frozen=True)
class Measured:
    """A paired difference, which the claim says is positive.

    `more` is for asking what so many times the seeds, and the test rows, would show.
    """

    name: str
    samples: Samples
    unit: str
    margin: float | None
    more: tuple[float, float] = (1, 1)

    @property
    def has_one_seed(self) -> bool:
        return len(self.samples.values) == 1

    def interval(self, among: int = 1) -> Interval:
        """At the level for one test among so many."""
        return interval(self.samples, 1 - (1 - self.samples.level) / among, *self.more)

    def verdict(self, among: int = 1) -> str:
        if self.has_one_seed:
            return INCONCLUSIVE
        _, low, high = self.interval(among)
        if low > 0:
            return SUPPORTED
        if high < 0:
            return CONTRADICTED
        return ABSENT if self.margin is not None and high < self.margin else INCONCLUSIVE


Part = Exact | Measured


def holm(parts: Sequence[Part]) -> list[int]:
    """For each part, the number of tests among which Holm's step-down procedure counts it.

    Every measured part starts as one among all. Those whose interval then excludes zero are
    settled, and the rest are tried again as one among themselves, until no more are settled.
    """
    among = [1] * len(parts)
    unsettled = [index for index, part in enumerate(parts) if isinstance(part, Measured)]
    while True:
        for index in unsettled:
            among[index] = len(unsettled)
        left = [i for i in unsettled if parts[i].verdict(among[i]) in (ABSENT, INCONCLUSIVE)]
        if left == unsettled:
            return among
        unsettled = left


def agree(verdicts: set[str]) -> bool:
    """Whether parts with these verdicts settle their claim together, so that none is corrected."""
    # An interval below zero lies below the margin too, so it counts with the absent ones.
    return verdicts == {SUPPORTED} or verdicts <= {ABSENT, CONTRADICTED}


def verdict(parts: Sequence[Part]) -> str:
    """What needs every part takes each as it is. What needs only some part corrects it first."""
    if not parts:
        return NOT_TESTED
    every = {part.verdict() for part in parts}
    if agree(every):
        return SUPPORTED if SUPPORTED in every else CONTRADICTED
    some = {part.verdict(among) for part, among in zip(parts, holm(parts), strict=True)}
    if CONTRADICTED in some:
        return CONTRADICTED
    return PARTLY_SUPPORTED if {SUPPORTED, ABSENT} <= some else INCONCLUSIVE


class Evidence(NamedTuple):
    seeds: int
    times_the_rows: float


def evidence_to_settle(parts: Sequence[Part]) -> Evidence | None:
    """The least evidence that would settle an open claim, if its estimates and variances held.

    More seeds alone are tried first, and then more seeds and test rows together. None if a
    hundred times as much would not do.
    """
    measured = [part for part in parts if isinstance(part, Measured)]
    for more in [(each, 1) for each in _FACTORS] + [(each, each) for each in _FACTORS]:
        imagined = [replace(p, more=more) if isinstance(p, Measured) else p for p in parts]
        if measured and verdict(imagined) != INCONCLUSIVE:
            seeds = max(len(part.samples.values) for part in measured)
            return Evidence(int(np.ceil(seeds * more[0])), more[1])
    return None
