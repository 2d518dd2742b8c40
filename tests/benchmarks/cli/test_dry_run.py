import re
import socket

import pytest

from benchmarks.cli import forecast
from benchmarks.cli.dry_run import dry_run
from benchmarks.config.options import DataOptions, Options
from benchmarks.experiments.run import run, select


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
        dry_run(only, options)
        text = capsys.readouterr().out
        rows = re.findall(r"^ (\w.*?) +([\d,]+) +([\d,]+) +([\d.,]+ \w+) *$", text, re.MULTILINE)
        return text, {" ".join(name.split()): tuple(cells) for name, *cells in rows}

    return read


def options(tmp_path, profile, *changes, download=True):
    data = DataOptions(tmp_path / "data", tmp_path / "cache", download)
    return Options(data, tmp_path / "out", profile, changes, "cpu", jobs=1)


def has_a_cost_per_class(unit):
    first = getattr(unit, "settings", [vars(unit)])[0]
    return isinstance(first.get("alpha"), tuple)


@pytest.mark.parametrize("tune_once", ["false", "true"])
def test_it_counts_the_units_that_a_run_computes(tune_once, tmp_path, report):
    changes = "max_rows=100", "max_steps=2", "search_rounds=2", f"tune_once={tune_once}"
    smoke = options(tmp_path, "smoke", *changes)
    _, before = report(["fig6"], smoke)
    assert not list(tmp_path.iterdir())

    computed = run(select(["fig6"]), smoke).bench.scheduler.computed
    known = [unit for unit in computed if not has_a_cost_per_class(unit)]
    # Two seeds and two rounds, each a sweep and a trial. A round may repeat an earlier one.
    assert before["cub Figure 6's later rounds"][:2] == ("8", "0")
    assert 0 < len(computed) - len(known) <= 8
    assert before["All"][:2] == (str(len(known) + 8), "0")
    assert report(["fig6"], smoke)[1]["All"][:2] == (str(len(known) + 8), str(len(known)))


def test_without_data_it_names_the_downloads_and_counts_real_epochs(tmp_path, report, monkeypatch):
    monkeypatch.setattr(forecast, "_time", lambda work, repeats=2: 1.0)
    text, rows = report(["fig7"], options(tmp_path, "paper", "seeds=1"))
    assert "Needs `lam data fetch aves` first" in text
    assert "Would download cifar10. CIFAR10: a 170 MB download" in text
    assert "Would download the weights timm/resnet50.a1_in1k" in text
    assert not list(tmp_path.iterdir())
    # 100 epochs of 390 steps, at 1 s for the trunk and 0.2 s for the head; 10,000 rows at 1/32 s.
    assert rows["cifar10 train vgg16: CrossEntropy"] == ("1", "0", "13.1 h")
    assert rows["cifar10 train vgg16: Abstention"][0] == "48"  # 16 α and 3 rates

    total, bound = rows["All"][2], re.search(r"At most ([\d,.]+) days", text)[1]
    days = [float(each.split()[0].replace(",", "")) for each in (total, bound)]
    assert days[1] == pytest.approx(1.5 * days[0], abs=0.2)


def test_it_says_when_a_stand_in_would_be_used(tmp_path, report):
    text, rows = report(["cvar-covertype"], options(tmp_path, "standard", download=False))
    assert "Would use a stand-in for covertype" in text
    assert rows["covertype fit rules and predict"][:2] == ("12", "0")  # 4 methods and 3 seeds
