"""The Label CVaR slides' task: X uniform on (0, 1), and P(Y = 1 | x) = x^a with a = p/(1 − p).

Class 0 is the majority, with share p.
"""

from pathlib import Path

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION, DataError, Rows, Source
from lam.taxonomy import Taxonomy

N_ROWS = 10_000


def generate(source: Source, files: list[Path]) -> Rows:
    if not 0 < source.imbalance < 1:
        raise DataError(f"The imbalance must lie between 0 and 1, but is {source.imbalance}.")
    # The test rows ignore the seed, so that runs can be paired row by row.
    seeds = [(TRAIN, source.seed), (VALIDATION, source.seed), (TEST, 0)]
    x, chance = np.hstack([np.random.default_rng(seed).random((2, N_ROWS)) for seed in seeds])
    labels = (chance < x ** (source.imbalance / (1 - source.imbalance))).astype(np.int64)
    splits = np.repeat(range(3), N_ROWS)
    taxonomy = Taxonomy.flat(["majority", "minority"])
    return Rows("table", taxonomy, labels, splits, lambda rows: x[rows, None])


def threshold_risks(
    threshold: float | np.ndarray, imbalance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The exact (majority, minority) risks of predicting the minority where x > t.

    R₁ = t^(a+1) and R₀ = [(1 − t) − (1 − p)(1 − R₁)] / p. The threshold is on x in (0, 1), not
    on the standardised input.
    """
    t = np.clip(threshold, 0, 1)
    minority = t ** (1 / (1 - imbalance))
    return (1 - t - (1 - imbalance) * (1 - minority)) / imbalance, minority
