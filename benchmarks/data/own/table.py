"""A user's own table: a taxonomy from its label columns, and features from the others."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import digest_files, reading
from benchmarks.data.own.features import read_features, refuse_free_text
from benchmarks.data.own.leaks import refuse_copies, refuse_leak, without_serials
from benchmarks.data.own.names import group_column, label_columns, refuse_lookalikes
from benchmarks.data.own.repeats import first_copies, with_noisy_copies
from benchmarks.data.own.sheet import FAULTS, Sheet, read_sheet
from benchmarks.data.own.sources import refuse_ungrouped
from benchmarks.data.own.splitting import some, with_splits
from benchmarks.data.reader import Reader
from lam.estimators.scaling import Scaling
from lam.taxonomy import Taxonomy


@dataclass(frozen=True)
class OwnTable(Reader):
    """A user's table. The fields are the options of `lam run --table`."""

    path: Path
    labels: tuple[str, ...]
    group: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    folds: int | None = None
    accuracy: float | None = None
    name = "table"

    def paths(self, data_dir: Path) -> list[Path]:
        return [self.path]

    def read(self, source: Source, files: list[Path]) -> Examples:
        with reading(self.path, *FAULTS):
            rows = _examples(self, digest_files(files))
            return with_splits(rows, source.fold, self.folds, self.accuracy)


@lru_cache(maxsize=1)
def _examples(table: OwnTable, _contents: str) -> Examples:
    """What all folds share. `_contents` is only part of the memo's key."""
    if not table.labels:
        raise ValueError("name at least one label column")
    sheet = read_sheet(table.path, table.labels)
    label_indices, group_index, feature_indices = _columns(table, sheet)
    labels = label_columns(sheet, label_indices)
    refuse_lookalikes(labels.names, labels.codes, sheet.rows, "label")
    if len(labels.paths) < 2:
        raise ValueError(f"every row has the label {labels.paths[0]}; two classes are needed")
    taxonomy = Taxonomy.from_paths(labels.paths)
    groups = group_column(sheet, group_index[0]) if group_index else None
    features = read_features(sheet, feature_indices)
    kept = features if table.features or not features else without_serials(features)
    encoded = {each: columns for each in kept if (columns := each.encoded()).size}
    if not encoded:
        raise ValueError("has no columns left to use as features")
    # In order of their names, so that the order of the file's columns changes no result.
    by_name = sorted(encoded, key=lambda each: each.name.casefold())
    inputs = np.hstack([encoded[each] for each in by_name], dtype=np.float64)
    copies = with_noisy_copies(first_copies(by_name), inputs, taxonomy.n_leaves)
    once = np.unique(copies)
    layers = [taxonomy.labels_at(i, labels.codes[once]).numpy() for i in range(taxonomy.depth)]
    units = once if groups is None else groups[once]
    checked = [] if table.features else [each.of(once) for each in encoded]
    if len(np.unique(units)) > 0.9 * len(once):  # Groups of one row are as good as none.
        others = sorted({*range(len(sheet.header))} - {*label_indices, *feature_indices})
        left_out = read_features(sheet, others, strict=False)
        left_out += [each for each in features if each not in encoded]
        seen = [each.of(once) for each in by_name]
        for each in left_out:
            refuse_ungrouped(each.of(once), seen, layers, is_used=False)
        for each in checked:
            refuse_ungrouped(each, seen, layers, is_used=True)
    names = pd.DataFrame(labels.names, columns=[sheet.header[each] for each in label_indices])
    refuse_copies(checked, names, layers)
    for each in () if table.features else features:
        refuse_leak(each.of(once), layers, units, serial=each not in kept)
    for each in encoded:
        refuse_free_text(each, sheet.rows)
    used = [each.name for each in encoded]
    remarks = [f"{len(inputs):,} rows. Features: {some(used)}.", *sheet.remarks]
    if unused := [name for each in feature_indices if (name := sheet.header[each]) not in used]:
        remarks.append(f"Left out, as empty or as ids: {some(unused)}.")
    return Examples(
        "table",
        taxonomy,
        labels.codes,
        splits=np.empty(0),
        inputs=inputs.__getitem__,
        groups=groups,
        note=" ".join(remarks),
        ids=sheet.rows,
        copies=copies,
        scaling=Scaling.fit,
        depends_on=[label_indices, feature_indices, used],
    )


def _columns(table: OwnTable, sheet: Sheet) -> tuple[list[int], list[int], list[int]]:
    """The places of the labels, the group if any, and the features."""
    named = table.labels, filter(None, [table.group]), table.features, table.ignore
    labels, group, features, ignored = (list(map(sheet.find, each)) for each in named)
    taken = labels + group + features
    if twice := [each for each in taken if taken.count(each) > 1]:
        name = sheet.header[twice[0]]
        raise ValueError(f"the column {name!r} is named twice in --labels, --group and --features")
    for each in labels + group:
        if (sheet.cells[:, each] == "").all():
            raise ValueError(f"column {sheet.header[each]!r} has no values")
    chosen = set(features or range(len(sheet.header))) - {*labels, *group, *ignored}
    return labels, group, sorted(chosen)
