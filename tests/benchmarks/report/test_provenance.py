import subprocess
import sys

from benchmarks.report.commit import NOTE, commit
from benchmarks.report.contents import Report


def test_a_run_on_some_tasks_lists_those_alone(tmp_path, smoke_cache):
    command = [sys.executable, "-m", "benchmarks.cli", "reproduce", "--profile", "smoke"]
    command += ["--only", "fig5", "--set", 'tasks=["tnbc"]', "--jobs", "1"]
    subprocess.run([*command, "--cache-dir", smoke_cache, "--out", tmp_path], check=True)
    facts = Report(tmp_path).experiments["fig5"]
    assert (facts["tasks"], facts["seeds"]) == (["tnbc"], {"tnbc": [0, 1]})


def test_a_subclass_does_not_pass_for_its_parent(ranked):
    report = Report(ranked)
    assert (report.label("heir"), report.provenance["summaries"]["heir"]) == ("heir", "")


def test_methods_of_one_label_are_told_apart(copy):
    copy.edit_json("provenance", lambda run: run["methods"].update(climbing="LAM"))
    assert [*map(copy.read().label, ("lam", "climbing"))] == ["LAM (lam)", "LAM (climbing)"]


def test_an_installed_copy_knows_its_commit_from_the_builds_note(tmp_path):
    assert commit(tmp_path) is None
    (tmp_path / NOTE).parent.mkdir(parents=True)
    (tmp_path / NOTE).write_text("abc")
    assert commit(tmp_path) == "abc"
