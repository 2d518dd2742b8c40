import pandas as pd

from benchmarks.report.contents import Report
from benchmarks.report.rankings import rankings


def test_a_leaderboard_is_sorted_and_shows_ties_and_budgets(report):
    boards = list(rankings(report))
    assert len(boards) == 6
    for data, board in boards:
        table = pd.DataFrame(board.rows, columns=board.header).set_index("Method")
        costs = report.section("leaderboard").rows("mean_cost", dataset=data.name)["mean"]
        assert [cell.split()[0] for cell in table["Mean cost"]] == [
            f"{c:.3f}" for c in sorted(costs)
        ]
        assert list(table["Rank"].str.endswith("=")) == list(table["Rank"].duplicated(keep=False))
        assert list(table["Mean cost"].str.endswith("★")) == list(table["Rank"].isin(["1", "1="]))
        assert int(table["Candidates"]["Tuned LAM"]) > int(table["Candidates"]["LAM"])


def test_a_brief_ranking_names_methods_as_the_command_does(format_1):
    [(data, board)] = rankings(Report(format_1 / "run"), brief=True)
    assert data.name == "tnbc"
    assert {row[1] for row in board.rows} == {"lam", "bayes-decoding", "climbing"}
    assert not any("α" in name for name in board.header)
