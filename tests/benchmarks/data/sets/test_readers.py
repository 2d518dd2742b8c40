"""The publishers' formats, on small files whose right reading is known."""

import hashlib
import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from benchmarks import data
from benchmarks.data import catalog, loading, sampling
from benchmarks.data.sets import aves, cifar10, covertype, tnbc

TREE = """Aves

-- Gulls
---- Laridae
------ Larus
-------- Larus canus
-------- Larus marinus

-- Cuckoos
---- Cuculidae
------ Geococcyx
"""


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    monkeypatch.setattr(cifar10, "BATCH", 30)
    monkeypatch.setattr(sampling, "N_VALIDATION", 10)
    monkeypatch.setattr(covertype, "SPLIT_SIZES", (14, 7, 21))


def write_cifar10(folder):
    for name in catalog.built_in("cifar10").files:
        (folder / name).parent.mkdir(exist_ok=True)
        records = (
            [row % 10] + [row % 10] * 1024 + [100] * 1024 + [200] * 1024 for row in range(30)
        )
        (folder / name).write_bytes(b"".join(map(bytes, records)))


def write_svhn(folder):
    digits = np.arange(30) % 10
    pixels = np.zeros((32, 32, 3, 30), np.uint8)
    pixels[4, 7, 2] = digits
    for name in catalog.built_in("svhn").files:
        savemat(folder / name, {"X": pixels, "y": np.where(digits, digits, 10)[:, None]})


def write_covertype(folder):
    rows = [[row, *[int(row > 20)] * 53, row % 7 + 1] for row in range(42)]
    np.savetxt(folder / "covtype.data", rows, "%d", ",")


def write_tnbc(folder):
    types = [(group, 0) for group in (1, 3, 4, 5, 6)] + [(2, kind) for kind in range(1, 13)]
    patients = [1, 5, 42, 44, *tnbc.VALIDATION_PATIENTS, *tnbc.TRAIN_PATIENTS]
    rows = [(patient, *each) for patient in patients for each in types]
    cells = pd.DataFrame(rows, columns=["SampleID", "Group", "immuneGroup"]).assign(B7H3=None)
    cells[list(tnbc.MARKERS)] = np.random.default_rng(0).normal(size=(len(rows), 36))
    cells.to_csv(folder / "cellData.csv", index=False)


def write_cub(folder):
    """Each photo is black but for its box, whose grey tells its class."""
    root = folder / "CUB_200_2011"
    (root / "images").mkdir(parents=True)
    (folder / "hierarchy_flat.txt").write_text(TREE)
    (folder / "classes_wikispecies.txt").write_text("1 Larus canus\n2 Larus marinus\n3 Geococcyx\n")
    ids = range(1, 11)
    for number in ids:
        photo = Image.new("L", (64, 48))
        photo.paste(100 if number <= 5 else 200, (24, 0, 64, 24))
        photo.convert(["L", "RGB", "CMYK"][number % 3]).save(root / f"images/{number}.jpg")
    lists = {
        "images": [f"{number}.jpg" for number in ids],
        "image_class_labels": [1] * 5 + [3] * 5,
        "train_test_split": [1, 1, 0, 0, 0] * 2,
        "bounding_boxes": ["32.0 0.0 40.0 16.0"] * 10,
    }
    for name, values in lists.items():
        (root / f"{name}.txt").write_text("".join(map("{} {}\n".format, ids, values)))


def write_aves(folder):
    """Category 0 is a plant, 1 to 4 are birds, and bird 2 has no photos."""
    categories = [
        {"id": each, "supercategory": "Aves" if each else "Plantae", "name": f"species {each}"}
        | {"order": "order", "family": "family", "genus": f"genus {each // 4}"}
        for each in range(5)
    ]
    (folder / "categories.json").write_text(json.dumps(categories))
    for split, count in [("train", 10), ("val", 3)]:
        content = {"images": [], "annotations": []}
        for number, category in enumerate([4, 3, 1, 0] * count):
            name = f"train_val2018/Aves/{category}/{split}{number}.jpg"
            content["images"].append({"id": number, "file_name": name})
            content["annotations"].insert(0, {"image_id": number, "category_id": category})
            if category:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Image.new("L", (30, 20), 50 * category).save(folder / name)
        (folder / f"{split}2018.json").write_text(json.dumps(content))


WRITERS = {
    "aves": write_aves,
    "cub": write_cub,
    "tnbc": write_tnbc,
    "cifar10": write_cifar10,
    "svhn": write_svhn,
    "covertype": write_covertype,
}


@pytest.fixture
def load(tmp_path):
    """Loads as a new process would, having written the data set if it is not there."""

    def load(name, data_dir=tmp_path, **options):
        if not (data_dir / name).exists():
            (data_dir / name).mkdir()
            WRITERS[name](data_dir / name)
            (data_dir / name / "SOURCE.txt").write_text("Made\nup.\n")
        loading._load.cache_clear()
        return data.load(data.Source(name, data_dir, tmp_path / "cache", **options))

    return load


def splits(dataset):
    return dataset.train, dataset.validation, dataset.test


def test_cifar10(load):
    dataset = load("cifar10")
    assert [len(split) for split in splits(dataset)] == [150, 10, 20]
    for split in splits(dataset):
        expected = [[label, 100, 200] for label in split.labels.tolist()]
        assert split.inputs[:, :, 31, 31].tolist() == expected


def test_svhn_reads_ten_as_zero_and_keeps_images_upright(load):
    for split in splits(load("svhn")):
        assert split.labels.unique().tolist() == list(range(10))
        assert split.inputs[:, 2, 4, 7].tolist() == split.labels.tolist()


def test_covertype_is_split_by_row_and_survives_constant_columns(load):
    dataset = load("covertype")
    assert [split.labels.tolist() for split in splits(dataset)] == [
        list(range(7)) * repeats for repeats in (2, 1, 3)
    ]
    assert dataset.test.inputs[:, 1:].tolist() == [[1] * 53] * 21


def test_tnbc_labels_and_only_the_cohorts_patients(load):
    dataset = load("tnbc")
    assert [len(split) // 17 for split in splits(dataset)] == [6, 3, 2]
    assert dataset.test.labels.tolist() == [5, 5, 5, 0, 0, *[1] * 6, 2, *[3] * 4, 4] * 2
    assert dataset.test.groups.tolist() == [0] * 17 + [1] * 17
    assert dataset.test.inputs.isfinite().all()
    assert list(tnbc.TNBC_TABLE1) == ["-".join(path) for path in dataset.taxonomy.paths[:6]]


def test_cub_is_ragged_and_cropped_to_its_boxes_in_every_colour_mode(load):
    dataset = load("cub", pixels=8)
    assert dataset.taxonomy.paths[:2] == (
        ("Gulls", "Laridae", "Larus", "Larus canus"),
        ("Cuckoos", "Cuculidae", "Geococcyx"),
    )
    assert (dataset.grade, dataset.kind) == ("substitute", "photo")
    assert [len(split) for split in splits(dataset)] == [4, 2, 4]
    for split in splits(dataset):
        assert split.inputs.shape == (len(split), 3, 8, 8)
        assert (split.inputs - 100 * (split.labels.view(-1, 1, 1, 1) + 1)).abs().max() <= 2


def test_aves_keeps_species_in_order_while_the_tree_is_small_enough(load, monkeypatch):
    monkeypatch.setattr(aves, "PAPER_NODES", 7)
    dataset = load("aves")
    assert [path[-1] for path in dataset.taxonomy.paths[:2]] == ["species 1", "species 3"]
    assert [split.labels.bincount().tolist() for split in splits(dataset)] == [
        [size] * 2 for size in (9, 1, 3)
    ]
    assert dataset.test.inputs[:, 0, 0, 0].tolist() == (50 + 100 * dataset.test.labels).tolist()
    assert load("aves", all_species=True).taxonomy.sizes == (3, 2, 1, 1, 1)


def test_photos_are_decoded_on_first_use_and_only_once(load, monkeypatch, tmp_path):
    dataset = load("cub")
    assert not (tmp_path / "cache").exists()
    first = dataset.train.inputs
    monkeypatch.delattr(Image, "open")
    assert load("cub").train.inputs.equal(first)
    assert load("cub", pixels=8).digest != dataset.digest


def test_a_damaged_photo_is_named(load, tmp_path):
    assert len(load("cub").train.inputs) == 4
    photo = tmp_path / "cub/CUB_200_2011/images/1.jpg"
    photo.write_bytes(photo.read_bytes()[:-20])
    with pytest.raises(data.DataError, match=r"1\.jpg: .*truncated"):
        _ = load("cub").train.inputs
    photo.unlink()
    with pytest.raises(data.DataError, match=r"1\.jpg: No such file"):
        load("cub")


@pytest.mark.parametrize("share", [0, 0.03, 0.52])
@pytest.mark.parametrize(
    ("name", "file"), [(name, file) for name in WRITERS for file in catalog.built_in(name).files]
)
def test_a_truncated_file_is_named_in_one_line(load, tmp_path, name, file, share):
    load(name)
    path = tmp_path / name / file
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(data.DataError) as error:
        load(name)
    assert str(error.value).startswith(f"{path}: ")
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("CD45RO", "CD", "no column 'CD45RO'"), ("\n1,3,0", "\n1,9,0", "line 3 name no cell type")],
)
def test_faults_in_the_cell_table(load, tmp_path, old, new, cause):
    load("tnbc")
    path = tmp_path / "tnbc/cellData.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(data.DataError, match=cause):
        load("tnbc")


@pytest.mark.parametrize(
    ("name", "file"),
    [("covertype", "covtype.data"), ("cub", "CUB_200_2011/images/1.jpg")],
)
def test_the_digest_follows_contents_and_not_paths_or_dates(load, tmp_path, name, file):
    original = load(name)
    copy = tmp_path / "copy"
    shutil.copytree(tmp_path / name, copy / name, copy_function=shutil.copy)
    assert load(name, copy).digest == original.digest
    path = copy / name / file
    status = path.stat()
    path.write_bytes(b"9" + path.read_bytes()[1:])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    changed = load(name, copy)
    assert changed.digest != original.digest
    assert changed.file_digest != original.file_digest


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_differs_is_named_unless_its_owner_says_how(load, tmp_path, name):
    assert data.grade_on_disk(name, tmp_path) == "stand-in"
    dataset = load(name)
    assert (dataset.grade, dataset.note[-8:]) == ("substitute", "Made up.")
    (tmp_path / name / "SOURCE.txt").unlink()
    assert data.grade_on_disk(name, tmp_path) == "damaged"
    for ask in load, lambda name: data.fetch(name, tmp_path):
        with pytest.raises(data.DataError, match=f"{catalog.built_in(name).files[0]}: is damaged"):
            ask(name)


def test_a_file_with_the_publishers_checksum_is_official(load, tmp_path, monkeypatch):
    load("covertype")
    (tmp_path / "covertype/SOURCE.txt").unlink()
    found = hashlib.sha256((tmp_path / "covertype/covtype.data").read_bytes()).hexdigest()
    monkeypatch.setitem(covertype.Covertype.checksums, "covtype.data", f"sha256:{found}")
    assert load("covertype").grade == "official"
