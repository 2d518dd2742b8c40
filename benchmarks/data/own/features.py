"""Columns of text turned into features: numbers where they are numbers, and else categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.data.own.names import bare
from benchmarks.data.own.sheet import Sheet

# Each of a text column's commonest values becomes a feature, if it has enough rows to learn from.
MAX_CATEGORIES, MIN_ROWS = 100, 3
# A column of so few values loses nothing by being read as text, as with 1, 2, … 22, X, Y.
FEW_VALUES = 30
_EMPTY = r"|na|n/a|#n/a|<na>|nan|null|none|\\n|[-–—?.]"
_EXPONENT = r"(?:e[-+]?\d+)?"
_NUMBER = rf"[-+]?(?:\d+\.?\d*|\.\d+){_EXPONENT}"
_DRESSED_NUMBER = r"\W*\d[\d\s.,'’]*(?:e[-+]?\d+)?\D{0,5}"  # such as $1,200, <0.1 or 12 kg
# Such as tensor(3), np.float64(0.35) or 0.35 ± 0.1, but no date, time or file name.
_WRAPPED_NUMBER = r"^[\w.]*[(\[][-+]?\d+\.?[)\]]$|(?<![\w.,:])\d+[.,]\d++(?![.,]\w)"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # which may just as well be a fraction


@dataclass(frozen=True, eq=False)
class Feature:
    """`values` are numbers, or each row's place among the sorted `texts`. Empty cells are NaN."""

    name: str
    values: np.ndarray
    texts: tuple[str, ...] = ()

    @property
    def is_text(self) -> bool:
        return bool(self.texts)

    def of(self, rows: np.ndarray) -> "Feature":
        return Feature(self.name, self.values[rows], self.texts)

    def encoded(self) -> np.ndarray:
        """(n, width)."""
        if not self.is_text:
            return self.values[:, None]
        counts = pd.Series(self.values).value_counts().sort_index().nlargest(MAX_CATEGORIES)
        return self.values[:, None] == np.sort(counts.index[counts >= MIN_ROWS])


def read_features(sheet: Sheet, columns: Sequence[int], strict: bool = True) -> list[Feature]:
    """The features of these columns, less those that are empty throughout.

    Unless `strict`, numbers that are not written plainly are read as text.
    """
    comma = _has_decimal_commas(sheet.cells[:: len(sheet.rows) // 1000 + 1, columns])
    features = [_feature(sheet, column, comma, strict) for column in columns]
    return [each for each in features if not np.isnan(each.values).all()]


def refuse_free_text(feature: Feature, rows: np.ndarray) -> None:
    """Stop at a text column of which most would be lost, since its values seldom repeat."""
    counts = pd.Series(feature.values).value_counts()
    rare = counts[counts < MIN_ROWS]
    if feature.is_text and len(rare) > FEW_VALUES and 2 * rare.sum() > counts.sum():
        row = np.isin(feature.values, rare.index).argmax()
        cell = feature.texts[int(feature.values[row])]
        raise ValueError(
            f"row {rows[row]} has {cell[:50]!r} in column {feature.name!r}, whose texts "
            "repeat too seldom to learn from. Write numbers plainly, or leave it out with --ignore"
        )


def _has_decimal_commas(cells: np.ndarray) -> bool:
    texts = pd.Series(cells.ravel().astype(object), dtype=object).str.lower()
    texts = texts[~texts.str.fullmatch(_THOUSANDS)]
    commas, points = (texts.str.fullmatch(rf"[-+]?\d*[{mark}]\d+{_EXPONENT}") for mark in ",.")
    return commas.sum() > points.sum()


def _plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """A column in one call, as most allow. NumPy also takes inf and 1_000, which are not plain."""
    empty = cells == ""
    try:
        numbers = np.where(empty, "nan", cells).astype(np.float64)
    except ValueError:
        return None
    is_plain = (np.isfinite(numbers) | empty).all() and (np.strings.find(cells, "_") < 0).all()
    return numbers if is_plain else None


def _feature(sheet: Sheet, column: int, decimal_comma: bool, strict: bool) -> Feature:
    name = sheet.header[column]
    if not decimal_comma and (values := _plain_numbers(sheet.cells[:, column])) is not None:
        return Feature(name, values)
    codes, texts = sheet.column(column)
    marks = {"−": "-", ",": ".", ".": ","} if decimal_comma else {"−": "-"}
    plain = texts.str.casefold().str.translate(str.maketrans(marks))
    numbers = plain.where(plain.str.fullmatch(_NUMBER)).to_numpy(np.float64)
    others = texts[~np.isfinite(numbers)].str.casefold()
    others = others[~others.str.fullmatch(_EMPTY)]
    if others.empty:
        return Feature(name, numbers[codes])
    is_dressed = others.str.fullmatch(_DRESSED_NUMBER) | others.str.contains(_WRAPPED_NUMBER)
    n_numeric = np.isfinite(numbers).sum() + is_dressed.sum()
    is_few = len(texts) <= min(FEW_VALUES, len(codes) / MIN_ROWS)
    if not strict or is_few or 2 * n_numeric <= len(texts):
        places = pd.factorize(bare(texts).mask(texts == ""), sort=True)[0]
        distinct = texts[places >= 0].groupby(places[places >= 0]).first()
        return Feature(name, np.where(places < 0, np.nan, places)[codes], tuple(distinct))
    row = np.isin(codes, others.index).argmax()
    raise ValueError(
        f"row {sheet.rows[row]} has {texts[codes[row]][:50]!r} in column {name!r}, which holds "
        f"numbers. Write them plainly, such as {'1234,5' if decimal_comma else '1234.5'}, or "
        "leave the column out with --ignore"
    )
