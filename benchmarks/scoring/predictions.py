"""A method's test predictions, row by row and in words."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scoring.tally import Tally
from lam.taxonomy import Taxonomy

PREDICTIONS = ("dataset", "method", "alpha", "seed", "id", "true_path", "predicted_path")


@dataclass(frozen=True)
class Predictions:
    """Those of a tally's first seed: all, or `limit` evenly spaced ones.

    The table is made when it is written, since all of a leaderboard's may not fit in memory.
    """

    keys: dict[str, Any]
    tally: Tally
    limit: int | None = None

    @property
    def rows(self) -> np.ndarray:
        count = len(self.tally.first_split)
        kept = min(count, self.limit or count)
        return np.arange(kept) * count // kept

    def table(self) -> pd.DataFrame:
        split, rows, paths = self.tally.first_split, self.rows, _paths(self.tally.taxonomy)
        columns = {
            "id": split.ids[rows],
            "true_path": paths[split.labels.numpy()[rows]],
            "predicted_path": paths[self.tally.first_nodes.numpy()[rows]],
        }
        return pd.DataFrame(self.keys | columns)


@lru_cache(maxsize=1)
def _paths(taxonomy: Taxonomy) -> np.ndarray:
    """Each node's names from coarse to fine. The root has none."""
    return np.array([" > ".join(path) for path in taxonomy.paths], object)
