"""The two bird data sets: iNaturalist 2018 Aves, and CUB-200-2011 as its substitute."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION, Rows, Source
from benchmarks.data.files import reading
from benchmarks.data.photos import Photo, decoded
from benchmarks.data.sampling import quantiles
from lam.taxonomy import Taxonomy

Value = TypeVar("Value")
Lineage = tuple[str, ...]
PAPER_NODES = 244
CUB_NOTE = (
    "CUB-200-2011 replaces iNaturalist's birds; some of its photos are in ImageNet, "
    "which flatters a pretrained trunk."
)


def read_aves(source: Source, files: list[Path]) -> Rows:
    categories_file, train_file, test_file = files
    lineages = bird_lineages(categories_file)
    train, test = _annotated_photos(train_file), _annotated_photos(test_file)
    species = sorted(lineages.keys() & {category for category, _ in train})
    if not source.all_species:
        species = species[: count_within([lineages[each] for each in species], PAPER_NODES)]
    leaves = {category: leaf for leaf, category in enumerate(species)}
    train, test = ([row for row in rows if row[0] in leaves] for rows in (train, test))
    labels = np.array([leaves[category] for category, _ in train + test], dtype=np.int64)
    splits = np.full(len(labels), TEST)
    splits[: len(train)] = np.where(quantiles(labels[: len(train)]) < 0.1, VALIDATION, TRAIN)
    photos = [Photo(train_file.parent / name) for _, name in train + test]
    with reading(categories_file):
        taxonomy = Taxonomy.from_paths([lineages[each] for each in species])
    return _rows(source, taxonomy, labels, splits, photos)


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"is truncated or damaged: {error}") from error


def bird_lineages(path: Path) -> dict[int, Lineage]:
    """Each bird category's path. Only this file has the names; the annotations hide them."""
    with reading(path, TypeError):
        return {
            each["id"]: (each["order"], each["family"], each["genus"], each["name"])
            for each in _json(path)
            if each["supercategory"] == "Aves"
        }


def _annotated_photos(path: Path) -> list[tuple[int, str]]:
    """The category and file name of each photo in an iNaturalist annotation file."""
    with reading(path, TypeError):
        content = _json(path)
        category = {each["image_id"]: each["category_id"] for each in content["annotations"]}
        return [(category[each["id"]], each["file_name"]) for each in content["images"]]


def count_within(lineages: Sequence[Lineage], n_nodes: int) -> int:
    """How many of the first lineages make a tree of at most `n_nodes` nodes, with its root."""
    nodes: set[Lineage] = {()}
    for count, lineage in enumerate(lineages):
        nodes.update(lineage[: depth + 1] for depth in range(len(lineage)))
        if len(nodes) > n_nodes:
            return count
    return len(lineages)


def read_cub(source: Source, files: list[Path]) -> Rows:
    tree_file, names_file, photos_file, labels_file, split_file, boxes_file = files
    # Any of the four lists may be the one that was cut short, so each must cover all of them.
    ids = sorted(set().union(*(_numbered(path) for path in files[2:])))
    classes, labels = np.unique(_look_up(labels_file, ids, int), return_inverse=True)
    splits = np.where(_look_up(split_file, ids, int), TRAIN, TEST)
    held_out = np.flatnonzero(splits == TEST)
    splits[held_out[quantiles(labels[held_out]) < 1 / 3]] = VALIDATION
    paths = _look_up(photos_file, ids, (photos_file.parent / "images").joinpath)
    photos = list(map(Photo, paths, _look_up(boxes_file, ids, _box)))
    names = _look_up(names_file, classes.tolist(), str)
    with reading(tree_file):
        lineages = _lineages(tree_file.read_text(encoding="utf-8"))
        taxonomy = Taxonomy.from_paths([lineages[name] for name in names])
    return _rows(source, taxonomy, labels, splits, photos, CUB_NOTE)


def _numbered(path: Path) -> dict[int, str]:
    """A file whose lines are a number, a space and some text."""
    with reading(path):
        lines = filter(None, path.read_text(encoding="utf-8").splitlines())
        fields = (line.partition(" ") for line in lines)
        return {int(number): text.strip() for number, _, text in fields}


def _look_up(path: Path, numbers: list[int], convert: Callable[[str], Value]) -> list[Value]:
    texts = _numbered(path)
    with reading(path):
        if missing := [number for number in numbers if not texts.get(number)]:
            raise ValueError(f"is truncated or damaged: it has no entry {missing[0]}")
        return [convert(texts[number]) for number in numbers]


def _box(text: str) -> tuple[float, float, float, float]:
    left, top, width, height = map(float, text.split())
    return left, top, width, height


def _lineages(tree: str) -> dict[str, Lineage]:
    """Each taxon's path from below the root, in a tree indented by two dashes a level."""
    lineages = {}
    lineage: Lineage = ()
    for line in tree.splitlines():
        if depth := (len(line) - len(line.lstrip("-"))) // 2:
            lineage = (*lineage[: depth - 1], line.strip("- "))
            lineages[lineage[-1]] = lineage
    return lineages


def _rows(
    source: Source,
    taxonomy: Taxonomy,
    labels: np.ndarray,
    splits: np.ndarray,
    photos: list[Photo],
    note: str = "",
) -> Rows:
    def inputs(rows: np.ndarray) -> np.ndarray:
        return decoded([photos[row] for row in rows], source)

    paths = [photo.path for photo in photos]
    return Rows("photo", taxonomy, labels, splits, inputs, photos=paths, note=note)
