"""A measured quantity, with all that its interval needs, and arithmetic that keeps it paired."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

LEVEL = 0.95
# A maximum over classes is not smooth, and needs this to be wrong no more than 5% of the time.
WORST_CLASS_LEVEL = 0.99
SHARE, UNBOUNDED = (0.0, 1.0), (-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Samples:
    """One quantity for each seed, on all rows and without each group of them.

    Attributes:
        values: (seeds, 1 + groups). Column 0 is on all rows, and column 1 + g is without group g.
            A quantity that rests on no rows, such as a time, has column 0 alone.
        bounds: The least and the most that it could be.
        rows: How many rows it rests on.
        level: The confidence level of its interval.
        grouped: Whether its groups are real ones, such as patients, whose rows may be alike.
        plausible: Values that its interval must reach, where the groups alone cannot show them.
    """

    values: np.ndarray
    bounds: tuple[float, float] = UNBOUNDED
    rows: float = np.inf
    level: float = LEVEL
    grouped: bool = False
    plausible: tuple[float, ...] = ()

    @property
    def by_seed(self) -> np.ndarray:
        return self.values[:, 0]

    @property
    def mean(self) -> float:
        return float(self.by_seed.mean())

    def __sub__(self, other: Samples) -> Samples:
        return weighted([self, other], [1, -1])


def per_seed(
    values: ArrayLike, bounds: tuple[float, float] = UNBOUNDED, level: float = LEVEL
) -> Samples:
    """A quantity that varies by seed alone."""
    return Samples(np.asarray(values, float)[:, None], bounds, level=level)


def derived(
    values: np.ndarray, sources: Sequence[Samples], bounds: tuple[float, float] = UNBOUNDED
) -> Samples:
    """Values computed from those of `sources`, and so known no better than the least of them."""
    rows, level = min(each.rows for each in sources), max(each.level for each in sources)
    return Samples(values, bounds, rows, level, any(each.grouped for each in sources))


def stacked(samples: Sequence[Samples]) -> np.ndarray:
    """(seeds, 1 + groups, quantities)."""
    return np.stack([each.values for each in samples], -1)


def weighted(samples: Sequence[Samples], weights: ArrayLike) -> Samples:
    """Σ weight · quantity."""
    weights = np.asarray(weights, float)
    ends = [
        sorted(weight * end for end in each.bounds) if weight else [0, 0]
        for each, weight in zip(samples, weights, strict=True)
    ]
    least, most = np.sum(ends, 0).tolist()
    return derived((stacked(samples) * weights).sum(-1), samples, (least, most))


def average(samples: Sequence[Samples]) -> Samples:
    total = weighted(samples, np.ones(len(samples)))
    least, most = (end / len(samples) for end in total.bounds)
    plausible = tuple(np.mean([each.plausible for each in samples], 0).tolist())
    return replace(
        total, values=total.values / len(samples), bounds=(least, most), plausible=plausible
    )
