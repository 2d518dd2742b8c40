import json

import numpy as np
import pandas as pd

from benchmarks.report.contents import Report


def test_format_1_gets_every_key_of_format_2(report, smoke_report):
    new = Report(smoke_report)
    assert (report.format, new.format) == (1, 2)
    assert set(new.provenance) <= set(report.provenance)
    assert set(new.experiments["fig4"]) <= set(report.experiments["fig4"])
    assert set(new.data["birds"].facts) <= set(report.data["birds"].facts)
    assert set(new.data["birds"].facts["model"]) <= set(report.data["birds"].facts["model"])
    assert set(new.claims[0]) <= set(report.claims[0])


def test_nothing_is_invented(report):
    assert report.provenance["date"] is None
    assert not report.provenance["summaries"]
    written = json.loads((report.folder / "claims.json").read_text(encoding="utf-8"))
    for old, claim in zip(written, report.claims, strict=True):
        assert (claim["verdict"], claim["context"], claim["to_settle"]) == (old["verdict"], [], "")
        for before, part in zip(old["parts"], claim["parts"], strict=True):
            assert before.items() <= part.items()
            assert part.get("margin") is None


def test_intervals_are_only_cut_to_their_range(report):
    old, new = pd.read_csv(report.folder / "summary.csv"), report.summary
    np.testing.assert_array_equal(new["mean"], old["mean"])
    risks = old["metric"] == "worst_class_risk"
    assert old["high"][risks].max() > 1
    np.testing.assert_array_equal(
        new[risks][["low", "high"]], old[risks][["low", "high"]].clip(0, 1)
    )


def test_a_tick_beside_a_corrected_interval_that_holds_zero_is_explained(copy):
    def weaken(claims):
        claims[3]["parts"][0].update(verdict="supported", corrected_low=-1)

    copy.edit_json("claims", weaken)
    assert "holds zero" in copy.read().claims[3]["parts"][0]["note"]
