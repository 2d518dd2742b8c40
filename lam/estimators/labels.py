"""Labels as users hold them, turned into paths of names without a Python loop over the rows."""

from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lam.taxonomy import Path


class Labels(NamedTuple):
    """The distinct labels in sorted order, and each row's place among them.

    Attributes:
        codes: (rows,).
        paths: Each distinct label as text, which is how labels are compared.
        names: (labels, columns), each one's names as they were given, padded with "".
        is_flat: Whether a row's label was a bare name and not a path.
    """

    codes: np.ndarray
    paths: list[Path]
    names: np.ndarray
    is_flat: bool


def read_labels(y: Any) -> Labels:
    """Read one name per row, one path per row, or a table whose columns run from coarse to fine.

    A path that ends early may be short, or padded with "", None or NaN.
    """
    frame, is_flat = _as_frame(y)
    groups = frame.groupby(list(frame.columns), dropna=False, sort=False, observed=True)
    codes = groups.ngroup().to_numpy()
    first = np.unique(codes, return_index=True)[1]
    names = np.frompyfunc(_name, 1, 1)(frame.iloc[first].to_numpy(dtype=object))
    blank = names == ""
    if len(gaps := first[blank[:, 0] | (blank[:, :-1] & ~blank[:, 1:]).any(axis=1)]):
        raise ValueError(
            f"row {gaps.min()} of y is missing a name; only the end of a path may be left empty"
        )
    # Two spellings of one label, such as its two paddings, become one here.
    text, kept, merged = np.unique(
        names.astype(str), axis=0, return_index=True, return_inverse=True
    )
    paths = [tuple(filter(None, path)) for path in text.tolist()]
    return Labels(merged.ravel()[codes], paths, names[kept], is_flat)


def _as_frame(y: Any) -> tuple[pd.DataFrame, bool]:
    if not pd.api.types.is_list_like(y) or not len(y):
        raise ValueError(f"y must hold a label for each row, got {y!r}")
    if not isinstance(y, pd.DataFrame | list | tuple):
        y = np.asarray(y)
    if getattr(y, "ndim", 1) == 2 and y.shape[1]:
        return pd.DataFrame(y).set_axis(range(y.shape[1]), axis=1), False
    if getattr(y, "ndim", 1) != 1:
        raise ValueError(f"y must be (rows,) or (rows, depth), got shape {y.shape}")
    column = pd.Series(y)
    kinds = set(map(type, column)) if column.dtype == object else set()
    are_paths = {issubclass(kind, list | tuple | np.ndarray) for kind in kinds}
    if len(are_paths) > 1:
        raise ValueError("y mixes paths with bare names; write a path of one name as (name,)")
    if not any(are_paths):
        return column.to_frame(), True
    columns = list(zip_longest(*column)) or [("",) * len(column)]
    return pd.DataFrame(dict(enumerate(columns)), dtype=object), False


def _name(value: Any) -> Any:
    if pd.isna(value):
        return ""
    # One NaN turns a whole column of integers into floats, and 7.0 must stay the label 7.
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value
