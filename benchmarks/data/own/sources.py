"""Finds columns which show that rows come in groups, such as one recording's or one patient's.

Leaving such a column out is no cure where the features tell the groups apart by themselves.
"""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from benchmarks.data.own.features import Feature
from benchmarks.data.own.leaks import agreement, is_id, neighbours
from lam.estimators.scaling import Scaling

SAMPLE = 1000  # rows whose nearest neighbours are sought
MAX_WORDS = 16  # of a name, among which a stem is sought


def refuse_ungrouped(
    column: Feature, features: Sequence[Feature], layers: Sequence[np.ndarray], is_used: bool
) -> None:
    """Stop if the column marks groups, or if it is a left-out name of which a part does."""
    others = [each for each in features if each.name != column.name]
    start = f"the column {column.name!r} gives the label away, and rows that share"
    harm = "resemble each other, so leaving it out would still flatter every method"
    if _marks_sources(column, others, layers):
        raise ValueError(
            f"{start} its value {harm}. Unless it names no source, and can be deleted from the "
            "file, test on values that were not trained on, with "
            f"--group {shlex.quote(column.name)}"
        )
    for stem in () if is_used else _stems(column):
        if _marks_sources(stem, others, layers):
            raise ValueError(
                f"{start} a part of it, such as {stem.texts[0][:50]!r}, {harm}. Put that part in "
                "a column of its own, and name that in --group"
            )


def _stems(column: Feature) -> Iterator[Feature]:
    """The texts up to each word or number, and that alone: rec12 and 12 in rec12_call345.wav."""
    texts = pd.Series(column.texts, dtype=object)
    rows = np.nan_to_num(column.values, nan=-1).astype(int) if column.is_text else []
    for count in range(1, MAX_WORDS + 1):
        parts = texts.str.extract(rf"^((?:[\W_]*+(\d++|[^\W\d_]++)){{{count}}})")
        if parts[0].isna().all():
            return
        for part in parts:
            places, stems = pd.factorize(parts[part])
            values = np.append(np.where(places < 0, np.nan, places), np.nan)[rows]
            yield Feature("", values, tuple(stems))


def _marks_sources(
    column: Feature, features: Sequence[Feature], layers: Sequence[np.ndarray]
) -> bool:
    """Many more sets of rows than classes, each nearly of one class, and alike in its features."""
    values, n_classes = column.values, len(np.unique(layers[0]))
    pairs = neighbours(values)
    ties = pairs[:, values[pairs[0]] == values[pairs[1]]]
    is_finer = len(np.unique(values[ties[0]])) >= n_classes + min(n_classes, 10)
    if not features or not is_finer or ties.shape[1] < 0.3 * len(values):
        return False
    if max(agreement(labels, ties) for labels in layers) <= (0.05 if is_id(column.name) else 0.8):
        return False
    ranks = pd.Series(values).rank(method="dense").to_numpy()
    rows = np.random.default_rng(0).permutation(len(values))[:SAMPLE]
    steps = abs(ranks[_nearest(features, rows)] - ranks[rows])
    # Rows that are alike share a measurement's value too, but about as often have the next one.
    usual = max(np.equal(*values[neighbours(layers[0])]).mean(), (steps == 1).mean() / 2)
    return bool((steps == 0).mean() - usual > max(0.1, 2 / np.sqrt(len(rows))))


def _nearest(features: Sequence[Feature], rows: np.ndarray) -> np.ndarray:
    """For each of `rows`, the other row that is most like it."""
    table = np.hstack([each.encoded() for each in features], dtype=np.float64)
    points = torch.from_numpy(Scaling.fit(table)(table))
    found = []
    for block in torch.from_numpy(rows).split(50):
        distances = torch.cdist(points[block], points)
        found.append(distances.scatter_(1, block[:, None], np.inf).argmin(1))
    return torch.cat(found).numpy()
