"""Splits and folds for data that comes with none. No group or repeated row lies across two."""

import itertools
import math
from dataclasses import replace

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, UNUSED, VALIDATION, Examples
from benchmarks.data.sampling import quantiles
from lam.methods.guarantee import groups_needed

SHARES = np.array([0.6, 0.2, 0.2])
DEFAULT_FOLDS = 5
# One to train on, one to validate on, and the two test groups that an interval needs.
MIN_GROUPS = 4
GROUP_DRAWS = 50


def with_splits(
    rows: Examples, fold: int, folds: int | None = None, accuracy: float | None = None
) -> Examples:
    """`rows` with the splits of this fold. By default there is one, if it tests every class.

    Validation gets as many groups as it takes to guarantee `accuracy`.
    """
    labels = rows.labels
    copies = np.arange(len(labels)) if rows.copies is None else rows.copies
    units = np.unique(copies if rows.groups is None else rows.groups, return_inverse=True)[1]
    what, count = "distinct rows" if rows.groups is None else "groups", units.max() + 1
    if count < MIN_GROUPS:
        raise ValueError(f"has {count} {what}, too few for three splits, which need {MIN_GROUPS}")
    if folds is not None and not 1 <= folds <= count:
        raise ValueError(f"has {count} {what}, so --folds must lie between 1 and {count}")
    least = _to_validate(accuracy, count, folds) if accuracy and rows.groups is not None else 1
    rarest = _rarest_labels(labels, units)
    if rows.groups is None:
        splits = np.searchsorted(SHARES.cumsum()[:-1], quantiles(rarest))[units]
    else:
        splits = _split_groups(units, labels, least)
    if folds is None:
        is_enough = VALIDATION in splits and np.isin(labels, labels[splits == TEST]).all()
        folds = 1 if is_enough else int(min(DEFAULT_FOLDS, count))
    if folds > 1:
        splits = _fold(rarest, fold, folds, least)[units]
    remarks = [rows.note]
    if folds > 1:
        remarks.append(f"Each row is tested in one of {folds} folds.")
        unseen = np.bincount(np.unique([labels, units], axis=1)[0]) == 1
    else:
        unseen = ~np.isin(range(labels.max() + 1), labels[splits == TRAIN])
    if unseen.any():
        names = ["/".join(rows.taxonomy.paths[leaf]) for leaf in np.flatnonzero(unseen)]
        remarks.append(f"Classes with no training rows when they are tested: {some(names)}.")
    return with_repeats_apart(replace(rows, splits=splits, folds=folds, note=" ".join(remarks)))


def with_repeats_apart(rows: Examples) -> Examples:
    """A row that is repeated in two splits, as it may be in two groups, stays in the later one."""
    if rows.copies is None or not (count := len(rows.copies) - len(np.unique(rows.copies))):
        return rows
    latest = np.zeros(len(rows.copies), np.int64)
    np.maximum.at(latest, rows.copies, rows.splits)
    splits = np.where(rows.splits == latest[rows.copies], rows.splits, UNUSED)
    note = f"{rows.note} Repeats, each kept on one side of the split: {count:,}."
    return replace(rows, splits=splits, note=note)


def some(names: list[str], limit: int = 20) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def _to_validate(accuracy: float, count: int, folds: int | None) -> int:
    """The groups that a guarantee needs, if `count` leave as many again to train on."""
    needed, parts = groups_needed(accuracy), folds if folds and folds > 1 else DEFAULT_FOLDS
    totals = itertools.count(2 * needed)
    total = next(each for each in totals if each - max(2, math.ceil(each / parts)) >= 2 * needed)
    if count < total:
        raise ValueError(
            f"has {count:,} groups, but --accuracy {accuracy:g} needs {total:,} in all: "
            f"{needed:,} to calibrate on, as many to train on, and the rest to test on"
        )
    return needed


def _rarest_labels(labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each unit, that of its classes which the fewest units hold."""
    holders, held = np.unique([units, labels], axis=1)
    order = np.lexsort([np.bincount(held)[held], holders])
    return held[order][np.unique(holders[order], return_index=True)[1]]


def _fold(labels: np.ndarray, fold: int, folds: int, least: int) -> np.ndarray:
    """Deal each class's units to the folds in turn. A quarter of the rest, or `least`, validate."""
    dealt = np.lexsort([quantiles(labels), labels]).argsort() % folds
    splits = np.where(dealt == fold, TEST, TRAIN)
    others = np.flatnonzero(splits == TRAIN)
    # A class's only unit has the middle quantile, so it is left to train on.
    last = np.argsort(-quantiles(labels[others]), kind="stable")
    splits[others[last[: max(least, len(others) // 4)]]] = VALIDATION
    return splits


def _split_groups(groups: np.ndarray, labels: np.ndarray, least: int) -> np.ndarray:
    """Each row's split: of some fixed draws of whole groups, the best stratified one."""
    n_groups, class_sizes = groups.max() + 1, np.bincount(labels)
    sizes = np.round(SHARES * n_groups).astype(int)
    sizes[VALIDATION] = max(sizes[VALIDATION], least)
    sizes[TEST] = max(sizes[TEST], 2)
    sizes[TRAIN] += n_groups - sizes.sum()

    def imbalance(splits: np.ndarray) -> tuple[int, float]:
        """The classes that cannot be learnt, then how far all are from their intended shares."""
        counts = np.bincount(3 * labels + splits, minlength=3 * len(class_sizes)).reshape(-1, 3)
        return (counts[:, TRAIN] == 0).sum(), abs(counts / class_sizes[:, None] - SHARES).sum()

    random = np.random.default_rng(0)
    draws = (random.permutation(np.repeat(range(3), sizes))[groups] for _ in range(GROUP_DRAWS))
    return min(draws, key=imbalance)
