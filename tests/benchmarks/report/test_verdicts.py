"""Claims in words: the counts must lead a reader to the verdict beside them."""

import numpy as np
import pytest

from benchmarks.claims.document import judge
from benchmarks.claims.verdicts import Measured
from benchmarks.report.verdicts import across, forests, retried, shifting, split_decision
from benchmarks.scoring.samples import per_seed


def claim(*means, margin):
    """Each part has a standard error of 1."""
    spread = np.resize([-1.0, 1.0], 100) * np.sqrt(99)
    return judge([Measured("", per_seed(mean + spread), "", margin) for mean in means])


@pytest.mark.parametrize(
    ("means", "verdict", "counts", "notes"),
    [
        ((2.1, 2.1), "supported", "2 for", 0),
        ((0, 0), "contradicted", "2 absent", 0),
        ((9, 0), "partly supported", "1 for, 1 absent", 0),
        ((9, 0, 0), "inconclusive", "1 for, 2 open, after correction", 2),
        ((-2.1, 1), "inconclusive", "1 absent, 1 open, after correction", 1),
    ],
)
def test_parts_are_counted_as_the_rule_counted_them(means, verdict, counts, notes):
    judged = claim(*means, margin=2.1)
    assert (judged["verdict"], split_decision(judged)) == (verdict, counts)
    assert sum(bool(part["note"]) for part in judged["parts"]) == notes
    [plot] = forests(judged)
    assert sum(part["verdict"] == "inconclusive" for part in plot.parts) == notes


def test_runs_are_compared_by_their_parts_and_models(copy):
    def change(claims):
        [found] = (each for each in claims if each["id"] == "cost-vs-darts")
        found.update(claim(9, 0, margin=2.1))

    copy.as_real()
    first = copy.read()
    assert retried({"First": first, "Same": first}) == 0
    copy.edit_json("claims", change)
    copy.edit_json("provenance", lambda run: run["data"]["tnbc"]["model"].update(hidden=[]))
    runs = {"First": first, "Other": copy.read()}
    assert retried(runs) == 2  # Both claims of Figure 5 name TNBC here.
    cells = [row[1:] for row in across(runs).rows]
    assert ["✓ supported", "◐ partly supported (1 for, 1 absent)"] in cells


@pytest.mark.parametrize(("other", "shifts"), [((9, 0), False), ((0, 9), True), ((0, 0), False)])
def test_a_lead_that_is_gone_in_another_run_is_named_unless_the_verdict_says_so(
    copy, other, shifts
):
    def run(*means):
        report, judged = copy.read(), claim(*means, margin=2.1)
        judged["parts"] = [part | {"name": str(i)} for i, part in enumerate(judged["parts"])]
        report.claims[4].update(judged)
        return report

    copy.as_real()
    runs = {"First": run(9, 0), "Other": run(*other)}
    assert shifting(runs) == [runs["First"].claims[4]["statement"]] * shifts
