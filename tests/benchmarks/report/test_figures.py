import matplotlib
import nbformat
import numpy as np
import pytest
from matplotlib.text import Text

from benchmarks.config.registry import built_in
from benchmarks.experiments import EXPERIMENTS
from benchmarks.report.contents import Report
from benchmarks.report.figures import canvas
from benchmarks.report.figures.style import method_style


@pytest.fixture
def figure_of(monkeypatch):
    """Runs a notebook's cells in this process, and gives its figure unsaved."""
    matplotlib.use("agg")
    monkeypatch.setattr(canvas, "_write", lambda figure, path: matplotlib.pyplot.close(figure))

    def run(report, name):
        names = {"folder": report.folder, "experiment": name}
        for cell in nbformat.read(report.section(name).notebooks[name], 4).cells:
            if cell.cell_type == "code" and cell.id != "parameters":
                exec(cell.source, names)
        return names["figure"]

    with matplotlib.rc_context():
        yield run


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_figure_is_stamped_exactly_if_it_used_a_stand_in(figure_of, report, name):
    needs_no_real_data = name in ("fig1", "fig3", "cvar-tradeoff", "cvar-synthetic")
    assert ("STAND-IN DATA" in words(figure_of(report, name))) != needs_no_real_data


def test_a_substitute_and_a_changed_profile_are_named(figure_of, copy):
    copy.as_real()
    copy.edit_json("provenance", lambda run: run.update(changes=["max_rows=9"]))
    text = words(figure_of(copy.read(), "fig4"))
    assert "CUB-200, not iNaturalist (substitute data, frozen small CNN, 2 seeds)" in text
    assert "smoke (changed)" in text
    assert "STAND-IN" not in text


def test_points_and_bars_are_the_summarys_means_and_intervals(figure_of, report):
    rows = report.summary.query(
        "experiment == 'fig4' and metric == 'error_rate' and split == 'test' and layer == 0"
    )
    axes = figure_of(report, "fig4").axes[0]
    np.testing.assert_allclose(axes.lines[0].get_xydata(), rows[["alpha", "mean"]])
    bars = np.array(axes.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(bars, rows[["low", "high"]])


def test_matched_darts_is_marked_and_its_gap_printed(figure_of, copy):
    copy.edit_csv(
        "summary", lambda t: t.assign(mean=t["mean"].mask(t["metric"] == "accuracy_gap", 0.012))
    )
    figure = figure_of(copy.read(), "fig5")
    labels = [text.get_text() for text in figure.legends[0].texts]
    assert [label.endswith(", matched") for label in labels] == [False, True, True]
    assert "within 0.012 of LAM's" in words(figure)


def test_a_gap_that_the_lp_left_undefined_is_marked_and_the_rest_drawn(figure_of, copy):
    def spoil(table):
        table.loc[table.query("metric == 'weight_gap'").index[0], ["mean", "low", "high"]] = np.nan
        return table

    assert "no answer" not in words(figure_of(copy.read(), "oracle"))
    copy.edit_csv("summary", spoil)
    figure = figure_of(copy.read(), "oracle")
    assert "The LP gave no answer" in words(figure)
    assert len(figure.axes[0].collections[0].get_offsets()) == 5 * 4 - 1


def test_every_test_row_enters_the_cascade(figure_of, report):
    rows = report.provenance["data"]["birds"]["rows"]["test"]
    assert f"species {rows:,} in" in words(figure_of(report, "fig2"))


def test_no_two_methods_share_a_colour_or_a_marker():
    looks = [method_style(name) for name in built_in()]
    for key in "color", "marker":
        assert len({look[key] for look in [*looks, method_style("a-newcomer")]}) == len(looks) + 1
    assert method_style("darts-reward-matched") == method_style("darts-reward")


@pytest.mark.parametrize("name", ["fig4", "fig5", "fig7", "leaderboard"])
def test_an_awkward_run_is_drawn(figure_of, copy, name):
    """One seed, one α, undefined values, iNaturalist, and names that look like markup."""
    odd = r"_<b> $\x{$ {a}"

    def thin(table):
        largest = table.groupby(["experiment", "dataset"])["alpha"].transform("max")
        table = table[
            table["alpha"].isna() | (table["alpha"] == largest) | (table.dataset == "tnbc")
        ]
        undefined = (table["layer"] == 0) & (table["method"] == "lam")
        return table.assign(mean=table["mean"].mask(undefined), low=np.nan, high=np.nan)

    copy.as_real()
    copy.replace(",cub,", ",aves,")
    copy.replace('"cub"', '"aves"')
    copy.replace(",climbing,", f",{odd},")
    copy.edit_csv("summary", thin)
    copy.edit_json("provenance", lambda run: run.update(seeds=[0]))
    figure = figure_of(copy.read(), name)
    figure.draw_without_rendering()
    assert "iNaturalist Aves" in words(figure)
    assert "one seed" in words(figure)
    assert (odd in words(figure)) == (name == "leaderboard")


@pytest.mark.parametrize(
    ("name", "task", "panels"),
    [("fig5", "birds", 2), ("fig5", "tnbc", 1), ("fig7", "birds", 1), ("fig7", "svhn", 1)],
)
def test_one_data_sets_panels_can_stand_alone(figure_of, copy, name, task, panels):
    dataset = copy.read().data[task].name
    copy.edit_json("provenance", lambda run: run["experiments"][name].update(tasks=[task]))
    copy.edit_csv("summary", lambda table: table[table["dataset"] == dataset])
    assert len(figure_of(copy.read(), name).axes) == panels


def test_the_leaderboard_shows_paired_differences_from_the_best(figure_of, smoke_report):
    report = Report(smoke_report)
    gaps = report.section("leaderboard").rows("mean_cost_gap_to_best", dataset="cub")
    points, bars = figure_of(report, "leaderboard").axes[0].collections
    np.testing.assert_allclose(sorted(points.get_offsets()[:, 0]), sorted(gaps["mean"]), atol=1e-6)
    ends = np.array(bars.get_segments())[..., 0]
    np.testing.assert_allclose(np.sort(ends, 0), np.sort(gaps[["low", "high"]], 0))
