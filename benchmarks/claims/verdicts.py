"""How a claim's parts become a verdict."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.scoring.intervals import LEVEL, Interval, interval
from benchmarks.scoring.records import Findings

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Exact:
    """A part that computation settles. `value` is the number that settles it."""

    name: str
    value: float
    holds: bool

    def verdict(self, parts: int = 1) -> str:
        return SUPPORTED if self.holds else CONTRADICTED

    def summary(self, parts: int = 1) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict": self.verdict(),
            "estimate": float(self.value) if np.isfinite(self.value) else None,
        }


@dataclass(frozen=True)
class Measured:
    """A paired difference, as samples, which the claim says is positive."""

    name: str
    samples: np.ndarray
    level: float = LEVEL

    def verdict(self, parts: int = 1) -> str:
        """By the side of 0 that the interval is on."""
        _, low, high = self.interval(parts)
        return SUPPORTED if low > 0 else CONTRADICTED if high < 0 else INCONCLUSIVE

    def interval(self, parts: int = 1) -> Interval:
        """With Bonferroni's correction for so many parts."""
        return interval(self.samples, 1 - (1 - self.level) / parts)

    def summary(self, parts: int = 1) -> dict[str, Any]:
        names = "estimate", "low", "high", "corrected_low", "corrected_high"
        values = zip(names, [*self.interval(), *self.interval(parts)[1:]], strict=True)
        numbers = {name: None if np.isnan(value) else value for name, value in values}
        return {"name": self.name, "verdict": self.verdict(), **numbers, "level": self.level}


Part = Exact | Measured


@dataclass(frozen=True)
class Claim:
    """What a source says, in our words, where it says so, and how we judge it.

    `tasks` are those whose real data it needs.
    """

    id: str
    statement: str
    source: str
    judged_on: str
    experiment: str
    tasks: tuple[str, ...]
    parts: Callable[[Findings], Iterable[Part]]


def verdict(parts: Sequence[Part]) -> str:
    """Supported if every part is; contradicted if any is, after correcting for their number."""
    if not parts:
        return NOT_TESTED
    if all(part.verdict() == SUPPORTED for part in parts):
        return SUPPORTED
    if any(part.verdict(len(parts)) == CONTRADICTED for part in parts):
        return CONTRADICTED
    return INCONCLUSIVE
