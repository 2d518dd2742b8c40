"""Fixed class-stratified choices of rows. None of them depends on a run's seed."""

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION

N_BLOCKS = 30
N_VALIDATION = 2000


def _shuffled_by_class(labels: np.ndarray) -> np.ndarray:
    shuffled = np.random.default_rng(0).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def quantiles(labels: np.ndarray) -> np.ndarray:
    """Spread each class's rows evenly over (0, 1), so those below q are a share q of each class."""
    counts = np.bincount(labels)
    ranks = np.empty(len(labels))
    ranks[_shuffled_by_class(labels)] = np.arange(len(labels))
    return (ranks - (counts.cumsum() - counts)[labels] + 0.5) / counts[labels]


def subsample(labels: np.ndarray, size: int, groups: np.ndarray | None = None) -> np.ndarray:
    """At most `size` row numbers, in order: one of each class and group first, if they fit."""
    if size >= len(labels):
        return np.arange(len(labels))
    order = np.argsort(quantiles(labels), kind="stable")
    first = np.unique(labels[order], return_index=True)[1]
    if groups is not None:
        with_groups = np.union1d(first, np.unique(groups[order], return_index=True)[1])
        first = with_groups if len(with_groups) <= size else first
    return np.sort(np.concatenate([order[first], np.delete(order, first)])[:size])


def with_validation(labels: np.ndarray, n_train: int) -> np.ndarray:
    """Splits for training rows and then test rows, of which some validate (Liu et al. 2019)."""
    splits = np.repeat([TRAIN, TEST], [n_train, len(labels) - n_train])
    splits[n_train + subsample(labels[n_train:], N_VALIDATION)] = VALIDATION
    return splits


def blocks(labels: np.ndarray, copies: np.ndarray | None = None) -> np.ndarray:
    """Deal each class's rows in turn to the blocks that an interval's jackknife leaves out."""
    if copies is not None:
        _, first, places = np.unique(copies, return_index=True, return_inverse=True)
        return blocks(labels[first])[places]
    block = np.empty(len(labels), dtype=np.int64)
    block[_shuffled_by_class(labels)] = np.arange(len(labels)) % N_BLOCKS
    return block
