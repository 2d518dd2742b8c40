"""The Label CVaR slides' task: X uniform on (0, 1), and P(Y = 1 | x) = x^a with a = p/(1 − p).

Class 0 is the majority, with share p.
"""

from pathlib import Path

import numpy as np

from benchmarks.data.dataset import TEST, DataError, Examples, Source
from benchmarks.data.reader import Reader
from lam.taxonomy import Taxonomy

N_ROWS = 10_000


class Power(Reader):
    name = "power"
    title = "Synthetic task"
    terms = "none"
    credit = "the Label CVaR slides"

    def read(self, source: Source, files: list[Path]) -> Examples:
        if not 0 < source.imbalance < 1:
            raise DataError(f"The imbalance must lie between 0 and 1, but is {source.imbalance}.")
        x, chance = np.hstack([draw(source.seed, split) for split in range(3)])
        labels = (chance < x ** (source.imbalance / (1 - source.imbalance))).astype(np.int64)
        splits = np.repeat(range(3), N_ROWS)
        taxonomy = Taxonomy.flat(["majority", "minority"])
        inputs, options = x[:, None].__getitem__, (float(source.imbalance), int(source.seed))
        return Examples("table", taxonomy, labels, splits, inputs, depends_on=options)


def draw(seed: int, split: int) -> np.ndarray:
    """(2, n): x, and what decides each label. Test rows ignore the seed, to pair runs by row."""
    return np.random.default_rng((split, 0 if split == TEST else seed)).random((2, N_ROWS))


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
