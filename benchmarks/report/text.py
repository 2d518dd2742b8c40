"""Numbers as text, and tables of that text."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Estimate(str):
    """A mean with its interval, as in "0.12 [0.1, 0.15]". An exact value has no brackets.

    Attributes:
        numbers: The mean and the interval's ends, unrounded.
        mean, interval: The two halves of the text.
        is_best: Whether it ranks first in its column, alone or tied.
    """

    numbers: tuple[float | None, ...]
    mean: str
    interval: str
    is_best: bool

    def __new__(
        cls, *numbers: float | None, spec: str = ".3g", is_best: bool = False
    ) -> "Estimate":
        mean, low, high = (number(each, spec) for each in numbers)
        interval = "" if mean == "n/a" or numbers[1] == numbers[2] else f"[{low}, {high}]"
        self = super().__new__(cls, f"{mean} {interval}".strip())
        self.numbers, self.mean, self.interval, self.is_best = numbers, mean, interval, is_best
        return self


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    title: str = ""

    def write_csv(self, path: Path) -> None:
        """A column of estimates becomes three of numbers: the mean, and its interval's ends."""
        columns: list[list[object]] = []
        for at, name in enumerate(self.header):
            cells = [row[at] for row in self.rows]
            if not any(isinstance(cell, Estimate) for cell in cells):
                columns.append([name, *cells])
                continue
            numbers = (getattr(cell, "numbers", (None, None, None)) for cell in cells)
            names = name, f"{name}, low", f"{name}, high"
            columns += map(list, zip(names, *(map(_field, each) for each in numbers), strict=True))
        # The byte-order mark tells a spreadsheet how to read "α".
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(zip(*columns, strict=True))


def number(value: float | None, spec: str = ".4g") -> str:
    if value is None or math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 1000 else format(value, spec)


def listing(words: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def span(values: Iterable[float], spec: str = ".4g") -> str:
    """As in "5 to 40", or "5" if all are equal."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(number(end, spec) for end in (ordered[0], ordered[-1])))


def _field(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.7g}"
