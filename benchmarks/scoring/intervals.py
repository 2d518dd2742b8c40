"""Intervals that cover both the seeds and the finite test set."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95
# A maximum over classes is not smooth, and needs this to be wrong no more than 5% of the time.
WORST_CLASS_LEVEL = 0.99


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def level_for(metric: str) -> float:
    return WORST_CLASS_LEVEL if metric.endswith("worst_class_risk") else LEVEL


def interval(samples: np.ndarray, level: float = LEVEL) -> Interval:
    """d ± t_ν·√(A + B), from samples (seeds, 1 + groups) as `metrics` describes them.

    A is the variance over seeds of the mean, B the jackknife variance over groups, and ν is
    Welch and Satterthwaite's. One seed leaves out A, and a value that has no test rows, B.
    With neither, or with just one group, the bounds are NaN. A bare number is exact.
    """
    if samples.ndim == 0:
        return Interval(*[float(samples)] * 3)
    values, without = samples[:, 0], samples[:, 1:].mean(0)
    seeds, groups, mean = len(values), len(without), float(values.mean())
    parts = []  # Each variance and its degrees of freedom.
    if seeds > 1:
        parts.append((values.var(ddof=1) / seeds, seeds - 1))
    if groups:
        parts.append(((groups - 1) * without.var() if groups > 1 else np.nan, max(groups - 1, 1)))
    variance = sum(part for part, _ in parts)
    if not parts:
        return Interval(mean, np.nan, np.nan)
    if variance < 1e-30:
        return Interval(mean, mean, mean)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    half = float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance))
    return Interval(mean, mean - half, mean + half)
