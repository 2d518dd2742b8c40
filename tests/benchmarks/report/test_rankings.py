import pandas as pd
import pytest

from benchmarks.report.contents import Report
from benchmarks.report.rankings import rankings, standings, what_beats_lam


def frame(table):
    return pd.DataFrame(table.rows, columns=table.header, dtype=object).set_index("Method")


def test_a_ranking_is_sorted_and_shows_ties_and_budgets(report):
    boards = rankings(report)
    assert len(boards) == 6
    for board in boards:
        table = frame(board.table())
        costs = report.section("leaderboard").rows("mean_cost", dataset=board.data.name)["mean"]
        assert [cell.mean for cell in table["Cost"]] == [f"{cost:.4f}" for cost in sorted(costs)]
        assert list(table["Rank"].str.endswith("=")) == list(table["Rank"].duplicated(keep=False))
        assert [cell.is_best for cell in table["Cost"]] == list(table["Rank"].isin(["1", "1="]))
        assert int(table["Candidates"]["Tuned LAM"]) > int(table["Candidates"]["LAM"])


def test_the_standings_count_cheaper_methods_whatever_lams_rank(report):
    for board in rankings(report):
        costs = report.section("leaderboard").rows("mean_cost", dataset=board.data.name)
        costs = costs.set_index("method")["mean"]
        board.ranks["lam"] = 1
        assert standings([board]).rows[0][-1] == f"{(costs < costs['lam']).sum()} of 13"


def test_a_small_ranking_in_words(format_1):
    [board] = rankings(Report(format_1 / "run"))
    assert [row[:2] for row in board.table(brief=True).rows] == [
        ["1", "bayes-decoding"],
        ["2=", "climbing"],
        ["2=", "lam"],
    ]
    assert board.outcome().startswith("Bayes decoding has the least cost, 0.1214 [")
    assert what_beats_lam([board]).endswith("Bayes decoding on TNBC stand-in by 6.7%.")
    board.ranks["lam"] = 1
    assert board.outcome().endswith("cannot tell it from LAM.")
    assert what_beats_lam([board]).startswith("Nothing")


def test_each_method_has_its_paired_difference_from_lam(ranked):
    [board] = rankings(Report(ranked))
    table = frame(board.table())
    costs = table["Cost"].map(lambda cell: cell.numbers[0])
    for method, gap in table["Cost − LAM's"].items():
        assert gap.numbers[0] == pytest.approx(costs[method] - costs["LAM"], abs=1e-6)
    assert [each.title for each in board.by_alpha()] == [
        "Cost",
        "Cost − the best's",
        "Cost − LAM's",
    ]
