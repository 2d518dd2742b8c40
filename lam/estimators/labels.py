"""Labels as users hold them, turned into paths of names without a Python loop over the rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest
from numbers import Real
from operator import eq
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from lam.taxonomy import Path


class MissingName(ValueError):
    """A label that is empty, or has a gap, in the row at position `row`."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row

    def __str__(self) -> str:
        return f"row {self.row} of y is missing a name; only the end of a path may be left empty"


class Labels(NamedTuple):
    """The distinct labels in sorted order, and each row's place among them.

    Attributes:
        codes: (rows,).
        paths: Each distinct label as text, which is how labels are compared.
        names: (labels, columns), each one's names as they were given, padded with "".
        is_flat: Whether a row's label was a bare name and not a path.
        headings: The columns' headings, if the labels were a data frame with text for them.
    """

    codes: np.ndarray
    paths: list[Path]
    names: np.ndarray
    is_flat: bool
    headings: tuple[str, ...]


def read_labels(y: Any, allow_root: bool = False) -> Labels:
    """Read one name per row, one path per row, or a table whose columns run from coarse to fine.

    A path that ends early may be short, or padded with "", None or NaN. With `allow_root` it may
    be empty, as a prediction may.
    """
    frame, is_flat = _as_frame(y)
    groups = frame.groupby(list(frame.columns), dropna=False, sort=False, observed=True)
    codes = groups.ngroup().to_numpy()
    first = np.unique(codes, return_index=True)[1]
    names = np.frompyfunc(_name, 1, 1)(frame.iloc[first].to_numpy(dtype=object))
    blank = names == ""
    has_gap = (blank[:, :-1] & ~blank[:, 1:]).any(axis=1)
    if len(gaps := first[has_gap if allow_root else has_gap | blank[:, 0]]):
        raise MissingName(int(gaps.min()))
    text = names.astype(str)
    # Bare numbers sort as numbers, which is the order of scikit-learn's `classes_`.
    are_numbers = is_flat and all(isinstance(name, Real) for name in names.flat)
    keys, axis = (names, None) if are_numbers else (text, 0)
    # Two spellings of one label, such as its two paddings, become one here.
    _, kept, merged = np.unique(keys, axis=axis, return_index=True, return_inverse=True)
    paths = [tuple(filter(None, path)) for path in text[kept].tolist()]
    headings = tuple(y.columns) if isinstance(y, pd.DataFrame) else ()
    headings = headings if all(isinstance(each, str) for each in headings) else ()
    return Labels(merged.ravel()[codes], paths, names[kept], is_flat, headings)


def refuse_one_hot(labels: Labels) -> None:
    """Refuse a column of 0 and 1 for each class, or for each class but the first."""
    cells = np.char.lower(labels.names.astype(str))
    if min(cells.shape) < 2 or not np.isin(cells, ("0", "1", "false", "true")).all():
        return
    ones = np.isin(cells, ("1", "true")).sum(axis=1)
    # (0, 0), (0, 1) and (1, 0) are as likely to be a small tree whose children count from 0.
    if ones.max() == 1 and (ones.min() == 1 or cells.shape[1] > 2):
        raise ValueError(
            "the labels look one-hot, but each column must be a level of the tree; pass one "
            "column of classes, such as y.argmax(axis=1), or y.idxmax(axis=1) for a data frame"
        )


def check_order(labels: Labels) -> None:
    """Refuse a column with fewer names than the one before it, if that all but determines it.

    Not quite all, since a fine name such as "other" may have several parents. One-hot columns,
    which have no order, are refused too.
    """
    refuse_one_hot(labels)
    for earlier, later in pairwise(range(labels.names.shape[1])):
        pairs = {(path[earlier], path[later]) for path in labels.paths if len(path) > later}
        followers = list(Counter(a for a, _ in pairs).values())
        has_fewer = len({b for _, b in pairs}) < len(followers)
        if has_fewer and followers.count(1) >= 0.75 * len(followers):
            headings = labels.headings or range(later + 1)
            raise ValueError(
                f"the label columns must run from coarse to fine, but column "
                f"{headings[earlier]!r} is finer than column {headings[later]!r}"
            )


def check_columns(labels: Labels, expected: tuple[str, ...], width: int) -> None:
    """Refuse labels that do not line up with `width` columns under the `expected` headings."""
    # At the right width, a few of a tree's paths may look one-hot by chance.
    if labels.names.shape[1] != width:
        refuse_one_hot(labels)
    shared = set(labels.headings) & set(expected)
    if any(labels.headings.index(each) != expected.index(each) for each in shared):
        raise ValueError(f"the label columns must be {expected}, got {labels.headings}")


def shared_lengths(labels: Labels, paths: Sequence[Path], codes: np.ndarray) -> np.ndarray:
    """For each row, how many names from the top its label shares with `paths[code]`."""
    pairs, rows = np.unique(labels.codes * len(paths) + codes, return_inverse=True)
    distinct = zip(*np.divmod(pairs, len(paths)), strict=True)
    shared = [sum(takewhile(bool, map(eq, labels.paths[i], paths[j]))) for i, j in distinct]
    return np.array(shared)[rows]


def _as_frame(y: Any) -> tuple[pd.DataFrame, bool]:
    if hasattr(y, "__array__") and not isinstance(y, pd.DataFrame):
        y = np.asarray(y)
    if not pd.api.types.is_list_like(y, allow_sets=False) or isinstance(y, dict) or not len(y):
        raise ValueError(f"y should be a 1d array or a table with a label for each row, got {y!r}")
    if getattr(y, "ndim", 1) == 2 and y.shape[1]:
        return pd.DataFrame(y).set_axis(range(y.shape[1]), axis=1), False
    if getattr(y, "ndim", 1) != 1:
        raise ValueError(f"y must be (rows,) or (rows, depth), got shape {y.shape}")
    column = pd.Series(y)
    kinds = set(map(type, column)) if column.dtype == object else set()
    if any(issubclass(kind, np.ndarray | Tensor) for kind in kinds):
        return _as_frame(list(map(_plain, column)))
    are_paths = {issubclass(kind, list | tuple) for kind in kinds}
    if len(are_paths) > 1:
        raise ValueError("y mixes paths with bare names; write a path of one name as (name,)")
    if not any(are_paths):
        return column.to_frame(), True
    columns = list(zip_longest(*column)) or [("",) * len(column)]
    return pd.DataFrame(dict(enumerate(columns)), dtype=object), False


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | Tensor) else value


def _name(value: Any) -> Any:
    value = _plain(value)
    if pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # One NaN turns a whole column of integers into floats, and 7.0 must stay the label 7.
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value
