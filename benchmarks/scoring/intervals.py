"""Intervals that cover both the seeds and the finite test set. docs/verdicts.md derives them."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from benchmarks.scoring.samples import Samples

FEW_GROUPS, FEW_ROWS = 10, 30
# Until some rows differ from the rest, nothing shows how alike the rows of one group are. So a
# group counts for no more rows than it would if their correlation were 0.1.
_ROWS_PER_GROUP = 10


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def interval(
    samples: Samples, level: float | None = None, more_seeds: float = 1, more_rows: float = 1
) -> Interval:
    """d ± t_ν·√(A + B) on many rows, and Wilson's form of it near a bound or on few.

    A is the variance of the mean over seeds, B the jackknife variance over groups, and ν is Welch
    and Satterthwaite's. One seed leaves out A, and a quantity that rests on no rows, B. If the
    spread cannot be measured, as from one group, the interval is all that is possible.

    `more_seeds` and `more_rows` give the interval to expect from so many times the evidence.
    """
    mean, (least, most) = samples.mean, samples.bounds
    if not np.isfinite(mean):
        return Interval(np.nan, np.nan, np.nan)
    mean = min(max(mean, least), most)  # Rounding may have put it outside.
    seeds, groups = samples.values.shape[0], samples.values.shape[1] - 1
    parts = []  # Each variance and its degrees of freedom.
    if seeds > 1:
        parts.append((samples.by_seed.var(ddof=1) / (seeds * more_seeds), seeds * more_seeds - 1))
    if groups:
        without = samples.values[:, 1:].mean(0)
        parts.append(((groups - 1) * without.var() / more_rows, groups - 1))
    variance = sum(part for part, _ in parts)
    if not parts or groups == 1 or not np.isfinite(variance):
        return Interval(mean, least, most)

    quantile, half = (1 + (level or samples.level)) / 2, 0.0
    if variance > 1e-30:
        freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
        half = float(stdtrit(freedom, quantile) * np.sqrt(variance))
    if np.isinf(most - least):
        return Interval(mean, max(mean - half, least), min(mean + half, most))

    # t²/n, where n counts the rows or, if they vary together, the fewer that they are worth.
    doubt = 0.0
    if groups:
        rows = samples.rows * more_rows
        if samples.grouped:
            varied = rows**2 * parts[-1][0]  # About how many rows differ from the rest.
            rows = min(rows, _ROWS_PER_GROUP * groups + varied**2)
        doubt = stdtrit(groups - 1, quantile) ** 2 / rows
    if least < mean < most:
        doubt = max(doubt, half**2 / ((mean - least) * (most - mean)))
    ends = [*(_towards(bound, mean, half, doubt) for bound in (least, most)), *samples.plausible]
    return Interval(mean, min(ends), max(ends))


def _towards(bound: float, mean: float, half: float, doubt: float) -> float:
    """The end of the interval on the side of `bound`.

    Had a share w of the rows been at the bound, D away, the mean would move by wD, and the
    variance would change with it. The end is at the w for which the mean seen is just plausible:

        (wD)² = (1 − w)(half² + doubt·wD²)

    For a proportion of independent rows that is Wilson's interval.
    """
    if bound == mean:
        return mean
    spread = (half / (bound - mean)) ** 2
    root = np.sqrt((doubt - spread) ** 2 + 4 * (1 + doubt) * spread)
    share = (doubt - spread + root) / (2 * (1 + doubt))
    return float(mean + min(share, 1) * (bound - mean))


def evidence(samples: Samples) -> dict[str, int | None]:
    """How many seeds, groups and rows an interval rests on."""
    seeds, columns = samples.values.shape
    rows = round(samples.rows) if np.isfinite(samples.rows) else None
    return {"n_seeds": seeds, "n_groups": columns - 1 or None, "n_rows": rows}


def caution(groups: float | None, rows: float | None) -> str:
    """What to say beside an interval that rests on little. Either count may be None or NaN."""
    counts = (groups, FEW_GROUPS, "group"), (rows, FEW_ROWS, "row")
    few = [
        f"{count:.0f} {noun}" if count == 1 else f"{count:.0f} {noun}s"
        for count, limit, noun in counts
        if count is not None and count < limit
    ]
    return f"only {' and '.join(few)}" if few else ""
