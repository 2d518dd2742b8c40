"""Finds the rows that repeat others, exactly or with a little noise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.data.own.features import Feature
from lam.estimators.scaling import Scaling

# Noisy repeats lie within NOISE deviations a column, and GAP times nearer than any other row.
NOISE, GAP, MOST_REPEATS = 0.05, 8, 24
DIMENSIONS = 8  # of the projection in which they are sought


def first_copies(features: Sequence[Feature]) -> np.ndarray:
    """For each row, the first that has the same features: itself, unless it is a repeat.

    Where the columns have so few values that rows must agree by chance, none is a repeat.
    """
    frame = pd.DataFrame({index: each.values for index, each in enumerate(features)})
    codes = frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup().to_numpy()
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    shares = (frame[each].value_counts(dropna=False, normalize=True) for each in frame)
    by_chance = len(codes) ** 2 * np.prod([(each**2).sum() for each in shares])
    if 2 * by_chance > counts @ (counts - 1) or (by_chance > len(codes) and len(first) < 100):
        return np.arange(len(codes))
    return first[codes]


def with_noisy_copies(copies: np.ndarray, inputs: np.ndarray, n_classes: int) -> np.ndarray:
    """`first_copies`, with rows joined that lie far closer together than chance would put them."""
    # Slow to import, and only users' data needs them.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    once, places = np.unique(copies, return_inverse=True)
    table = inputs[once]
    directions = np.random.default_rng(0).normal(size=(table.shape[1], DIMENSIONS))
    points = Scaling.fit(table)(table) @ directions / np.sqrt(directions.size)
    tree = KDTree(points)

    def having_a_neighbour(reach: float) -> np.ndarray:
        """A wide search takes long, so only these rows get one. The tree's order is quickest."""
        found = tree.query(points[tree.indices], [2], distance_upper_bound=reach, workers=-1)[0]
        return tree.indices[found[:, 0] < reach]

    close, places_from_second = having_a_neighbour(NOISE), range(2, MOST_REPEATS + 2)
    distances, others = tree.query(
        points[close], places_from_second, distance_upper_bound=NOISE * GAP, workers=-1
    )
    near = distances[:, :-1]
    gaps = (near > 0) & (near <= NOISE) & (distances[:, 1:] > GAP * near)
    repeated = gaps.any(axis=1)
    if repeated.sum() < 10:
        return copies
    # Chance leaves some rows close too, but then more that are only a little less so.
    reach = min(10 * np.median(near[repeated, 0]), NOISE * GAP)
    by_chance = np.setdiff1d(having_a_neighbour(reach), close[repeated])
    rows, ranks = np.nonzero(np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1])
    ends = close[rows], others[rows, ranks]
    links = coo_array((np.ones(len(rows)), ends), (len(once), len(once)))
    count, sets = connected_components(links, directed=False)
    if len(by_chance) > repeated.sum() or count < 3 * n_classes:  # The latter are tight classes.
        return copies
    return once[np.unique(sets, return_index=True)[1]][sets][places]
