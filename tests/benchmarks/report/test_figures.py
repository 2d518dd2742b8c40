import numpy as np
import pytest
from matplotlib import style
from matplotlib.text import Text

from benchmarks.config.registry import built_in
from benchmarks.report.figures import comparisons, diagrams, oracle, weighting
from benchmarks.report.figures.canvas import compose
from benchmarks.report.figures.style import RC, method_style

DRAWINGS = {
    "fig1": diagrams.mimicry,
    "fig2": diagrams.flow,
    "fig3": diagrams.conditions,
    "table1": diagrams.cell_counts,
    "fig4": comparisons.leaf_rates,
    "fig5": comparisons.against_darts,
    "fig6": comparisons.profile_search,
    "fig7": comparisons.against_gambler,
    "cvar-tradeoff": weighting.tradeoff,
    "cvar-synthetic": weighting.synthetic,
    "cvar-covertype": weighting.covertype,
    "oracle": oracle.oracle,
    "leaderboard": comparisons.leaderboard,
}


@pytest.fixture(autouse=True)
def common_style():
    with style.context(["default", RC]):
        yield


def figure_of(report, name):
    return compose(DRAWINGS[name], report.results(name))


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_figure_is_stamped_exactly_if_it_used_a_stand_in(report, name):
    needs_no_real_data = name in ("fig1", "fig3", "cvar-tradeoff", "cvar-synthetic")
    assert ("STAND-IN DATA" in words(figure_of(report, name))) != needs_no_real_data


def test_a_substitute_and_a_changed_profile_are_named(copy):
    copy.as_real()
    copy.edit_json("provenance", lambda run: run.update(changes=["max_rows=9"]))
    text = words(figure_of(copy.read(), "fig4"))
    assert "CUB-200, not iNaturalist (substitute data, frozen small CNN)" in text
    assert "smoke (changed)" in text
    assert "STAND-IN" not in text


def test_points_and_bars_are_the_summarys_means_and_intervals(report):
    rows = report.summary.query(
        "experiment == 'fig4' and metric == 'error_rate' and split == 'test' and layer == 0"
    )
    axes = figure_of(report, "fig4").axes[0]
    np.testing.assert_allclose(axes.lines[0].get_xydata(), rows[["alpha", "mean"]])
    bars = np.array(axes.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(bars, rows[["low", "high"]].clip(0, 1))


def test_matched_darts_is_marked_and_its_gap_printed(copy):
    copy.edit_csv(
        "summary", lambda t: t.assign(mean=t["mean"].mask(t["metric"] == "accuracy_gap", 0.012))
    )
    figure = figure_of(copy.read(), "fig5")
    labels = [text.get_text() for text in figure.legends[0].texts]
    assert [label.endswith(", matched") for label in labels] == [False, True, True, True, True]
    assert words(figure).count("matched to within 0.012") == 3


def test_every_test_row_enters_the_cascade(report):
    rows = report.provenance["data"]["birds"]["rows"]["test"]
    assert f"Species model rows in: {rows:,}" in words(figure_of(report, "fig2"))


def test_no_two_methods_share_a_colour_or_a_marker():
    looks = [method_style(name) for name in [*built_in(), "a-newcomer"]]
    known = [look for look in looks if look["linestyle"] == "-"]
    assert len(known) >= 15
    for key in "color", "marker":
        assert len({look[key] for look in [*known, looks[-1]]}) == len(known) + 1
    assert method_style("darts-reward-matched") == method_style("darts-reward")


@pytest.mark.parametrize("name", ["fig4", "fig5", "fig7", "leaderboard"])
def test_an_awkward_run_is_drawn(copy, name):
    """One seed, one α, undefined values, iNaturalist, and names that look like markup."""
    odd = r"_<b> $\x{$ {a}"

    def thin(table):
        table = table[table["alpha"].isna() | (table["alpha"] == 0.4) | (table.dataset == "tnbc")]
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
