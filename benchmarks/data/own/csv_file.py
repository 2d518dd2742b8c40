"""Reads a user's CSV file strictly: every cell is used, or its fault is named."""

import csv
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, islice
from pathlib import Path

import numpy as np

from benchmarks.data.files import reading

CELLS_PER_CHUNK = 50_000
_strip = np.frompyfunc(str.strip, 1, 1)
_compose = np.frompyfunc(partial(unicodedata.normalize, "NFC"), 1, 1)
_intern = np.frompyfunc(sys.intern, 1, 1)


@dataclass(frozen=True)
class Columns:
    rows: np.ndarray  # (n,) row numbers as a spreadsheet shows them
    text: np.ndarray  # (n, text columns), in the order asked for
    numbers: np.ndarray  # (n, all other columns)
    number_names: list[str]
    n_empty_rows: int
    n_empty_columns: int


def read_columns(path: Path, text_columns: Sequence[str]) -> Columns:
    """The named columns as text and all others as finite numbers.

    The standard library reads the file, because pandas pads short rows, renames repeated
    headers and guesses types, all in silence.
    """
    with reading(path, csv.Error), path.open(encoding="utf-8-sig", newline="") as file:
        try:
            return _columns(csv.reader(file, skipinitialspace=True, strict=True), text_columns)
        except UnicodeDecodeError as error:
            raise ValueError("is not UTF-8 text; save it as 'CSV UTF-8'") from error


def _columns(records: Iterator[list[str]], text_columns: Sequence[str]) -> Columns:
    filled = ((row, record) for row, record in enumerate(records, 1) if "".join(record).strip())
    last_row, header = next(filled, (0, []))
    if not header:
        raise ValueError("is empty")
    header = [_compose(name.strip()) for name in header]
    text = [_find(name, header) for name in text_columns]
    if len(set(text)) < len(text):
        raise ValueError("a column is named twice among the labels and the group")
    unnamed = [column for column, name in enumerate(header) if not name]
    numeric = [column for column, name in enumerate(header) if name and column not in text]
    if not numeric:
        raise ValueError("has no columns left to use as features")
    number_names = [header[column] for column in numeric]
    parts = []
    while chunk := list(islice(records, CELLS_PER_CHUNK // len(header) + 1)):
        rows, cells = _cells(chunk, last_row + 1, len(header))
        last_row += len(chunk)
        if len(stray := np.argwhere(_strip(cells[:, unnamed]) != "")):
            column = unnamed[stray[0, 1]] + 1
            raise ValueError(f"column {column} has values but no name; name it or remove it")
        numbers = _numbers(cells[:, numeric], rows, number_names)
        parts.append((rows, _intern(_compose(_strip(cells[:, text]))), numbers))
    if not any(len(rows) for rows, _, _ in parts):
        raise ValueError("has a header but no rows")
    rows, names, numbers = map(np.concatenate, zip(*parts, strict=True))
    if len(empty := np.flatnonzero((names == "").all(axis=0))):
        raise ValueError(f"column {header[text[empty[0]]]!r} has no values")
    return Columns(rows, names, numbers, number_names, last_row - len(rows) - 1, len(unnamed))


def _find(name: str, header: list[str]) -> int:
    """The column called `name`, in any case unless one has exactly that name."""
    name = _compose(name.strip())
    found = [column for column, each in enumerate(header) if each == name] or [
        column for column, each in enumerate(header) if each.casefold() == name.casefold()
    ]
    if len(found) > 1:
        raise ValueError(f"has {len(found)} columns called {name!r}")
    if not found:
        rule = "comes first, with no title above it"
        if len(header) == 1:
            rule = f"has commas as its separator and {rule}"
        raise ValueError(
            f"has no column {name!r} in its first row, {','.join(header)[:200]!r}; "
            f"check the name, and that the header {rule}"
        )
    return found[0]


def _cells(chunk: list[list[str]], first_row: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers and (n, width) cells of the records that are not empty."""
    filled = list(map(bool, map(str.strip, map("".join, chunk))))
    rows = first_row + np.flatnonzero(filled)
    records = list(compress(chunk, filled))
    widths = np.fromiter(map(len, records), int)
    if len(uneven := np.flatnonzero(widths != width)):
        row, found = rows[uneven[0]], widths[uneven[0]]
        raise ValueError(f"row {row} has {found} values, but the header has {width}")
    return rows, np.array(records, dtype=object).reshape(-1, width)


def _numbers(cells: np.ndarray, rows: np.ndarray, names: list[str]) -> np.ndarray:
    try:
        numbers = cells.astype(np.float64)
    except ValueError:
        # Only on the way to an error is it worth trying the cells one at a time.
        numbers = np.vectorize(_number_or_nan)(cells)
    if len(faults := np.argwhere(~np.isfinite(numbers))):
        row, column = faults[0]
        value = cells[row, column].strip()
        raise ValueError(
            f"row {rows[row]} has {repr(value[:50]) if value else 'no value'} in column "
            f"{names[column]!r}. Every column but the labels and the group is a feature, and must "
            "hold plain numbers such as 1234.5: correct the value or remove the column"
        )
    return numbers


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
