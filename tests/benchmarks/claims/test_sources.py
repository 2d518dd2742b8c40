"""Each measured claim follows its records: it is supported one way and contradicted the other."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.claims.sources import CLAIMS
from benchmarks.claims.verdicts import verdict
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.experiments import EXPERIMENTS
from benchmarks.experiments.weighting import minimax_risk
from benchmarks.scoring.records import Findings


def is_ours(keys):
    return keys["method"] in ("lam", "lcvar", "lhcvar")


# For each claim, the records' values in a world where it holds (s = 1) or is reversed (s = -1).
WORLDS = {
    "error-rises": lambda k, s: 0.5 + s * 0.3 * k["alpha"],
    "abstention-falls": lambda k, s: 0.5 - s * 0.3 * k["alpha"],
    "layer-accuracy": lambda k, s: 0.5 + s * 0.1 * is_ours(k),
    "accuracy-vs-gambler": lambda k, s: 0.5 + s * 0.1 * is_ours(k),
    "cost-vs-darts": lambda k, s: 0.5 - (s if k["alpha"] <= 0.15 else -9 * s) * 0.1 * is_ours(k),
    "cost-vs-gambler": lambda k, s: k["alpha"] - s * 0.1 * is_ours(k) * (k["metric"] == "cost"),
    "profile-search": lambda k, s: 0.1 - s * 0.05 * (k["method"] == "lam-returned"),
    "cvar-between": lambda k, s: 0.5 - s * 0.1 * is_ours(k),
    "cvar-imbalance": lambda k, s: 0.5 - s * 0.3 * is_ours(k) * k["imbalance"],
    "cvar-covertype": lambda k, s: 0.5 - s * 0.1 * is_ours(k),
    "lp-scaling": lambda k, s: 1 if is_ours(k) else 10 + 5 * s,
}


@pytest.fixture(scope="module")
def outcomes(smoke_report, smoke_cache):
    options = Options(smoke_cache, smoke_cache, profile="smoke", jobs=1)
    return perform(
        [each for name, each in EXPERIMENTS.items() if name != "leaderboard"], options
    ).findings


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize(("sign", "expected"), [(1, "supported"), (-1, "contradicted")])
def test_a_verdict_follows_the_records(outcomes, name, sign, expected):
    (claim,) = (each for each in CLAIMS if each.id == name)
    random = np.random.default_rng(0)
    planted = [
        replace(
            each, samples=WORLDS[name](each.keys, sign) + random.normal(0, 1e-6, each.samples.shape)
        )
        for each in outcomes[claim.experiment].records
        if each.samples.ndim and "method" in each.keys
    ]
    assert verdict(list(claim.parts(Findings(planted)))) == expected


def test_stand_ins_give_no_verdict_where_real_data_is_needed(smoke_report):
    claims = json.loads((smoke_report / "claims.json").read_text(encoding="utf-8"))
    verdicts = {each["id"]: each["verdict"] for each in claims}
    assert len(verdicts) == 17
    untested = {name for name, each in verdicts.items() if each == "not tested"}
    assert untested == set(WORLDS) - {"cvar-between", "cvar-imbalance", "lp-scaling"}
    for name in "lemma-1", "theorem-1", "cvar-dual", "irreducible-error":
        assert verdicts[name] == "supported"
    assert verdicts["lemma-2"] == verdicts["cvar-lambda"] == "contradicted"


def test_the_errata_compute_their_counter_examples(smoke_report):
    errata = json.loads((smoke_report / "errata.json").read_text(encoding="utf-8"))
    wanted = ["right leaf costs 1", "4 conditions of 4", "0.429", "0.55", "0.767"]
    assert all(text in each["evidence"] for text, each in zip(wanted, errata, strict=False))


def test_the_closed_form_and_the_lp_train_alike_on_five_data_sets(outcomes):
    found = outcomes["oracle"]
    datasets, gaps = found.along("dataset", "weight_gap")
    assert len(set(datasets)) == 5
    assert gaps.max() < 1e-6
    ours, theirs = (found.select("cost", method=each) for each in ("lam", "lp-drl"))
    assert len(ours) == 5
    for first, second in zip(ours, theirs, strict=True):
        assert first.samples == pytest.approx(second.samples)


def test_estimation_error_vanishes_and_irreducible_error_does_not(outcomes):
    found = outcomes["cvar-tradeoff"]
    _, errors = found.along("rows", "estimation_error", method="balanced")
    assert abs(errors[..., -1].mean()) < 0.1 * found.get("irreducible_error", method="balanced")
    assert minimax_risk(0.9) == pytest.approx(0.117, abs=5e-4)


def test_matched_darts_is_near_lams_accuracy_and_never_ranked(outcomes, smoke_report):
    _, gaps = outcomes["fig5"].along("alpha", "accuracy_gap", dataset="tnbc")
    assert np.median(gaps) < 0.002
    rows = (smoke_report / "results.csv").read_text(encoding="utf-8").splitlines()
    assert not any(row.startswith("leaderboard") and "matched" in row for row in rows)
