"""A user's table as cells of text under a header, in whatever format it was saved."""

import csv
import glob
import gzip
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

TEXT = np.dtypes.StringDType()
FAULTS = (csv.Error, BadZipFile, EOFError, zlib.error)  # of the formats' readers
TOP_ROWS = 100  # that may hold the header
ROWS_PER_CHUNK = 10_000
# What pandas and R call the row names, once a table has been read back and saved again.
_ROW_NAMES = ("Unnamed: 0", "__index_level_0__", "...1")


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: np.ndarray  # (n,) row numbers as a spreadsheet shows them
    cells: np.ndarray  # (n, columns), stripped
    remarks: list[str]  # on what was skipped

    def find(self, name: str) -> int:
        """The column called `name`, in any case unless one has exactly that name."""
        found = [i for i, each in enumerate(self.header) if each == composed(name).strip()]
        found = found or [i for i, each in enumerate(self.header) if _plain(each) == _plain(name)]
        if len(found) > 1:
            raise ValueError(f"has {len(found)} columns called {name!r}")
        if not found:
            raise ValueError(_no_column(name, self.header))
        return found[0]

    def column(self, index: int) -> tuple[np.ndarray, pd.Series]:
        """Each row's place among the column's distinct values, and those values in order."""
        codes, values = pd.factorize(self.cells[:, index].astype(object))
        merged, values = pd.factorize(np.array(list(map(composed, values)), object), sort=True)
        return merged[codes], pd.Series(values, dtype=object)


def composed(text: str) -> str:
    """With accents as one character, however the system wrote them."""
    return unicodedata.normalize("NFC", text)


def read_sheet(path: Path, names: Sequence[str] = (), ragged: bool = False) -> Sheet:
    """The table under the first row that has these column names, or else the most cells.

    With `ragged`, a row may end early.
    """
    numbered = enumerate(records(path, names), 1)
    filled = ((row, record) for row, record in numbered if "".join(record).strip())
    if not (top := list(islice(filled, TOP_ROWS))):
        raise ValueError("is empty")
    start = max(range(len(top)), key=lambda index: _likeness(top[index][1], names))
    header_row, header = top[start]
    body = [record for _, record in top[start + 1 :]]
    if not body:
        raise ValueError("has a header but no rows")
    if missing := [name for name in names if not _likeness(header, [name])]:
        raise ValueError(_no_column(missing[0], header))
    if all(len(record) == len(header) + 1 for record in body):
        # R names no column for its row names; other programs end each row with a separator.
        header = ["", *header] if any(record[-1] for record in body) else [*header, ""]
    rows, cells = _cells(chain(top[start + 1 :], filled), header, ragged)
    header = [composed(name).strip() for name in header]
    remarks = []
    if n_skipped := rows[-1] - header_row - len(rows):
        remarks.append(f"Empty rows and repeated headers skipped: {n_skipped:,}.")
    used = np.flatnonzero((cells != "").any(axis=0)).tolist()
    kept = [column for column, name in enumerate(header) if name and name not in _ROW_NAMES]
    if unnamed := [column for column in used if column not in kept]:
        if stray := [column for column in unnamed if column != used[0] and not header[column]]:
            raise ValueError(f"column {stray[0] + 1} has values but no name; name it or remove it")
        remarks.append("The column of row names is left out.")
    return Sheet([header[column] for column in kept], rows, cells[:, kept], remarks)


def records(path: Path, names: Sequence[str] = ()) -> Iterator[list[str]]:
    """Every row of the file, empty ones too. What separates `names` separates all values."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        yield from _as_text(pd.read_excel(path, header=None, dtype=object, na_filter=False))
    elif suffix in (".parquet", ".pq"):
        frame = _read_parquet(path)
        yield list(frame.columns)
        yield from _as_text(frame)
    else:
        # Not pandas or DuckDB, which pad short rows or lose count of the lines in silence.
        opener: Any = gzip.open if suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, TOP_ROWS))

            def fit(separator: str) -> int:
                rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
                return max((_likeness(record, names) for record in rows), default=0)

            separator = max(",\t;|", key=fit)
            lines = chain(top, file)
            yield from csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _read_parquet(path: Path) -> pd.DataFrame:
    import duckdb  # slow to import, and only Parquet needs it

    try:
        table = duckdb.connect().read_parquet(glob.escape(str(path)))
        return table.select("COLUMNS(*)::VARCHAR").df()
    except duckdb.Error as error:
        raise ValueError(str(error)) from error


def _as_text(frame: pd.DataFrame) -> Iterator[list[str]]:
    return (list(map(str, row)) for row in frame.fillna("").itertuples(index=False))


def _likeness(record: list[str], names: Sequence[str]) -> int:
    """How much a row looks like the header."""
    if names:
        return len(set(map(_plain, names)) & set(map(_plain, record)))
    return len(record) - record[1:].count("")


def _cells(
    body: Iterable[tuple[int, list[str]]], header: list[str], ragged: bool
) -> tuple[np.ndarray, np.ndarray]:
    width, rows, chunks = len(header), [], []
    body = (each for each in body if each[1] != header)
    while chunk := list(islice(body, ROWS_PER_CHUNK)):
        for row, record in chunk:
            if len(record) > width or (len(record) < width and not ragged):
                raise ValueError(f"row {row} has {len(record)} values, but the header has {width}")
            record += [""] * (width - len(record))
            rows.append(row)
        chunks.append(np.strings.strip(np.array([record for _, record in chunk], TEXT)))
    if not rows:
        raise ValueError("has a header but no rows")
    return np.array(rows), np.concatenate(chunks)


def _plain(name: str) -> str:
    return composed(name).strip().casefold()


def _no_column(name: str, header: list[str]) -> str:
    return f"has no column {name!r} in its header, {','.join(header)[:200]!r}"
