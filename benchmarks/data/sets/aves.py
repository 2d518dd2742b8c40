"""The birds of iNaturalist 2018."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.data.dataset import TEST, TRAIN, VALIDATION, Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.photos import Photo, Photos
from benchmarks.data.reader import Download, Reader
from benchmarks.data.sampling import quantiles
from benchmarks.data.stand_ins import StandIn, bird_paths
from lam.taxonomy import Taxonomy

Lineage = tuple[str, ...]
PAPER_NODES = 244
N_BIRDS, N_TRAIN, N_VALIDATION = 1258, 437_513, 24_426  # species, and photos of all taxa
_BIRDS = "train_val2018/Aves"
_AT = "https://ml-inat-competition-datasets.s3.amazonaws.com/2018"


class Aves(Reader):
    name = "aves"
    title = "iNaturalist Aves"
    size = "a 120 GB download, of which the birds, about 41 GB, are kept"
    terms = "non-commercial use only, and no redistribution"
    credit = "Van Horn et al. 2018"
    files = ("categories.json", "train2018.json", "val2018.json")
    downloads = (
        Download(
            f"{_AT}/categories.json.tar.gz",
            "sha256:2287211e8da582419dc2ca66736005fdb079e0a89eaf38936a441d8277a8162e",
            files[0],
        ),
        Download(f"{_AT}/train2018.json.tar.gz", "md5:bfa29d89d629cbf04d826a720c0a68b0", files[1]),
        Download(f"{_AT}/val2018.json.tar.gz", "md5:f2ed8bfe3e9901cdefceb4e53cd3775d", files[2]),
        Download(f"{_AT}/train_val2018.tar.gz", "md5:b1c6952ce38f31868cc50ea72d066cc3", _BIRDS),
    )
    gigabytes = 42
    on_request = True
    stand_in = StandIn(bird_paths())

    def damaged(self, data_dir: Path) -> Path | None:
        """Its unpacked files have no published checksums, so their entries are counted."""
        readers = bird_lineages, _annotated_photos, _annotated_photos
        expected = zip(self.paths(data_dir), readers, (N_BIRDS, N_TRAIN, N_VALIDATION), strict=True)
        return next((path for path, read, count in expected if len(read(path)) != count), None)

    def read(self, source: Source, files: list[Path]) -> Examples:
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
        return Examples("photo", taxonomy, labels, splits, Photos(photos, source))


def bird_lineages(path: Path) -> dict[int, Lineage]:
    """Each bird category's path. Only this file has the names; the annotations hide them."""
    with reading(path, TypeError):
        return {
            each["id"]: (each["order"], each["family"], each["genus"], each["name"])
            for each in json.loads(path.read_bytes())
            if each["supercategory"] == "Aves"
        }


def _annotated_photos(path: Path) -> list[tuple[int, str]]:
    """The category and file name of each photo in an iNaturalist annotation file."""
    with reading(path, TypeError):
        content = json.loads(path.read_bytes())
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
