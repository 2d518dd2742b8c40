"""Finds the columns that give the label away, and so would flatter every method.

A column is judged by sorting the rows by it, and asking how often neighbours share a label. A good
measurement does that too, so a column is refused only if it also has the form of an id or a label.
"""

import re
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.data.own.features import Feature
from benchmarks.data.own.repeats import first_copies

MIN_ROWS = 20  # to tell an id from a measurement
MAX_TRAIT_VALUES = 4  # With more, a column that keeps to the tree's branches is a label.
RANKS = {"kingdom", "phylum", "class", "order", "family", "subfamily", "tribe", "genus"}
_CODE = r"(?:id|code|no|num|number|index|idx|label|name)?"  # what may follow a label's header
SPREADSHEET_DAYS = 32_874, 51_136  # the years 1990 to 2039
_TRUST = "If it is a fair measurement, name it in --features"


def is_id(name: str) -> bool:
    return bool(re.search(r"(?<![A-Za-z])(?i:id)$|[a-z]I[Dd]$", name))


def without_serials(features: list[Feature]) -> list[Feature]:
    """The features, less those that only tell rows apart."""
    once = np.unique(first_copies(features))
    return [each for each in features if not _is_serial(each.of(once))]


def _is_serial(feature: Feature) -> bool:
    """Texts that seldom repeat, or whole numbers in a run."""
    values = feature.values
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < max(MIN_ROWS, 0.95 * len(values)):
        return False
    is_run = np.median(np.diff(distinct)) <= 2 or is_id(feature.name)
    return bool(_is_whole(distinct) and is_run)


def refuse_copies(
    features: Sequence[Feature], names: pd.DataFrame, layers: Sequence[np.ndarray]
) -> None:
    """Stop at columns that are plainly the labels again. A trait of some classes is not.

    `names` has each leaf's path under the label columns' headers.
    """
    leaves, rows, places = np.unique(layers[0], return_index=True, return_inverse=True)
    if len(places) < max(MIN_ROWS, 3 * len(leaves)):
        return
    names = names.iloc[leaves].map(_letters).rename(columns=_letters)
    copies, singled_out = [], {}
    for each in features:
        codes = pd.factorize(each.values, use_na_sentinel=False)[0]
        values = codes[rows]  # by leaf
        if not codes.any() or (codes != values[places]).any():
            continue
        counts = np.bincount(values)
        if _is_named(each, values, names) or _is_layer(each, values, [at[rows] for at in layers]):
            copies.append(each.name)
        elif len(counts) == 2 and counts.min() == 1:
            singled_out[each.name] = (values == counts.argmin()).argmax()
    if len(set(singled_out.values())) >= max(2, len(leaves) - 1):
        copies += singled_out
    if copies:
        more = f", as do {len(copies) - 1:,} more" if copies[1:] else ""
        raise ValueError(
            f"the column {copies[0]!r} gives the label away{more}: it is a label itself. Add it "
            f"to --labels, or use --ignore {shlex.quote(','.join(copies))}. {_TRUST}"
        )


def _is_named(feature: Feature, values: np.ndarray, names: pd.DataFrame) -> bool:
    """Whether it is called after a label column or a class (is_owl), or holds the labels' texts."""
    words = re.split(r"[\W_]+", feature.name.casefold())
    endings = {"".join(words[start:]) for start in range(len(words))} - {""}
    for header, column in names.items():
        if re.fullmatch(f"{header}{_CODE}", "".join(words)):
            return True
        if feature.is_text and {*map(_letters, feature.texts)} <= {*column}:
            return True
        if any(_count_pairs(values, column == each) == 2 for each in endings & {*column}):
            return True
    return feature.is_text and "".join(words) in RANKS


def _is_layer(feature: Feature, values: np.ndarray, layers: Sequence[np.ndarray]) -> bool:
    """Whether it has a value for each leaf, or for each of many branches of the tree."""
    count = values.max() + 1
    sizes = [(_count_pairs(values, each), len(set(each))) for each in layers]
    nests = feature.is_text and all(pairs == max(count, size) for pairs, size in sizes)
    return count == len(values) or (count > MAX_TRAIT_VALUES and (nests or (count, count) in sizes))


def _count_pairs(first: np.ndarray, second: np.ndarray | pd.Series) -> int:
    return len({*zip(first, second, strict=True)})


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def refuse_leak(
    feature: Feature, layers: Sequence[np.ndarray], units: np.ndarray, serial: bool
) -> None:
    """Stop if the column gives away the labels of any of `layers`, which run from the leaves up.

    Rows of one unit stay in one split, so they tell each other nothing.
    """
    pairs = neighbours(feature.values)
    pairs = pairs[:, units[pairs[0]] != units[pairs[1]]]
    name = shlex.quote(feature.name)
    for layer, labels in enumerate(layers):
        if _orders_labels(feature, labels, pairs, serial):
            cause = (
                f"it runs in the order of the labels. Leave it out with --ignore {name}, and if "
                "several rows come from one patient, recording or the like, name that in a column "
                "for --group"
            )
        elif _is_filled_for_one(feature, labels):
            cause = f"it is filled in for one label only. Leave it out with --ignore {name}"
        elif _marks_groups(feature, labels, pairs, layer == 0):
            cause = (
                "rows that share a value share a label. If they come from one patient, recording "
                f"or the like, an honest test needs --group {name}. If not, add it to --labels "
                f"or use --ignore {name}"
            )
        else:
            continue
        raise ValueError(f"the column {feature.name!r} gives the label away: {cause}. {_TRUST}")


def neighbours(values: np.ndarray) -> np.ndarray:
    """(2, pairs): the rows that lie side by side once sorted, with equal values shuffled."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    order = order[np.argsort(values[order], kind="stable")]
    return np.stack([order[:-1], order[1:]])


def _orders_labels(feature: Feature, labels: np.ndarray, pairs: np.ndarray, serial: bool) -> bool:
    """A row number in a file that is at all sorted, or numbers given to each class in turn."""
    if serial:
        return agreement(labels, pairs) > 0.1
    filled = ~np.isnan(feature.values)
    values, n_distinct = feature.values[filled], len(np.unique(feature.values[filled]))
    if feature.is_text or 2 * n_distinct < len(values) or agreement(labels, pairs) <= 0.5:
        return False
    is_unix_time = 1e9 < values.min() < values.max() < 2 * values.min()
    # A file may be sorted by a measurement, but that does not rise at a steady pace.
    if is_unix_time or abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > 0.999:
        return True
    is_day = SPREADSHEET_DAYS[0] < values.min() < values.max() < SPREADSHEET_DAYS[1]
    is_id_like = is_day or (_is_whole(values) and n_distinct > 0.95 * len(values))
    in_blocks = is_id_like and agreement(labels, pairs) > 0.8 and _is_flat(values, labels[filled])
    return in_blocks or _is_one_count(values, labels[filled])


def _is_flat(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether each class fills its range evenly, where a measurement thins out towards an end."""
    classes = pd.Series(values).groupby(labels)
    low, high, size = (classes.transform(each) for each in ("min", "max", "size"))
    places = ((values - low) / (high - low))[(size >= MIN_ROWS) & (low < values) & (values < high)]
    shares = np.histogram(places, [0, 0.25, 0.75, 1])[0] / max(1, len(places))
    return len(places) >= 4 * MIN_ROWS and bool((shares > [0.19, 0.38, 0.19]).all())


def _is_one_count(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether one class takes over where another stops, with neither an overlap nor a gap."""
    order = values.argsort(kind="stable")
    steps, changes = np.diff(values[order]), np.flatnonzero(np.diff(labels[order]))
    runs = np.diff(changes, prepend=-1, append=len(steps))
    widest = steps.mean() * min(2, 1 + 2 / np.sqrt(len(changes)))
    is_abrupt = np.quantile(runs, 0.05) >= 4 and np.median(steps[changes]) <= widest
    return len(values) >= 6 * MIN_ROWS and is_abrupt and _is_flat(values, np.zeros_like(labels))


def _is_filled_for_one(feature: Feature, labels: np.ndarray) -> bool:
    """Of two labels."""
    table = pd.DataFrame({"empty": np.isnan(feature.values), "label": labels}).drop_duplicates()
    return len(labels) >= MIN_ROWS and len(table) == 2 and bool((table.nunique() == 2).all())


def _marks_groups(feature: Feature, labels: np.ndarray, pairs: np.ndarray, leaves: bool) -> bool:
    """Repeated values that carry the label, in a column that does not behave as a measurement."""
    values = feature.values
    is_tie = values[pairs[0]] == values[pairs[1]]
    if is_tie.sum() < 0.3 * len(is_tie):
        return False
    within, between = agreement(labels, pairs[:, is_tie]), agreement(labels, pairs[:, ~is_tie])
    if is_id(feature.name) and (~is_tie).sum() >= 3:
        return within > 0.05
    is_many = (~is_tie).sum() >= MIN_ROWS
    if feature.is_text:
        return within > 0.95 and (leaves or is_many)
    # A measurement's near values mean alike, and its equal values lie scattered through the file.
    is_rough = is_many and within > 0.9 and between < 0.3
    steps = np.diff(values)
    in_blocks = is_many and (steps != 0).sum() <= 1.1 * (~is_tie).sum()
    in_blocks &= _is_whole(values) or steps.min() < 0 < steps.max()
    is_code = leaves and _is_whole(values) and not _has_tails(values)
    return is_rough or (within > 0.95 and (in_blocks or is_code))


def agreement(labels: np.ndarray, pairs: np.ndarray) -> float:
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
