import re
import socket

import pytest

from benchmarks.cli.dry_run import dry_run
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.experiments import select


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        pytest.fail("a dry run used the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def report(capsys):
    """Runs a dry run, and gives its text and its rows as (units, cached, time)."""

    def read(only, options):
        dry_run(select(only), options)
        text = capsys.readouterr().out
        row = r"^ (\w.*?) +([\d,]+) +([\d,]+) +([\d.,]+ \w+|unknown) *$"
        rows = re.findall(row, text, re.MULTILINE)
        return text, {" ".join(name.split()): tuple(cells) for name, *cells in rows}

    return read


def options(tmp_path, profile, *changes, download=True):
    folders = tmp_path / "data", tmp_path / "cache", tmp_path / "out"
    return Options(*folders, profile, changes, "cpu", 1, download)


@pytest.mark.parametrize("tune_once", ["false", "true"])
def test_it_counts_the_units_that_a_run_computes(tune_once, tmp_path, report):
    changes = "max_rows=100", "max_steps=2", "alphas.fig4=[0.2]", f"tune_once={tune_once}"
    smoke = options(tmp_path, "smoke", *changes)
    _, before = report(["fig4"], smoke)
    assert not list(tmp_path.iterdir())

    count = str(len(perform(select(["fig4"]), smoke).scheduler.computed))
    assert before["All"] == (count, "0", "unknown")
    assert report(["fig4"], smoke)[1]["All"] == (count, count, "0.0 s")


def test_the_time_left_comes_from_finished_units(tmp_path, report):
    run = perform(select(["cvar-covertype"]), options(tmp_path, "smoke", "seeds=1"))
    for unit in run.scheduler.computed:
        stored = unit.artifact(run.cache)
        run.cache.write(unit.key, stored.tensors, stored.notes | {"seconds": 3600})
    units, cached, left = report(["cvar-covertype"], options(tmp_path, "smoke", "seeds=3"))[1][
        "All"
    ]
    assert (units, cached, left) == ("24", "8", "16.0 h")


def test_without_data_it_names_the_downloads_and_plans_the_real_networks(tmp_path, report):
    text, rows = report(["fig7"], options(tmp_path, "paper", "seeds=1"))
    assert "Run `lam data fetch aves`" in text
    assert "Would download cifar10. CIFAR10: a 170 MB download" in text
    assert "Would download the weights timm/resnet50.a1_in1k" in text
    assert not list(tmp_path.iterdir())
    assert rows["cifar10 train vgg16: Abstention"][0] == "48"  # 16 α and 3 rates


def test_it_says_when_a_stand_in_would_be_used(tmp_path, report):
    changed = options(tmp_path, "standard", "seeds=3", download=False)
    text, rows = report(["cvar-covertype"], changed)
    assert "Lacks covertype" in text
    assert rows["covertype fit rules and predict"][:2] == ("12", "0")  # 4 methods and 3 seeds
