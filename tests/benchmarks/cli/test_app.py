"""The command line, as users meet it."""

import json
import os
import re
import socket
import subprocess
import sys

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run --alpha 1.5", "--alpha must lie strictly between 0 and 1, got 1.5"),
        ("run --alpha nan", "between 0 and 1"),
        ("run --method darts-rewrd", "Did you mean 'darts-reward'"),
        ("run --method mine.py", "no method file mine.py"),
        ("run --dataset cifar", "Did you mean 'cifar10'"),
        ("run --table cells.csv", "--table and --labels go together"),
        ("run --table cells.csv --labels kind", "cells.csv"),
        ("reproduce --only fig55", "Did you mean 'fig5'"),
        ("reproduce --profile smok", "Did you mean 'smoke'"),
        ("reproduce --birds owls", "--birds must be aves or cub"),
        ("reproduce --set max_step=3", "max_step: there is no such setting"),
        ("reproduce --set recipes.tnbc.tune.epoch=3", "epoch: there is no such setting"),
        ("reproduce --set recipes.tnbc.tune.batch=0", "batch must be at least 1"),
        ("reproduce --set recipes.tnbk.hidden=[3]", "Did you mean 'tnbc'"),
        ("reproduce --set recipes.tnbc.grids.Abstension.shrink=[1]", "Did you mean 'Abstention'"),
        ("reproduce --set recipes.tnbc.grids.Abstention.shrnk=[1]", "Did you mean 'shrink'"),
        ("reproduce --set alphas.fig4=[0.5,1]", "less than 1"),
        ("reproduce --set seeds", "KEY=VALUE"),
        ("reproduce --profile paper", "the paper profile needs aves"),
        ("reproduce --partition gpu", "need --slurm"),
        ("reproduce --out /dev/null/out", "--out /dev/null/out is no folder"),
        ("reproduce --cache-dir /dev/null/cache", "--cache-dir /dev/null/cache is no folder"),
        ("data fetch cifar", "no data set 'cifar'"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_cause(lam, words, cause):
    status, printed = lam(*words.split())
    assert status != 0
    assert cause in printed
    assert len(printed.splitlines()) == 1


def test_run_prints_a_ranking_and_writes_the_results(lam, tmp_path):
    methods = ["--method", "lam", "--method", "standard", "--method", "bayes-decoding"]
    status, printed = lam("run", *methods, "--dataset", "tnbc", "--jobs", 1, "--seeds", 1)
    assert status == 0
    results = pd.read_csv(tmp_path / "reports" / "results.csv")
    costs = results.query("metric == 'cost' and split == 'test'").sort_values("value")
    ranked = [line.split()[1:3] for line in printed.splitlines() if re.match(r" \d=? ", line)]
    assert ranked == [[row.method, f"{row.value:.4f}"] for row in costs.itertuples()]
    assert "A stand-in was used for tnbc" in printed
    assert "but not seeds" in printed


def test_a_truncated_file_fails_its_experiment_and_no_other(lam, tmp_path):
    (tmp_path / "data" / "covertype").mkdir(parents=True)
    (tmp_path / "data" / "covertype" / "covtype.data").write_text(",".join("1" * 55) + "\n1,2")
    status, printed = lam("reproduce", "--only", "fig1", "--only", "cvar-covertype", "--jobs", 1)
    assert status != 0
    assert "cvar-covertype failed" in printed
    assert "covtype.data" in printed
    report = tmp_path / "reports"
    assert sorted(path.name for path in (report / "figures").iterdir()) == ["fig1.pdf", "fig1.png"]
    page = (report / "index.html").read_text(encoding="utf-8")
    assert "covtype.data" in page
    assert str(tmp_path) not in page


def test_a_smoke_run_keeps_a_standard_one_and_changes_are_marked(lam, tmp_path):
    status, printed = lam("reproduce", "--only", "fig3", "--seeds", 1)
    assert status == 0
    assert "changed profile: seeds=1" in printed
    assert lam("reproduce", "--only", "fig1", "--profile", "smoke")[0] == 0
    report = tmp_path / "reports"
    drawn = {path.relative_to(report).as_posix() for path in report.rglob("*.png")}
    assert drawn == {"earlier/1/figures/fig3.png", "figures/fig1.png"}
    claims = json.loads((report / "earlier/1/claims.json").read_text(encoding="utf-8"))
    assert claims[0]["changes"] == ["seeds=1"]


def test_with_no_network_a_run_goes_on_with_stand_ins(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("LAM_", "HF_"))}
        environment |= {"LAM_DATA_MIRROR": address, "HF_ENDPOINT": address, "HF_HOME": tmp_path}
        command = [sys.executable, "-m", "benchmarks.cli", "reproduce", "--only", "fig5"]
        command += ["--seeds", "1", "--data-dir", "data", "--cache-dir", "cache", "--jobs", "1"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    ending = [line for line in done.stdout.splitlines() if line.startswith("A stand-in")]
    assert [
        f"lam data fetch {name}" in line for name, line in zip(("cub", "tnbc"), ending, strict=True)
    ] == [True] * 2
    assert set(pd.read_csv(tmp_path / "reports" / "results.csv").grade) == {"stand-in"}


@pytest.mark.real_data
def test_missing_weights_count_as_missing_data(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": tmp_path,
        }
        command = [sys.executable, "-m", "benchmarks.cli", "run", "--dataset", "cub", "--jobs", "1"]
        command += ["--method", "standard", "--seeds", "1", "--cache-dir", "cache"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | hub, text=True)
    assert "cub (stand-in)" in printed
    assert "pretrained weights timm/resnet18.a1_in1k could not be downloaded" in printed


def test_runs_from_empty_caches_write_the_same_results(lam, tmp_path, smoke_report):
    only = ["fig5", "fig6", "cvar-covertype", "oracle"]
    words = [word for name in only for word in ("--only", name)]
    assert lam("reproduce", "--profile", "smoke", "--jobs", 1, *words)[0] == 0

    def lines(report):
        rows = (report / "results.csv").read_text(encoding="utf-8").splitlines()
        return [row for row in rows if row.split(",")[0] in only]

    assert len(lines(smoke_report)) > 1000
    assert lines(tmp_path / "reports") == lines(smoke_report)


def test_provenance_is_whole_and_names_no_path(smoke_report, smoke_cache):
    text = (smoke_report / "provenance.json").read_text(encoding="utf-8")
    provenance = json.loads(text)
    assert provenance["changes"] == []
    assert {"torch", "cvxpy"} <= set(provenance["packages"])
    assert all(each["digest"] for each in provenance["data"].values())
    assert provenance["experiments"]["fig7"]["unit_seconds"] > 0
    assert not any(str(path) in text for path in (smoke_cache, smoke_report.parent, sys.prefix))


def test_help_and_the_library_load_nothing_heavy():
    code = (
        "import sys, benchmarks.cli.app; assert 'torch' not in sys.modules; import lam; "
        "print(*{'cvxpy', 'sklearn', 'scipy', 'pandas', 'timm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
