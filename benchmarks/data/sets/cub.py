"""Caltech-UCSD Birds-200-2011, the substitute for iNaturalist's birds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION, Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.photos import Photo, Photos
from benchmarks.data.reader import Download, Reader
from benchmarks.data.sampling import quantiles
from benchmarks.data.stand_ins import StandIn, bird_paths
from lam.taxonomy import Taxonomy

NOTE = (
    "CUB-200-2011 replaces iNaturalist's birds; some of its photos are in ImageNet, "
    "which flatters a pretrained trunk."
)
_TREE = (
    "https://raw.githubusercontent.com/cvjena/semantic-embeddings/"
    "0d4177422bafbba685fb6a0f976675864f31e09f/CUB-Hierarchy"
)
_TREE_FILES = {
    "hierarchy_flat.txt": "046e871012bc43af81d391b2fe258421490cca5b42379827789dcf20facb649e",
    "classes_wikispecies.txt": "c03b8ce4616043740308579634c3a6fb025c2847f0dc4f7e9fd21d90e7b78f04",
}
_LISTS = ("images", "image_class_labels", "train_test_split", "bounding_boxes")


class Cub(Reader):
    name = "cub"
    title = "CUB-200"
    size = "a 1.1 GB download"
    terms = "non-commercial use only; the taxonomy is under the MIT licence"
    credit = "Wah et al. 2011; taxonomy by Barz and Denzler 2020"
    files = (*_TREE_FILES, *(f"CUB_200_2011/{each}.txt" for each in _LISTS))
    downloads = (
        *(Download(f"{_TREE}/{name}", f"sha256:{sha}") for name, sha in _TREE_FILES.items()),
        Download(
            "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",
            "md5:97eceeb196236b17998738112f37df78 "
            "sha256:0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081",
            holds="CUB_200_2011",
            mirrors=("https://s3.amazonaws.com/fast-ai-imageclas/CUB_200_2011.tgz",),
        ),
    )
    gigabytes = 2.4
    is_substitute = True
    stand_in = StandIn(bird_paths())

    def read(self, source: Source, files: list[Path]) -> Examples:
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
        return Examples("photo", taxonomy, labels, splits, Photos(photos, source), note=NOTE)


def _numbered(path: Path) -> dict[int, str]:
    """A file whose lines are a number, a space and some text."""
    with reading(path):
        lines = filter(None, path.read_text(encoding="utf-8").splitlines())
        fields = (line.partition(" ") for line in lines)
        return {int(number): text.strip() for number, _, text in fields}


def _look_up(path: Path, numbers: list[int], convert: Callable[[str], Any]) -> list[Any]:
    texts = _numbered(path)
    with reading(path):
        if missing := [number for number in numbers if not texts.get(number)]:
            raise ValueError(f"is truncated or damaged: it has no entry {missing[0]}")
        return [convert(texts[number]) for number in numbers]


def _box(text: str) -> tuple[float, float, float, float]:
    left, top, width, height = map(float, text.split())
    return left, top, width, height


def _lineages(tree: str) -> dict[str, tuple[str, ...]]:
    """Each taxon's path from below the root, in a tree indented by two dashes a level."""
    lineages = {}
    lineage: tuple[str, ...] = ()
    for line in tree.splitlines():
        if depth := (len(line) - len(line.lstrip("-"))) // 2:
            lineage = (*lineage[: depth - 1], line.strip("- "))
            lineages[lineage[-1]] = lineage
    return lineages
