"""The verdict rule: case by case, and its error rates by simulation."""

import numpy as np
import pytest

from benchmarks.checks.statistics import World, verdict_rates
from benchmarks.claims.verdicts import Exact, Measured, evidence_to_settle, holm, verdict
from benchmarks.scoring.samples import Samples, per_seed

RUNS = 150
SELDOM = 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / RUNS)


def part(t, margin=100, seeds=100):
    """Its mean is t and its standard error 1, so its 95% interval is about t ± 2."""
    spread = np.resize([-1.0, 1.0], seeds) * np.sqrt(seeds - 1)
    return Measured("", per_seed(t + spread), "", margin)


ABSENT, OPEN = part(0, margin=5), part(0, margin=1)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (part(2.1), "supported"),
        (part(2.1, margin=0.1), "supported"),
        (part(-2.1), "contradicted"),
        (part(1, margin=3.1), "absent"),
        (part(1, margin=2.9), "inconclusive"),
        (part(1, margin=None), "inconclusive"),
        (Measured("", Samples(np.full((3, 31), np.nan)), "", np.nan), "inconclusive"),
        (Exact("", np.nan, False), "inconclusive"),
    ],
)
def test_a_part_is_judged_by_zero_and_its_margin(given, expected):
    assert given.verdict() == expected


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([], "not tested"),
        ([part(2.1), part(2.1), Exact("", 0, True)], "supported"),
        ([Exact("", 1, False), part(5)], "contradicted"),
        ([ABSENT, ABSENT], "contradicted"),
        ([ABSENT, part(-2.1)], "contradicted"),
        ([part(-2.4), OPEN], "contradicted"),
        ([part(-2.1, margin=0.1), OPEN], "inconclusive"),
        ([part(-2.1), part(5)], "contradicted"),  # Bonferroni's correction would miss this one.
        ([part(5), ABSENT, OPEN], "partly supported"),
        ([part(2.1), ABSENT], "inconclusive"),
        ([part(5), part(0, margin=2.1), OPEN], "inconclusive"),
        ([part(5), OPEN], "inconclusive"),
        ([ABSENT, OPEN], "inconclusive"),
    ],
)
def test_a_claim_is_judged_by_its_parts(parts, expected):
    assert verdict(parts) == expected


def test_holm_steps_down_and_leaves_exact_parts_out():
    assert holm([part(2.3), Exact("", 0, True), part(9), OPEN]) == [2, 1, 3, 1]


def test_one_seed_gives_no_verdict():
    random = np.random.default_rng(0)
    leads = (World(2000, seeds=seeds).lead(random, 0.3, 0.1) for seeds in (1, 2))
    assert [verdict([Measured("", each, "", 0.01)]) for each in leads] == [
        "inconclusive",
        "supported",
    ]


@pytest.mark.parametrize("parts", [1, 3])
def test_error_rates_at_no_lead_at_the_margin_and_at_twice_the_margin(parts):
    none, margin, twice = (verdict_rates([lead] * parts, World(4000), RUNS) for lead in (0, 1, 2))
    assert none["supported"] + none["partly supported"] <= SELDOM
    assert margin["contradicted"] + margin["partly supported"] <= SELDOM
    assert none["contradicted"] > 0.4
    assert twice["supported"] > 0.95


def test_a_lead_in_some_parts_alone_is_partly_supported():
    rates = verdict_rates([2, 0], World(4000), RUNS)
    assert rates["partly supported"] > 0.6
    assert rates["supported"] <= SELDOM


def test_an_open_claim_asks_for_the_evidence_that_it_lacks():
    assert evidence_to_settle([part(1.1, margin=2)]) == (400, 1)
    lead = World(400, seed_noise=0).lead(np.random.default_rng(0), 0.05, 0.05)
    few_rows = [Measured("", lead, "", 0.01)]
    assert verdict(few_rows) == "inconclusive"
    assert evidence_to_settle(few_rows).times_the_rows > 1
    assert evidence_to_settle([part(0, margin=0.01)]) is None
