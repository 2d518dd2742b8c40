"""Choosing the rows that a model is tuned on and not trained on.

scikit-learn's stratified splitters refuse, or warn of, a class with fewer rows than there are
folds, and most taxonomies have such classes.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length, column_or_1d


def read_groups(groups: Any, leaves: np.ndarray) -> np.ndarray:
    """Each row's group, numbered from 0. Without `groups` each row is one."""
    if groups is None:
        return np.arange(len(leaves))
    codes, _ = pd.factorize(column_or_1d(np.asarray(groups, dtype=object)))
    check_consistent_length(leaves, codes)
    if codes.min() < 0:
        raise ValueError(f"row {codes.argmin()} has no group")
    return codes


def deal_folds(
    leaves: np.ndarray, groups: np.ndarray, count: int, random: np.random.RandomState
) -> np.ndarray:
    """Each row's fold. Whole groups are dealt in turn, so each class spreads over the folds."""
    return _line_up(leaves, groups, random).argsort()[groups] % count


def hold_out(
    leaves: np.ndarray, groups: np.ndarray, share: float, random: np.random.RandomState
) -> np.ndarray:
    """A mask of about `share` of the groups, evenly from all classes.

    Every class keeps a group to train on, so the mask may be empty.
    """
    line = _line_up(leaves, groups, random)
    first_in_line = pd.Series(line.argsort()[groups]).groupby(leaves).min()
    spare = np.delete(line, first_in_line)
    count = min(len(spare), max(1, round(share * len(line))))
    return np.isin(groups, spare[np.arange(count) * len(spare) // max(1, count)])


def _line_up(leaves: np.ndarray, groups: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """The groups in the order of their rarest classes, and shuffled within those."""
    rarity = np.bincount(leaves).argsort(kind="stable").argsort()
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[leaves])
    shuffled = random.permutation(len(rarest))
    return shuffled[rarest[shuffled].argsort(kind="stable")]
