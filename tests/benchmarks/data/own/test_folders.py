"""Photos as cameras and desktops leave them."""

import numpy as np
import pytest
from PIL import Image

from benchmarks import data


def picture(seed):
    blotches = np.random.default_rng(seed).integers(40, 220, (4, 6), np.uint8)
    return Image.fromarray(blotches).resize((120, 80), Image.Resampling.BICUBIC).convert("RGB")


@pytest.fixture
def folder(tmp_path):
    for number in range(30):
        leaf = tmp_path / "photos" / ["bird/owl", "bird/wren", "frog"][number % 3]
        leaf.mkdir(parents=True, exist_ok=True)
        picture(number).save(leaf / f"{number}.jpg", quality=95)
    return tmp_path / "photos"


@pytest.fixture
def load(load_own, folder):
    return lambda: load_own(data.OwnPhotos(folder), pixels=24)


def by_id(dataset):
    splits = enumerate([dataset.train, dataset.validation, dataset.test])
    return {
        name: (side, pixels.float())
        for side, split in splits
        for name, pixels in zip(split.ids, split.inputs, strict=True)
    }


def test_folders_are_the_taxonomy_and_clutter_is_passed_over(load, folder):
    (folder / "__MACOSX").mkdir()
    for name in ".DS_Store", "frog/Thumbs.db", "frog/._2.jpg", "__MACOSX/a.jpg", "frog/2.xmp":
        (folder / name).write_bytes(b"\0")
    dataset = load()
    assert dataset.taxonomy.paths[:3] == (("bird", "owl"), ("bird", "wren"), ("frog",))
    assert dataset.note == "30 photos. Skipped, as no photos: 1 × .xmp."
    assert dataset.test.labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert dataset.test.ids[0].startswith("bird/owl/")


def test_every_way_to_save_a_photo_looks_the_same_and_stays_on_one_side(load, folder):
    photo, turned = picture(2), Image.Exif()
    turned[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(folder / "frog/x-turned.JPG", exif=turned)
    photo.convert("L").save(folder / "frog/x-grey.jpeg")
    photo.convert("CMYK").save(folder / "frog/x-cmyk.jpg")
    photo.convert("RGBA").save(folder / "bird/owl/x-misfiled.PNG")
    photo.resize((1200, 800)).save(folder / "frog/x-large.jpg")
    Image.fromarray(np.asarray(photo.convert("L"), np.uint16) * 257).save(folder / "frog/x-16.tif")
    dataset = load()
    found = by_id(dataset)
    side, pixels = found["frog/2.jpg"]
    copies = [each for name, each in found.items() if "/x-" in name]
    assert [each[0] for each in copies] == [side] * 6
    assert all((each[1] - pixels).abs().mean() < 2 for each in copies)
    assert "split: 6." in dataset.note


def test_what_is_transparent_is_white(load, folder):
    Image.new("RGBA", (9, 9), (0, 90, 0, 0)).save(folder / "frog/clear.png")
    assert (by_id(load())["frog/clear.png"][1] == 255).all()


@pytest.mark.parametrize("size", [0, 700])
def test_an_unreadable_photo_is_named(load, folder, size):
    (folder / "frog/cut.jpg").write_bytes((folder / "frog/2.jpg").read_bytes()[:size])
    with pytest.raises(data.DataError, match=r"frog/cut\.jpg: "):
        load()


@pytest.mark.parametrize("name", ["loose.jpg", "bird/loose.jpg"])
def test_a_photo_beside_folders_has_no_class(load, folder, name):
    picture(0).save(folder / name)
    with pytest.raises(data.DataError, match=f"photo {name} has no class"):
        load()


def test_splits_are_not_taken_for_classes(load, folder):
    (folder / "bird").rename(folder / "train")
    (folder / "frog").rename(folder / "Test")
    with pytest.raises(data.DataError, match="Test, train are splits, not classes"):
        load()


def test_a_process_hashes_each_photo_once(load, folder, monkeypatch):
    hashed, digest = [], data.files.file_digest
    monkeypatch.setattr(data.files, "file_digest", lambda path: hashed.append(path) or digest(path))
    by_id(load())
    assert sorted(hashed) == sorted(folder.rglob("*.jpg"))
