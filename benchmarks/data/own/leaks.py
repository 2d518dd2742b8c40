"""What would flatter every method: columns that give the label away, and repeated rows.

A column is judged by sorting the rows by it, and asking how often neighbours share a label. A good
measurement does that too, so a column is refused only if it also has the form of an id or a label.
"""

import re
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from benchmarks.data.own.features import Feature
from lam.estimators.scaling import Scaling

MIN_ROWS = 20  # to tell an id from a measurement
SAMPLE = 2000  # rows among which nearest neighbours are sought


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


def refuse_ungrouped(
    columns: Sequence[Feature], features: Sequence[Feature], labels: np.ndarray
) -> None:
    """Stop if a column shows that rows come in groups, by which a model could tell their labels.

    Leaving such a column out is no cure: the features tell the groups apart by themselves.
    """
    rows = np.random.default_rng(0).permutation(len(labels))[:SAMPLE]
    labels = labels[rows]
    for column in columns:
        values = column.values[rows]
        pairs = _neighbours(values)
        ties = pairs[:, values[pairs[0]] == values[pairs[1]]]
        least = 0.05 if is_id(column.name) else 0.95
        others = [each for each in features if each.name != column.name and not each.is_text]
        if not others or ties.shape[1] < 0.3 * len(rows) or _agreement(labels, ties) <= least:
            continue
        table = np.column_stack([each.values[rows] for each in others])
        points = torch.from_numpy(Scaling.fit(table)(table))
        nearest = torch.cdist(points, points).fill_diagonal_(np.inf).argmin(1).numpy()
        by_chance = _neighbours(labels)
        if (values[nearest] == values).mean() > np.equal(*values[by_chance]).mean() + 0.2:
            raise ValueError(
                f"the column {column.name!r} gives the label away, and rows that share its value "
                "resemble each other, so leaving it out would still flatter every method. Test on "
                f"values that were not trained on, with --group {shlex.quote(column.name)}"
            )


def is_id(name: str) -> bool:
    return bool(re.search(r"(?<![A-Za-z])(?i:id)$|[a-z]I[Dd]$", name))


def without_serials(features: list[Feature]) -> list[Feature]:
    """The features, less those that only tell rows apart."""
    copies = first_copies(features)
    return [each for each in features if not _is_serial(each, copies)]


def _is_serial(feature: Feature, copies: np.ndarray) -> bool:
    """Texts that seldom repeat, or whole numbers in a run."""
    values = feature.values[np.unique(copies)]
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < max(MIN_ROWS, 0.95 * len(values)):
        return False
    is_run = np.median(np.diff(distinct)) <= 2 or is_id(feature.name)
    return bool(_is_whole(distinct) and is_run)


def refuse_leak(
    feature: Feature, layers: Sequence[np.ndarray], units: np.ndarray, serial: bool
) -> None:
    """Stop if the column gives away the labels of any of `layers`, which run from the leaves up.

    Rows of one unit stay in one split, so they tell each other nothing.
    """
    pairs = _neighbours(feature.values)
    pairs = pairs[:, units[pairs[0]] != units[pairs[1]]]
    name = shlex.quote(feature.name)
    for layer, labels in enumerate(layers):
        if _orders_labels(feature, labels, pairs, serial):
            cause = f"it runs in the order of the labels. Leave it out with --ignore {name}"
        elif _copies_labels(feature, labels):
            cause = f"it is a label itself. Add it to --labels, or use --ignore {name}"
        elif _copies_labels(Feature(feature.name, np.isnan(feature.values)), labels):
            cause = f"it is filled in for one label only. Leave it out with --ignore {name}"
        elif _marks_groups(feature, labels, pairs, layer == 0):
            cause = (
                "rows that share a value share a label. If they come from one patient, recording "
                f"or the like, an honest test needs --group {name}. If not, add it to --labels "
                f"or use --ignore {name}"
            )
        else:
            continue
        raise ValueError(
            f"the column {feature.name!r} gives the label away: {cause}. If it is a fair "
            "measurement, name it in --features"
        )


def _neighbours(values: np.ndarray) -> np.ndarray:
    """(2, pairs): the rows that lie side by side once sorted, with equal values shuffled."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    order = order[np.argsort(values[order], kind="stable")]
    return np.stack([order[:-1], order[1:]])


def _orders_labels(feature: Feature, labels: np.ndarray, pairs: np.ndarray, serial: bool) -> bool:
    """A row number in a file that is at all sorted, or a clock that times each class in turn."""
    if serial:
        return _agreement(labels, pairs) > 0.1
    values = feature.values[~np.isnan(feature.values)]
    if feature.is_text or 2 * len(set(values)) < len(values) or _agreement(labels, pairs) <= 0.5:
        return False
    is_unix_time = 1e9 < values.min() < values.max() < 2 * values.min()
    # A file may be sorted by a measurement, but that does not rise at a steady pace.
    return is_unix_time or abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > 0.999


def _copies_labels(feature: Feature, labels: np.ndarray) -> bool:
    """The label under other names, or for a text column a coarser label that is no yes or no."""
    table = pd.DataFrame({"value": feature.values, "label": labels}).drop_duplicates()
    n_values = table["value"].nunique(dropna=False)
    follows = table["label"].is_unique and len(labels) >= max(MIN_ROWS, 3 * len(table))
    is_coarser = feature.is_text and n_values > 2
    return follows and (n_values == len(table) > 1 or is_coarser)


def _marks_groups(feature: Feature, labels: np.ndarray, pairs: np.ndarray, leaves: bool) -> bool:
    """Repeated values that carry the label, in a column that does not behave as a measurement."""
    values = feature.values
    is_tie = values[pairs[0]] == values[pairs[1]]
    if is_tie.sum() < 0.3 * len(is_tie):
        return False
    within, between = _agreement(labels, pairs[:, is_tie]), _agreement(labels, pairs[:, ~is_tie])
    if is_id(feature.name) and (~is_tie).sum() >= 3:
        return within > 0.05
    if feature.is_text:
        return within > 0.95
    is_many = (~is_tie).sum() >= MIN_ROWS
    # A measurement's near values mean alike, and its equal values lie scattered through the file.
    is_rough = is_many and within > 0.9 and between < 0.3
    steps = np.diff(values)
    in_blocks = is_many and (steps != 0).sum() <= 1.1 * (~is_tie).sum()
    in_blocks &= _is_whole(values) or steps.min() < 0 < steps.max()
    is_code = leaves and _is_whole(values) and not _has_tails(values)
    return is_rough or (within > 0.95 and (in_blocks or is_code))


def _agreement(labels: np.ndarray, pairs: np.ndarray) -> float:
    """Cohen's κ of the pairs' labels: 1 for the most that a sorted order can give, and 0 for what
    chance could, which is within four standard errors."""
    if not (count := pairs.shape[1]):
        return 0
    left, right = (np.bincount(each, minlength=labels.max() + 1) for each in labels[pairs])
    chance = left @ right / count
    excess = (labels[pairs[0]] == labels[pairs[1]]).sum() - chance
    if excess <= 4 * np.sqrt(chance * (1 - chance / count)):
        return 0
    return excess / (np.minimum(left, right).sum() - chance)


def _has_tails(values: np.ndarray) -> bool:
    """Whether many values are far rarer than others, as with counts and not with codes."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(np.quantile(counts, 0.25) < np.quantile(counts, 0.9) / 4)


def _is_whole(values: np.ndarray) -> bool:
    return not (values % 1 > 0).any()
