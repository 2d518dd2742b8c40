"""A user's data set file."""

import pickle
from pathlib import Path

import pytest

from benchmarks import data
from benchmarks.data import loading
from benchmarks.data.sets import power

FILE = """
from pathlib import Path
import numpy as np
from benchmarks.data import Reader, examples

class Mine(Reader):
    name = "mine"
    title = "My rows"

    def read(self, source, files):
        row = np.arange(90)
        x = np.random.default_rng(int(Path(__file__).with_name("seed").read_text())).random((90, 2))
        y = [[("a", "b"), ("a", "c"), ("d",)][each % 3] for each in row]
        return {result}
"""


@pytest.fixture
def load(tmp_path, load_own):
    def load(result="examples(source, x, y)"):
        (tmp_path / "seed").write_text("0")
        (tmp_path / "mine.py").write_text(FILE.format(result=result))
        return load_own(pickle.loads(pickle.dumps(data.OwnFile(tmp_path / "mine.py"))))

    return load


def test_arrays_and_labels_are_enough(load):
    dataset = load()
    assert (dataset.name, dataset.title, dataset.kind) == ("mine", "My rows", "table")
    assert dataset.taxonomy.sizes == (3, 2, 1)
    assert dataset.test.labels.tolist() == (dataset.test.ids % 3).tolist()
    assert dataset.test.labels.bincount().tolist() == [6] * 3


def test_images_with_their_own_splits_of_which_no_repeat_is_trained_on(load):
    images = "np.tile((row % 85).astype('uint8')[:, None, None, None], (3, 4, 4))"
    splits = "np.repeat(['train', 'validation', 'test'], 30)"
    dataset = load(f"examples(source, {images}, y, splits={splits})")
    assert dataset.kind == "image"
    assert dataset.train.inputs[:, 0, 0, 0].tolist() == list(range(5, 30))
    assert dataset.test.ids.tolist() == list(range(60, 90))


def test_a_file_that_it_reads_is_in_its_digest(load, load_own, tmp_path):
    before = load()
    (tmp_path / "seed").write_text("1")
    loading._load.cache_clear()
    assert load_own(data.OwnFile(tmp_path / "mine.py")).digest != before.digest


def test_a_file_of_sets_works_as_a_users(load_own, tmp_path):
    (tmp_path / "copy.py").write_bytes(Path(power.__file__).read_bytes())
    built_in = data.load(data.Source("power", tmp_path, tmp_path))
    assert load_own(data.OwnFile(tmp_path / "copy.py")).test.inputs.equal(built_in.test.inputs)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("1 / 0", r"ZeroDivisionError.*mine\.py, line 14"),
        ("x, y", "must return examples"),
        ("examples(source, x[1:], y)", "89 inputs, but 90 labels"),
        ("examples(source, x[..., None], y)", "inputs must be"),
        ("examples(source, x, y, splits=['val'] * 90)", "not 'val'"),
        (
            "examples(source, x, y, splits=['train', 'test'] * 45, groups=row // 9)",
            "group of row 0",
        ),
    ],
)
def test_a_fault_is_named(load, result, cause):
    with pytest.raises(data.DataError, match=cause):
        load(result)


def test_a_file_with_no_reader(tmp_path):
    (tmp_path / "empty.py").write_text("")
    with pytest.raises(data.DataError, match="must define one subclass of Reader"):
        data.OwnFile(tmp_path / "empty.py")
