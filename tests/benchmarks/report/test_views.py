import pandas as pd

from benchmarks.report import views


def test_every_record_has_a_cell_of_its_own(report):
    keys = {"Split", "Method", "α", "p", "Round", "Rows", "Classes"}
    for name in report.experiments:
        section = report.section(name)
        cells = [
            cell
            for table in views.numbers(section)
            for row in table.rows
            for column, cell in zip(table.header, row, strict=True)
            if cell and column not in keys
        ]
        assert len(cells) == len(section.table), name


def test_settings_count_winners_and_edges(report):
    section = report.section("fig4")
    section.settings = pd.DataFrame(
        [
            ("lr", 0.1, "0.1 1 10", "low", 6),
            ("lr", 0.1, "0.1 1 10", "low", 6),
            ("lr", 1.0, "0.1 1 10", None, 6),
            ("temperature", 1.5, None, None, None),
            ("temperature", 0.5, None, None, None),
        ],
        columns=["setting", "value", "grid", "edge", "candidates"],
    ).assign(dataset="cub", method="lam")
    assert [row[2:] for row in views.settings(section).rows] == [
        ["lr", "0.1 (×2), 1 (×1)", "0.1, 1, 10", "2 low, 0 high, of 3", "6"],
        ["temperature", "0.5 to 1.5", "fitted", "", ""],
    ]


def test_tables_name_layers_as_figures_do(report):
    header = next(views.numbers(report.section("fig5"))).header
    assert {"non abstained accuracy, species", "non abstained accuracy, order"} <= set(header)


def test_one_seed_is_no_warning_where_only_the_oracle_used_the_data(copy):
    report = copy.read()
    for facts in report.experiments.values():
        facts["seeds"].pop("covertype", None)
    report.experiments["oracle"]["seeds"]["covertype"] = [0]
    assert views.one_seed(report) == []
    report.experiments["leaderboard"]["seeds"]["covertype"] = [0]
    assert [title.split()[0] for title in views.one_seed(report)] == ["Covertype"]
