"""The paper's Figures 4 to 7, and the leaderboard."""

from collections.abc import Iterator
from math import ceil
from string import ascii_lowercase

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.report.contents import Results, where
from benchmarks.report.figures import marks
from benchmarks.report.figures.style import MUTED, method_style, position


def leaf_rates(figure: Figure, results: Results) -> None:
    figure.set_figheight(3.3)
    panels = {"error_rate": "(a) Error rate", "abstain_rate": "(b) Abstain rate"}
    for axes, (metric, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        rows = results.rows(metric, layer=0)
        marks.by_method(axes, results, rows, "alpha")
        axes.set(title=f"{title} of LAM's leaf layer", xlabel=marks.ALPHA, xticks=rows["alpha"])
        axes.set(ylabel="Share of test rows")


def against_darts(figure: Figure, results: Results) -> None:
    birds, cells = results.data["birds"], results.data["tnbc"]
    accuracy = results.rows("non_abstained_accuracy", dataset=birds.name)
    panels = _panels(figure, accuracy["alpha"].nunique() + 1, columns=3, height=3.5)
    gaps = results.rows("accuracy_gap")
    for alpha, rows in accuracy.groupby("alpha"):
        letter, axes = next(panels)
        _by_layer(axes, results, rows)
        axes.set(title=f"{letter} {birds.title}, α = {alpha:g}")
        axes.set(ylabel="Cumulative non-abstained accuracy")
        _print_gap(axes, where(gaps, dataset=birds.name, alpha=alpha))
    letter, axes = next(panels)
    marks.against(
        axes, results, *(results.rows(each, dataset=cells.name) for each in ("accuracy", "cost"))
    )
    axes.set(title=f"{letter} {cells.title}", xlabel="Accuracy", ylabel="Cost")
    _print_gap(axes, where(gaps, dataset=cells.name))
    marks.legend(figure, 3)


def _print_gap(axes: Axes, gaps: pd.DataFrame) -> None:
    text = f"Overall accuracy matched to within {gaps['mean'].max():.2g}"
    axes.set_title(axes.get_title("left"), pad=16)
    axes.text(0, 1.02, text, transform=axes.transAxes, size=7.5, color=MUTED, va="bottom")


def profile_search(figure: Figure, results: Results) -> None:
    titles = {
        "right_rate": "Right",
        "error_rate": "Wrong",
        "abstain_rate": "Abstained",
        "profile_gap": "Sum of the three gaps to the target",
    }
    figure.set_figheight(5)
    for axes, (metric, title) in zip(figure.subplots(2, 2).flat, titles.items(), strict=True):
        rounds, returned, target = (
            results.rows(metric, method=each) for each in ("lam", "lam-returned", "darts-target")
        )
        end = len(rounds)
        marks.series(axes, results, "lam", rounds["round"], rounds, label="LAM, by round")
        alone = {"linestyle": "none", "markersize": 7}
        marks.series(axes, results, "lam-returned", [end], returned, mec="black", **alone)
        marks.series(axes, results, "darts-target", [end + 1], target, **alone)
        colour = method_style("darts-target")["color"]
        axes.axhline(target["mean"].item(), color=colour, linestyle="--", linewidth=0.8)
        axes.set_xticks(range(end + 2), ["start", *map(str, range(1, end)), "returned", "target"])
        axes.set(title=title, xlabel="Round", ylabel="Share of test rows")
    marks.legend(figure)


def against_gambler(figure: Figure, results: Results) -> None:
    birds = results.data["birds"]
    accuracy = results.rows("cumulative_accuracy", dataset=birds.name)
    panels = _panels(figure, 2 + accuracy["alpha"].nunique(), columns=2, height=2.8)
    for data in results.data["cifar10"], results.data["svhn"]:
        letter, axes = next(panels)
        absolute = results.rows("cumulative_accuracy", dataset=data.name, layer=0)
        marks.against(axes, results, absolute, results.rows("cost", dataset=data.name))
        axes.set(title=f"{letter} {data.title}", xlabel="Absolute accuracy", ylabel="Cost")
    for alpha, rows in accuracy.groupby("alpha"):
        letter, axes = next(panels)
        _by_layer(axes, results, rows)
        axes.set(title=f"{letter} {birds.title}, α = {alpha:g}", ylabel="Cumulative accuracy")
    marks.legend(figure)


def leaderboard(figure: Figure, results: Results) -> None:
    """Side by side at each α and unjoined: so many curves would hide each other, and moving a
    rising curve sideways would make it look cheaper."""
    panels = _panels(figure, len(results.data), columns=2, height=2.8)
    for data, (letter, axes) in zip(results.data.values(), panels, strict=True):
        rows = results.rows("cost", dataset=data.name)
        rows = rows.sort_values("method", key=lambda names: names.map(position), kind="stable")
        alphas = sorted(rows["alpha"].unique())
        marks.by_category(axes, results, rows, "alpha", alphas, 0.9, markersize=3.8)
        for place in range(1, len(alphas), 2):
            axes.axvspan(place - 0.5, place + 0.5, color="0.96", zorder=0, linewidth=0)
        axes.set_xticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas])
        axes.set(title=f"{letter} {data.title}", xlabel=marks.ALPHA, ylabel="Test cost")
    marks.legend(figure, markerscale=1.5)


def _panels(figure: Figure, count: int, columns: int, height: float) -> Iterator[tuple[str, Axes]]:
    """Lettered panels in rows of `height` inches. The profile decides how many there are."""
    rows = ceil(count / columns)
    figure.set_figheight(rows * height + 0.6)
    for place in range(count):
        axes = figure.add_subplot(rows, min(columns, count), place + 1)
        yield f"({ascii_lowercase[place % 26]})", axes


def _by_layer(axes: Axes, results: Results, rows: pd.DataFrame) -> None:
    marks.by_method(axes, results, rows, "layer", 0.2)
    names = marks.layer_names(rows["layer"].nunique())
    axes.set_xticks(range(len(names)), names)
    axes.set_xlabel("Predictions up to this layer")
