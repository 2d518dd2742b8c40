"""From arrays or photos with their labels to `Examples`: what a user's reader calls."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.data.dataset import SPLITS, Examples, Source
from benchmarks.data.own.features import Feature
from benchmarks.data.own.repeats import first_copies, with_noisy_copies
from benchmarks.data.own.splitting import with_repeats_apart, with_splits
from benchmarks.data.photos import Photo, Photos
from lam.estimators.labels import check_order, read_labels
from lam.estimators.scaling import Scaling
from lam.taxonomy import Taxonomy

# Two photos are copies if their thumbnails differ by at most this many levels of 255, and by at
# most this share of their contrast, each as a root mean square.
THUMBNAIL, MAX_LEVELS, MAX_SHARE = 16, 2.0, 0.05


def examples(
    source: Source,
    inputs: Any,
    labels: Any,
    *,
    groups: Any = None,
    splits: Any = None,
    ids: Any = None,
    folds: int | None = None,
) -> Examples:
    """A data set from one entry per row in each argument.

    Args:
        inputs: Numbers (n, features), uint8 images (n, 3, side, side), or paths of photos.
        labels: Names, paths of names, or a table whose columns run from coarse to fine.
        groups: Rows that share a value are not independent.
        splits: "train", "validation" or "test". If not given, they are made as for a table.
        ids: What predictions.csv calls each row.
        folds: As `--folds`, where the splits are not given.
    """
    for name, each in {"labels": labels, "groups": groups, "splits": splits, "ids": ids}.items():
        if each is not None and len(each) != len(inputs):
            raise ValueError(f"there are {len(inputs):,} inputs, but {len(each):,} {name}")
    found = read_labels(labels)
    check_order(found)
    if len(found.paths) < 2:
        raise ValueError(f"every row has the label {found.paths[0]}; two classes are needed")
    rows = Examples(
        taxonomy=Taxonomy.from_paths(found.paths),
        labels=found.codes,
        splits=np.empty(0),
        groups=None if groups is None else _codes(groups),
        ids=None if ids is None else np.asarray(ids),
        **_inputs(np.asarray(inputs), source, len(found.paths)),
    )
    if splits is None:
        return with_splits(rows, source.fold, folds)
    if unknown := set(splits) - set(SPLITS):
        raise ValueError(f"a split is one of {', '.join(SPLITS)}, not {unknown.pop()!r}")
    return with_repeats_apart(replace(rows, splits=pd.Index(SPLITS).get_indexer(splits)))


def _codes(groups: Any) -> np.ndarray:
    codes = pd.factorize(np.asarray(groups))[0]
    if codes.min() < 0:
        raise ValueError(f"row {codes.argmin()} is missing a group")
    return codes


def _inputs(inputs: np.ndarray, source: Source, n_classes: int) -> dict[str, Any]:
    if inputs.ndim == 1 and isinstance(inputs[0], str | Path):
        photos = Photos([Photo(Path(each)) for each in inputs], source)
        thumbnails = Photos(photos.photos, replace(source, pixels=THUMBNAIL))
        copies = _similar(thumbnails(np.arange(len(inputs))))
        return {"kind": "photo", "inputs": photos, "copies": copies}
    if inputs.ndim == 2:
        table = inputs.astype(np.float64)
        copies = first_copies([Feature("", column) for column in table.T])
        copies = with_noisy_copies(copies, table, n_classes)
        read = table.__getitem__
        return {"kind": "table", "inputs": read, "copies": copies, "scaling": Scaling.fit}
    if inputs.ndim == 4 and inputs.shape[1] == 3 and inputs.dtype == np.uint8:
        copies = pd.factorize(np.array([hash(each.tobytes()) for each in inputs]))[0]
        return {"kind": "image", "inputs": inputs.__getitem__, "copies": copies}
    raise ValueError(
        "inputs must be numbers (n, features), uint8 (n, 3, side, side) or paths of photos, "
        f"not {inputs.dtype} {inputs.shape}"
    )


def _similar(thumbnails: np.ndarray) -> np.ndarray:
    """A number that each photo shares with its copies, even if resized or saved again."""
    # Slow to import, and only photos need them.
    from scipy.sparse.csgraph import connected_components
    from sklearn.neighbors import radius_neighbors_graph

    pixels = thumbnails.reshape(len(thumbnails), 3, -1).astype(np.float32)
    limits = np.minimum(MAX_LEVELS, MAX_SHARE * np.sqrt(pixels.var(axis=2).mean(axis=1)))
    points = pixels.reshape(len(pixels), -1)
    near = radius_neighbors_graph(points, MAX_LEVELS * points.shape[1] ** 0.5).tocoo()
    distances = [np.mean((points[a] - points[b]) ** 2) for a, b in zip(*near.coords, strict=True)]
    near.data = np.sqrt(distances) <= limits[near.row]
    near.eliminate_zeros()
    return connected_components(near, directed=False)[1]
