"""Arrays kept on disk are made once, and are never served damaged."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.data.files import cached_array

VALUES = list(range(1000))


@pytest.fixture
def write():
    def write(file):
        write.calls += 1
        np.save(file, VALUES)

    write.calls = 0
    return write


def test_runs_that_share_a_cache_write_an_array_once(tmp_path, write):
    with ThreadPoolExecutor(4) as pool:
        arrays = list(pool.map(lambda _: cached_array(tmp_path, "key", write), range(4)))
    assert [array.tolist() for array in arrays] == [VALUES] * 4
    assert write.calls == 1


@pytest.mark.parametrize("suffix", ["npy", "sha256"])
@pytest.mark.parametrize("tail", [b"", b"\xff" * 8], ids=["truncated", "overwritten"])
def test_a_damaged_entry_is_made_again(tmp_path, write, suffix, tail):
    cached_array(tmp_path, "key", write)
    (path,) = tmp_path.glob(f"arrays/*.{suffix}")
    path.write_bytes(path.read_bytes()[:-8] + tail)
    assert cached_array(tmp_path, "key", write).tolist() == VALUES


def test_a_failed_write_leaves_no_data(tmp_path):
    def fill_the_disk(file):
        file.write(b"some")
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        cached_array(tmp_path, "key", fill_the_disk)
    assert {path.suffix for path in (tmp_path / "arrays").iterdir()} <= {".lock"}


def test_changing_an_array_does_not_change_the_cache(tmp_path, write):
    cached_array(tmp_path, "key", write)[:] = 0
    assert cached_array(tmp_path, "key", write).tolist() == VALUES
    assert write.calls == 1
