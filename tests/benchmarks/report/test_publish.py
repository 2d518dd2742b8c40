import pytest

from benchmarks.errors import InputError
from benchmarks.report.publish import check_free, publish

FULL, SMOKE, PARTIAL = (5, 2, 3), (1, 1, 2), (0, 2, 3)


def writer(text, standing, *names):
    def write(folder):
        for name in "index.html", *names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        return standing

    return write


def contents(folder):
    files = (path for path in folder.rglob("*.*") if not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("standing", [SMOKE, PARTIAL, (6, 2, 1)])
def test_a_lesser_report_goes_beside_a_fuller_one(tmp_path, standing):
    publish(tmp_path, writer("full", FULL, "figures/a.png"))
    assert publish(tmp_path, writer("less", standing)) == tmp_path / "partial"
    assert contents(tmp_path) == {
        "index.html": "full",
        "figures/a.png": "full",
        "partial/index.html": "less",
    }


def test_a_report_replaces_the_last_whole_and_leaves_other_files(tmp_path):
    publish(tmp_path, writer("old", SMOKE, "figures/a.png", "figures/b.png"))
    (tmp_path / "reference").mkdir()
    theirs = {"reference/claims.json": "theirs", "figures/mine.png": "theirs"}
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    assert publish(tmp_path, writer("new", FULL, "figures/a.png")) == tmp_path
    assert contents(tmp_path) == theirs | {"index.html": "new", "figures/a.png": "new"}


@pytest.mark.parametrize("name", ["index.html", "claims.json"])
def test_a_file_that_it_did_not_write_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("theirs")
    with pytest.raises(InputError, match="was not written by lam"):
        check_free(tmp_path)
    with pytest.raises(InputError, match="was not written by lam"):
        publish(tmp_path, writer("new", FULL, "claims.json"))
    assert contents(tmp_path) == {name: "theirs"}


def test_a_full_disk_leaves_the_last_report_whole(tmp_path):
    def fail(folder):
        writer("new", FULL)(folder)
        raise OSError(28, "No space left on device")

    publish(tmp_path, writer("old", FULL))
    with pytest.raises(OSError, match="No space"):
        publish(tmp_path, fail)
    assert contents(tmp_path) == {"index.html": "old"}
