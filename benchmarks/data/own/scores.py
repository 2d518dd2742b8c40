"""A model's saved outputs: a data set that enters after the models, and so has no training rows."""

import json
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np
import torch
from safetensors import SafetensorError, safe_open

from benchmarks.data.dataset import TEST, VALIDATION, Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.own import order
from benchmarks.data.own.sheet import composed
from benchmarks.data.own.trees import read_edges, read_tree
from benchmarks.data.reader import Reader
from lam.taxonomy import Taxonomy

SPLITS = ("val", "test")
KEYS = [f"{split}_{part}" for split in SPLITS for part in ("logits", "probs", "labels", "groups")]
KEYS += ["classes"]
CELLS_PER_BLOCK = 1 << 22
SUM_TOLERANCE = 0.02  # for probabilities that were rounded, or kept in half precision
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class OwnScores(Reader):
    """A file of scores, and its tree as a table of paths or, with `edges`, a list of edges."""

    path: Path
    tree: Path
    edges: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.path.stem)

    def paths(self, data_dir: Path) -> list[Path]:
        return [self.path, self.tree]

    def read(self, source: Source, files: list[Path]) -> Examples:
        taxonomy = (read_edges if self.edges else read_tree)(self.tree)
        with reading(self.path, BadZipFile, EOFError, SafetensorError, zlib.error):
            arrays, unused = _arrays(self.path)
            leaves = _leaves_of_columns(arrays, taxonomy)
            logits = [_logits(arrays, split, leaves) for split in SPLITS]
            sizes = list(map(len, logits))
            labels = [
                _labels(_per_row(arrays, f"{split}_labels", size), split, leaves, taxonomy)
                for split, size in zip(SPLITS, sizes, strict=True)
            ]
            note = _check_order(logits, labels, taxonomy, leaves if "classes" in arrays else None)
            if np.array_equal(logits[0], logits[1]):
                raise ValueError("has the same scores for validation and test; hold test rows out")
            groups = _groups(arrays, sizes)

        def inputs(rows: np.ndarray) -> np.ndarray:
            split = int(rows[0] >= sizes[0])
            whole = logits[split]
            return whole if len(rows) == len(whole) else whole[rows - split * sizes[0]]

        return Examples(
            "scores",
            taxonomy,
            np.concatenate(labels),
            np.repeat([VALIDATION, TEST], sizes),
            inputs,
            groups,
            note=f"{note} Not used: {', '.join(unused)}." if unused else note,
            ids=np.concatenate([np.arange(size) for size in sizes]),
        )


def _arrays(path: Path) -> tuple[Arrays, list[str]]:
    """The arrays that have a known name, and the other names. Nothing is ever unpickled."""
    arrays = {}
    if path.suffix.lower() == ".safetensors":
        with safe_open(path, "pt") as tensors:
            names = tensors.keys()
            for key in set(names) & set(KEYS):
                tensor = tensors.get_tensor(key)
                is_narrow = tensor.is_floating_point() and tensor.dtype != torch.float64
                arrays[key] = (tensor.float() if is_narrow else tensor).numpy()
            if classes := (tensors.metadata() or {}).get("classes"):
                arrays["classes"] = np.array(json.loads(classes))
    elif path.suffix.lower() == ".npz" and is_zipfile(path):
        with np.load(path, allow_pickle=False) as archive:
            names = archive.files
            for key in sorted(set(names) & set(KEYS)):
                try:
                    arrays[key] = archive[key]
                except ValueError as error:
                    raise ValueError(
                        f"{key} cannot be read ({error}). No pickle is ever loaded: save numbers, "
                        "or text with .astype(str)"
                    ) from error
    else:
        raise ValueError("is no whole .npz or .safetensors file, and no pickle is ever loaded")
    for split in SPLITS:
        for needed in [f"{split}_logits", f"{split}_probs"], [f"{split}_labels"]:
            if arrays.keys().isdisjoint(needed):
                raise ValueError(f"has no {' or '.join(needed)}, only {', '.join(names)[:200]}")
    return arrays, sorted(set(names) - set(KEYS))


def _leaves_of_columns(arrays: Arrays, taxonomy: Taxonomy) -> np.ndarray:
    """The leaf that each column is."""
    count = taxonomy.n_leaves
    classes = arrays.get("classes", np.arange(count))
    if classes.shape != (count,):
        raise ValueError(f"classes has the shape {classes.shape}, but the tree {count:,} leaves")
    names = {path[-1] for path in taxonomy.paths[:count]}
    are_names = "classes" in arrays and names == set(classes.astype(str))
    if are_names or classes.dtype.kind not in "iuf":
        leaves = _named_leaves(classes, "classes", taxonomy)
    else:
        leaves = _numbers_below(classes, "classes", count)
    if (repeats := np.bincount(leaves)).max() > 1:
        raise ValueError(f"classes has {'/'.join(taxonomy.paths[repeats.argmax()])!r} twice")
    return leaves


def _named_leaves(names: np.ndarray, key: str, taxonomy: Taxonomy) -> np.ndarray:
    """A leaf goes by its own name, or by its path with slashes."""
    known = defaultdict(set)
    for leaf, path in enumerate(taxonomy.paths[: taxonomy.n_leaves]):
        known[path[-1]].add(leaf)
        known["/".join(path)].add(leaf)
    distinct, codes = np.unique(names, return_inverse=True)
    leaves: list[int] = []
    for name in distinct.tolist():
        text = composed(name.decode() if isinstance(name, bytes) else str(name)).strip()
        if not known[text]:
            raise ValueError(f"{key} has {text!r}, which is no leaf of the tree")
        if len(known[text]) > 1:
            raise ValueError(f"{key} has {text!r}, a name of several leaves; write its/whole/path")
        leaves += known[text]
    return np.array(leaves)[codes]


def _numbers_below(numbers: np.ndarray, key: str, count: int) -> np.ndarray:
    if len(wrong := np.flatnonzero(~np.isin(numbers, range(count)))):
        raise ValueError(
            f"{key}[{wrong[0]}] is {numbers[wrong[0]]}, out of the range 0 to {count - 1}"
        )
    return numbers.astype(np.int64)


def _logits(arrays: Arrays, split: str, leaves: np.ndarray) -> np.ndarray:
    """float32 (n, leaves) in the tree's order, made in place where the file's type allows."""
    key = f"{split}_logits" if f"{split}_logits" in arrays else f"{split}_probs"
    scores = arrays.pop(key)
    if scores.ndim != 2 or not len(scores) or scores.dtype.kind not in "iuf":
        raise ValueError(f"{key} must be numbers (rows, leaves), not {scores.dtype} {scores.shape}")
    if scores.shape[1] != len(leaves):
        raise ValueError(
            f"{key} has {scores.shape[1]:,} columns, but the tree has {len(leaves):,} leaves"
        )
    in_place = scores.dtype == np.float32 and scores.flags.c_contiguous
    logits = scores if in_place else np.empty(scores.shape, np.float32)
    columns, step = leaves.argsort(), CELLS_PER_BLOCK // len(leaves)
    sums_to_one = np.empty(len(scores), bool)
    with np.errstate(all="ignore"):
        for start in range(0, len(scores), step):
            rows = slice(start, start + step)
            block = scores[rows, columns].astype(np.float64)
            sums_to_one[rows] = (abs(block.sum(1) - 1) <= SUM_TOLERANCE) & (block.min(1) >= 0)
            logits[rows] = np.log(block) if key.endswith("probs") else block
    top = logits.max(axis=1)
    faults = {
        "holds NaN" if key.endswith("logits") else "holds NaN or is negative": np.isnan(top),
        "does not sum to 1": ~sums_to_one & key.endswith("probs"),
        "holds infinity": top == np.inf,
        "has no finite score": top == -np.inf,
    }
    for fault, rows_at_fault in faults.items():
        if rows_at_fault.any():
            raise ValueError(f"row {rows_at_fault.argmax()} of {key} {fault}")
    if key.endswith("logits") and sums_to_one.all():
        raise ValueError(f"{key} holds probabilities, not logits; save them as {split}_probs")
    return logits


def _per_row(arrays: Arrays, key: str, count: int) -> np.ndarray:
    if key not in arrays:
        raise ValueError(f"has groups for one split, but no {key}")
    if arrays[key].shape not in ((count,), (count, 1)):
        raise ValueError(f"{key} has the shape {arrays[key].shape}, but there are {count:,} rows")
    return arrays[key].ravel()


def _labels(labels: np.ndarray, split: str, leaves: np.ndarray, taxonomy: Taxonomy) -> np.ndarray:
    """A label is the number of a column, or the name of a leaf."""
    if labels.dtype.kind in "SU":
        return _named_leaves(labels, f"{split}_labels", taxonomy)
    return leaves[_numbers_below(labels, f"{split}_labels", len(leaves))]


def _check_order(
    logits: list[np.ndarray],
    labels: list[np.ndarray],
    taxonomy: Taxonomy,
    leaves: np.ndarray | None,
) -> str:
    """The run's note, unless the scores are out of order. `leaves` are those `classes` gave."""
    tops = [each.argmax(axis=1) for each in logits]
    if leaves is not None:
        order.refuse_leaf_numbers(tops[0], labels[0], leaves)
    for each in zip(logits, tops, labels, SPLITS, strict=True):
        order.refuse_chance(*each)
    order.refuse_swaps(tops, labels, taxonomy)
    accuracy = (tops[0] == labels[0]).mean()
    note = f"{len(tops[0]):,} validation rows, with top-1 accuracy {accuracy:.1%}."
    if leaves is None:
        note += " " + order.check_tree_order(np.hstack(tops), np.hstack(labels), taxonomy)
    return note


def _groups(arrays: Arrays, sizes: list[int]) -> np.ndarray | None:
    keys = [f"{split}_groups" for split in SPLITS]
    if arrays.keys().isdisjoint(keys):
        return None
    codes = []
    for key, size in zip(keys, sizes, strict=True):
        groups = _per_row(arrays, key, size)
        if (missing := groups != groups).any():
            raise ValueError(f"{key}[{missing.argmax()}] is NaN")
        codes.append(np.unique(groups, return_inverse=True)[1])
    return np.concatenate([codes[0], codes[1] + codes[0].max() + 1])
