import itertools
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.errors import InputError
from benchmarks.report import publish as module
from benchmarks.report.publish import check_free, publish


def writer(text, *names):
    def write(folder):
        for name in "index.html", *names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)

    return write


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_the_last_report_moves_whole_and_other_files_stay(tmp_path):
    assert publish(tmp_path, writer("old", "figures/a.png", "figures/b.png")) is None
    theirs = dict.fromkeys([".staging/a.txt", "figures/mine.png", "earlier/1/a.txt"], "theirs")
    writer("theirs", "figures/mine.png", ".staging/a.txt", "earlier/a")(tmp_path)
    (tmp_path / "earlier/1").mkdir()
    (tmp_path / "earlier/a").rename(tmp_path / "earlier/1/a.txt")
    assert publish(tmp_path, writer("new", "figures/a.png")) == tmp_path / "earlier/2"
    assert contents(tmp_path) == theirs | {
        "index.html": "new",
        "figures/a.png": "new",
        "earlier/2/index.html": "theirs",
        "earlier/2/figures/a.png": "old",
        "earlier/2/figures/b.png": "old",
    }


def test_a_folder_of_format_1_is_taken_over(format_1, tmp_path):
    out = shutil.copytree(format_1 / "run", tmp_path / "out")
    shutil.copytree(format_1 / "run", out / "partial")
    check_free(out)
    assert contents(publish(out, writer("new"))) == contents(format_1 / "run")
    assert contents(out / "partial") == contents(format_1 / "run")


@pytest.mark.parametrize("name", ["index.html", "claims.json", "earlier"])
def test_a_file_that_it_did_not_write_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("theirs")
    with pytest.raises(InputError, match="was not written by lam"):
        check_free(tmp_path)
    with pytest.raises(InputError, match="was not written by lam"):
        publish(tmp_path, writer("new", "claims.json"))
    assert contents(tmp_path) == {name: "theirs"}


@pytest.mark.parametrize("manifest", [{"files": ["../a"]}, {"staging": "figures"}, []])
def test_a_manifest_cannot_reach_other_files(tmp_path, manifest):
    (tmp_path / ".report.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="is damaged"):
        check_free(tmp_path)


def test_a_full_disk_leaves_the_last_report_whole(tmp_path):
    def fail(folder):
        writer("new")(folder)
        raise OSError(28, "No space left on device")

    publish(tmp_path, writer("old"))
    with pytest.raises(OSError, match="No space"):
        publish(tmp_path, fail)
    assert contents(tmp_path) == {"index.html": "old"}


@pytest.mark.parametrize("moves", range(4))
def test_after_a_kill_at_any_move_the_next_run_finds_both_reports(tmp_path, monkeypatch, moves):
    count, move = itertools.count(), shutil.move

    def dying(*paths):
        if next(count) >= moves:
            raise KeyboardInterrupt
        move(*paths)

    publish(tmp_path, writer("1", "a.csv"))
    with monkeypatch.context() as patch:
        patch.setattr(module.shutil, "move", dying)
        with pytest.raises(KeyboardInterrupt):
            publish(tmp_path, writer("2", "a.csv"))
    publish(tmp_path, writer("3", "a.csv"))
    folders = {"earlier/1/": "1", "earlier/2/": "2", "": "3"}
    assert contents(tmp_path) == {
        folder + name: text for folder, text in folders.items() for name in ("index.html", "a.csv")
    }


def test_two_runs_at_once_both_keep_their_report(tmp_path):
    def slowly(text):
        return publish(tmp_path, lambda folder: (writer(text, "a.csv")(folder), time.sleep(0.1)))

    with ThreadPoolExecutor() as pool:
        assert set(pool.map(slowly, "12")) == {None, tmp_path / "earlier/1"}
    found = contents(tmp_path)
    assert found["a.csv"] == found["index.html"] != found["earlier/1/a.csv"]
