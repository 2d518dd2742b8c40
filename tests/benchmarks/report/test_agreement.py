from benchmarks.report.agreement import Agreement


def outcomes(copy, reference):
    report = copy.read()
    rows = Agreement(report, reference).numbers().rows
    return {name: text for name, (_, text) in zip(report.experiments, rows, strict=True)}


def test_a_run_agrees_with_itself(copy, report):
    assert all(text.endswith("are equal.") for text in outcomes(copy, report.folder).values())


def test_only_claims_that_both_runs_tested_are_compared(copy, report):
    copy.as_real()
    copy.edit_json("claims", lambda claims: claims[0].update(verdict="contradicted"))
    agreement = Agreement(copy.read(), report.folder)
    assert set(agreement.verdicts) == {claim["id"] for claim in report.claims if claim["parts"]}
    assert agreement.differing == ["lemma-1"]


def test_a_changed_number_is_found(copy, report):
    def shift(table):
        table.loc[table.index[table["experiment"] == "table1"][0], "mean"] += 2
        return table

    copy.edit_csv("summary", shift)
    assert outcomes(copy, report.folder)["table1"] == (
        "Of 18 values, 17 are equal and 17 lie within the reference's interval. "
        "The largest difference is 2, in cells."
    )


def test_other_data_or_settings_leave_verdicts_alone_where_they_matter(copy, report):
    def change(run):
        run["data"]["tnbc"]["file_digest"] = "other"
        run["profile"]["recipes"]["power"]["hidden"] = [3]

    copy.edit_json("provenance", change)
    found = outcomes(copy, report.folder)
    assert found["fig5"].startswith("Verdicts alone: the data differs (TNBC")
    assert found["cvar-synthetic"] == "Verdicts alone: the settings differ."
    assert found["fig4"].endswith("are equal.")
