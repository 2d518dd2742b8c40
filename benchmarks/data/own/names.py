"""Columns of labels and groups, read as people mean them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.data.own.sheet import Sheet
from lam.estimators.labels import Labels, MissingName, check_order, read_labels

_SPACE = r"[\s\x00\u200b]+"
_NO_NAME = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N")


def label_columns(sheet: Sheet, columns: Sequence[int]) -> Labels:
    """The paths that these columns hold, from coarse to fine."""
    frame = pd.DataFrame({sheet.header[each]: _names(sheet, each) for each in columns})
    # A file that leaves some labels empty has no other way to say that one is missing.
    if not (frame == "").any(axis=None):
        for depth, heading in enumerate(frame.columns):
            frame.loc[_means_missing(frame.iloc[:, : depth + 1], sheet.rows), heading] = ""
    try:
        labels = read_labels(frame)
    except MissingName as error:
        raise ValueError(
            f"row {sheet.rows[error.row]} is missing a coarse label, in column "
            f"{(frame.iloc[error.row] == '').idxmax()!r}. Labels run from coarse to fine, and "
            "only the finer ones may be empty"
        ) from error
    check_order(labels)
    return labels


def group_column(sheet: Sheet, column: int) -> np.ndarray:
    """Each row's group, from 0."""
    codes, names = pd.factorize(_names(sheet, column), sort=True)
    if names[0] == "":
        raise ValueError(f"row {sheet.rows[codes.argmin()]} is missing a group")
    refuse_lookalikes(names[:, None], codes, sheet.rows, "group")
    return codes


def _names(sheet: Sheet, column: int) -> np.ndarray:
    """A column as text. One empty cell makes pandas write 7 as 7.0, which is still 7."""
    codes, values = sheet.column(column)
    return values.str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True).to_numpy(object)[codes]


def _means_missing(frame: pd.DataFrame, rows: np.ndarray) -> pd.Series:
    """Where the last column has R's NA or its like, which is a name only among codes such as ZA."""
    names = frame.iloc[:, -1]
    is_marker = names.isin(_NO_NAME)
    if not is_marker.any():
        return is_marker
    nodes = frame.drop_duplicates()
    marked, others = nodes[is_marker[nodes.index]], nodes[~is_marker[nodes.index]]
    are_codes = len(others) and others.iloc[:, -1].str.fullmatch("[A-Z]{2}").all()
    if are_codes and marked.iloc[:, -1].tolist() == ["NA"]:
        return names == ""
    parents = {path[:-1] for path in others.itertuples(index=False)}
    for index, *parent, name in marked.itertuples():
        if tuple(parent) in parents:
            raise ValueError(
                f"row {rows[index]} has {name!r} in column {names.name!r}, which may be a name or "
                "a missing label; give those rows a name such as 'other', or remove them"
            )
    return is_marker


def bare(names: pd.Series) -> pd.Series:
    """Without case, spacing, a final full stop, or a choice of how to write a character."""
    plain = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
    return plain.str.translate(str.maketrans("‘’–—", "''--")).str.replace(_SPACE, "", regex=True)


def refuse_lookalikes(names: np.ndarray, codes: np.ndarray, rows: np.ndarray, what: str) -> None:
    """Siblings such as Tumor and TUMOR may be one name or two, and only the user knows which.

    `names` are the distinct paths (paths, depth), and `codes` each row's place among them.
    """
    paths = pd.DataFrame(names, rows[np.unique(codes, return_index=True)[1]], dtype=object)
    for depth in paths.columns:
        nodes = paths.loc[:, :depth].drop_duplicates()
        keys = nodes.copy()
        keys[depth] = bare(nodes[depth])
        if len(repeats := keys[keys.duplicated()]):
            one, other = nodes.index[(keys == repeats.iloc[0]).all(axis=1)][:2]
            raise ValueError(
                f"the {what}s {nodes.at[one, depth]!r} (row {one}) and {nodes.at[other, depth]!r} "
                f"(row {other}) differ only in case, spacing or how a character is written; "
                "spell them the same, or rename one"
            )
