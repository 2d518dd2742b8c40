from benchmarks.report.agreement import Agreement


def outcomes(copy, reference):
    rows = Agreement(copy.read(), reference).numbers().rows
    return {(title, data.removesuffix(" stand-in")): text for title, data, text in rows}


def test_a_run_agrees_with_itself(copy, report):
    assert all(text.endswith("are equal.") for text in outcomes(copy, report).values())


def test_only_claims_that_both_runs_tested_are_compared(copy, report):
    copy.as_real()
    copy.edit_json("claims", lambda claims: claims[0].update(verdict="contradicted"))
    agreement = Agreement(copy.read(), report)
    assert set(agreement.verdicts) == {claim["id"] for claim in report.claims if claim["parts"]}
    assert agreement.differing == ["lemma-1"]


def test_changed_numbers_are_counted_once_each(copy, report):
    def shift(table):
        rows = table.query("experiment == 'fig4' and metric == 'cost' and split == 'test'").index
        table.loc[rows, "mean"] += [1e-4, 2]
        return table

    copy.edit_csv("summary", shift)
    assert outcomes(copy, report)["Errors and abstentions against α", "CUB-200"] == (
        "Of 36 values, 34 are equal, 1 more lie within the reference's interval, and 1 outside "
        "it. The largest difference is 2, in cost."
    )


def test_other_data_or_settings_stop_the_comparison_for_that_data_set_alone(copy, report):
    def change(run):
        run["data"]["tnbc"]["file_digest"] = "other"
        run["profile"]["recipes"]["power"]["hidden"] = [3]

    copy.edit_json("provenance", change)
    found = outcomes(copy, report)
    assert found["Leaderboard", "TNBC"] == "Not compared: the data differs."
    assert found["Leaderboard", "Synthetic task"] == "Not compared: the settings differ."
    assert found["Leaderboard", "CUB-200"].endswith("are equal.")
