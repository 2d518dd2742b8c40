"""Standardising features in a way that neither a wild cell nor rounding can ruin."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A column's fence is this multiple of the distance from its median that 90% of the other values
# keep within. For a normal column that is 6.6 standard deviations.
_FENCE = 4
# A few values that lie within four float32 steps of the median, or within float64's error
# around zero, differ from it by rounding alone. Whole numbers never do.
_FEW, _RELATIVE_ERROR, _LEAST_ERROR, _MOST_ERROR = 8, 2.0**-21, 1e-14, 0.5


@dataclass(frozen=True)
class Scaling:
    """Gives each column a mean of 0 and a standard deviation of 1, as far as its fence.

    A cell beyond the fence counts as if it lay on it, and is drawn in towards it, in a way that
    keeps the order of such cells. A column that is constant but for rounding becomes 0, and so
    does an empty cell (NaN).

    Attributes:
        median, fence: (columns,), in the features' units. A constant column's fence is infinite.
        mean, deviation: (columns,), in fences from the median.
    """

    median: np.ndarray
    fence: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> Self:
        """The scaling of `features` (rows, columns)."""
        return cls(*np.array([_describe(column) for column in features.T]).reshape(-1, 4).T)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """`features` (rows, columns) scaled, as a new float32 array."""
        scaled = np.empty(features.shape, np.float32)
        step = max(1, 2**18 // max(1, features.shape[1]))
        for start in range(0, len(features), step):
            scaled[start : start + step] = self._scale(features[start : start + step])
        return scaled

    def _scale(self, features: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            fences = (features - self.median) / self.fence
        wild = np.abs(fences) > 1
        beyond = np.nan_to_num(fences[wild])
        fences[wild] = np.sign(beyond) * (1 + np.log1p(np.log(np.abs(beyond))))
        return np.nan_to_num((fences - self.mean) / self.deviation, copy=False)


def _describe(column: np.ndarray) -> tuple[float, float, float, float]:
    """One column's median, fence, mean and deviation."""
    values = column[np.isfinite(column)].astype(np.float64)
    if not len(values):
        return 0, np.inf, 0, 1
    median = np.quantile(values, 0.5, method="lower")
    distances = np.abs(values - median)
    error = np.clip(_RELATIVE_ERROR * abs(median), _LEAST_ERROR, _MOST_ERROR)
    is_rounding = len(np.unique(distances[distances <= error])) <= _FEW
    # Without the cells at the median, a column that is mostly 0 keeps the scale of the others.
    distances = distances[distances > (error if is_rounding else 0)]
    if not len(distances):
        return median, np.inf, 0, 1
    fence = _FENCE * np.quantile(distances, 0.9, method="lower")
    fenced = (values - median).clip(-fence, fence) / fence
    return median, fence, fenced.mean(), fenced.std()
