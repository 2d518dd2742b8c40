"""Each measured claim follows its records: it is supported one way and contradicted the other."""

import json
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.claims.document import claims_document, judge
from benchmarks.claims.sources import CLAIMS
from benchmarks.claims.sources.lam_paper import mean_heights
from benchmarks.cli.setup import perform
from benchmarks.config.options import Options
from benchmarks.experiments import EXPERIMENTS
from benchmarks.experiments.weighting import minimax_risk
from benchmarks.scoring.intervals import interval
from benchmarks.scoring.metrics import class_risks
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import Samples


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
    "profile-search": lambda k, s: 0.4 - (0.2 + s * 0.1) * (k["method"] == "lam-returned"),
    "cvar-between": lambda k, s: 0.5 - s * 0.1 * is_ours(k),
    "cvar-imbalance": lambda k, s: 0.5 - s * 0.3 * is_ours(k) * k["imbalance"],
    "cvar-covertype": lambda k, s: 0.5 - s * 0.1 * is_ours(k),
    "lp-scaling": lambda k, s: 1 if is_ours(k) else 10 + 5 * s,
}


@pytest.fixture(scope="module")
def run(smoke_report, smoke_cache):
    options = Options(smoke_cache, smoke_cache, profile="smoke", jobs=1)
    return perform([each for name, each in EXPERIMENTS.items() if name != "leaderboard"], options)


def judged(run, name, world):
    """A claim's verdict and parts, when its experiment's records have the values of `world`."""
    (claim,) = (each for each in CLAIMS if each.id == name)
    random = np.random.default_rng(0)
    planted = [
        replace(each, value=Samples(world(each.keys) + random.normal(0, 1e-6, (3, 31))))
        for each in run.findings[claim.experiment].records
        if isinstance(each.value, Samples) and "method" in each.keys
    ]
    return judge(list(claim.read(Findings(planted))))


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize(("sign", "expected"), [(1, "supported"), (-1, "contradicted")])
def test_a_verdict_follows_the_records(run, name, sign, expected):
    assert judged(run, name, lambda keys: WORLDS[name](keys, sign))["verdict"] == expected


@pytest.mark.parametrize("name", WORLDS)
def test_an_undefined_part_is_marked_and_settles_nothing(run, name):
    found = json.loads(json.dumps(judged(run, name, lambda keys: np.nan), allow_nan=False))
    assert (found["verdict"], found["reason"]) == ("inconclusive", "a part could not be computed")
    assert all(part["estimate"] is None and part["note"] for part in found["parts"])


@pytest.mark.parametrize(
    ("name", "parts", "margin", "context"),
    [
        ("layer-accuracy", 16, 0.01, 40),
        ("cost-vs-darts", 2, 0.05, 0),
        ("profile-search", 1, 0.01, 4),
        ("cost-vs-gambler", 4, 0.0475, 4),
        ("cvar-imbalance", 4, 0.02, 0),
    ],
)
def test_a_claim_has_its_parts_margins_and_context(run, name, parts, margin, context):
    found = judged(run, name, lambda keys: WORLDS[name](keys, 1))
    assert [part["margin"] for part in found["parts"]] == pytest.approx([margin] * parts, abs=1e-5)
    assert len(found["context"]) == context


def test_slopes_are_over_the_whole_range(run):
    (part,) = judged(run, "error-rises", lambda keys: 0.5 * keys["alpha"])["parts"]
    assert part["estimate"] == pytest.approx(0.5 * (0.9 - 0.1), abs=1e-5)


def test_curves_are_compared_only_where_both_exist():
    first, second = np.array([[2, 0, 1], [4, 0, 2]]), np.array([[1, 3], [1, 3]])
    assert mean_heights(first, second) == pytest.approx((3, 1.5))
    assert np.isnan(mean_heights(first, second + 5)).all()


def test_a_run_on_birds_alone_leaves_the_other_claims_untested(run):
    birds = copy(run)
    source = replace(run.tasks["birds"].source, stand_in=False)
    birds.tasks = {"birds": replace(run.tasks["birds"], source=source)}
    birds.data = run.data
    for name in "fig5", "fig7":
        assert {entry.task for entry in EXPERIMENTS[name].entries(birds)} == {"birds"}
    claims = {each["id"]: each for each in claims_document(birds)}
    assert claims["cost-vs-gambler"]["reason"] == "the run left out cifar10 and svhn"
    assert claims["cost-vs-darts"]["verdict"] == "not tested"
    assert len(claims["accuracy-vs-gambler"]["parts"]) == 16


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
    computed = [each["evidence"] for each in errata if each["evidence"]]
    assert all(text in each for text, each in zip(wanted, computed, strict=True))


def test_the_closed_form_and_the_lp_train_alike_on_five_data_sets(run):
    found = run.findings["oracle"]
    gaps = {each.keys["dataset"]: each.value for each in found.select("weight_gap")}
    assert len(gaps) == 5
    assert np.max(list(gaps.values())) < 1e-6
    ours, theirs = (found.along("dataset", "cost", method=each)[1] for each in ("lam", "lp-drl"))
    assert len(ours) == 5
    for first, second in zip(ours, theirs, strict=True):
        assert first.values == pytest.approx(second.values)


def test_estimation_error_vanishes_and_irreducible_error_does_not(run):
    found = run.findings["cvar-tradeoff"]
    _, errors = found.along("rows", "estimation_error", method="balanced")
    assert abs(errors[-1].mean) < 0.1 * found.exact("irreducible_error", method="balanced")
    assert minimax_risk(0.9) == pytest.approx(0.117, abs=5e-4)


def test_exact_risks_agree_with_those_counted_on_test_rows(run):
    for entry in EXPERIMENTS["cvar-synthetic"].entries(run):
        keys = {"method": entry.name, "imbalance": entry.imbalance}
        exact = run.findings["cvar-synthetic"].along("leaf", "class_risk", **keys)[1]
        for ours, counted in zip(exact, class_risks(run.tally(entry)), strict=True):
            _, low, high = interval(counted, 0.999)
            assert low <= ours.mean <= high


def test_matched_darts_is_near_lams_accuracy_and_never_ranked(run, smoke_report):
    _, gaps = run.findings["fig5"].along("alpha", "accuracy_gap", dataset="tnbc")
    assert np.median([gap.mean for gap in gaps]) < 0.002
    rows = (smoke_report / "results.csv").read_text(encoding="utf-8").splitlines()
    assert not any(row.startswith("leaderboard") and "matched" in row for row in rows)


def test_darts_can_be_made_to_answer_as_many_rows_as_lam(run):
    _, gaps = run.findings["fig5"].along("layer", "share_gap")
    assert len(gaps) == 16
    assert np.median([gap.mean for gap in gaps]) < 0.002


def test_the_one_alpha_is_the_nearest_to_the_target_on_validation_data(run):
    found = run.findings["fig6"]
    one = found.get("profile_gap", method="lam-one-alpha", split="validation")
    start = found.get("profile_gap", round=0, split="validation")
    assert (one.by_seed <= start.by_seed).all()
