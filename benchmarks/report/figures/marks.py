"""The marks that plots share: a method's points with their intervals, legends and axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchmarks.report.contents import Results
from benchmarks.report.figures.style import method_style

ALPHA = "Abstaining cost α"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def series(
    axes: Axes, results: Results, method: str, x: Any, rows: pd.DataFrame, **look: Any
) -> None:
    """One method's means at `x`, with a bar for each interval."""
    look = method_style(method) | {"label": results.report.label(method)} | look
    axes.plot(x, rows["mean"], **look)
    axes.vlines(x, *_bars(rows), color=look["color"], linewidth=0.9, alpha=0.6)


def _bars(rows: pd.DataFrame, suffix: str = "") -> tuple[pd.Series, pd.Series]:
    """The intervals, cut to the values that their metric can take."""
    metric, low, high = (rows[name + suffix] for name in ("metric", "low", "high"))
    is_share = metric.str.endswith(("rate", "accuracy", "risk"))
    return low.mask((low < 0) & (metric != "estimation_error"), 0), high.mask(
        is_share & (high > 1), 1
    )


def by_method(
    axes: Axes, results: Results, rows: pd.DataFrame, x: str, spread: float = 0, **look: Any
) -> None:
    """Each method against the column `x`, side by side over `spread` so that no bar hides one."""
    methods = rows.groupby("method", sort=False)
    for place, (method, own) in enumerate(methods):
        own = own.sort_values(x)
        shift = spread * (place - (len(methods) - 1) / 2) / len(methods)
        series(axes, results, str(method), own[x] + shift, own, **look)


def against(axes: Axes, results: Results, x: pd.DataFrame, y: pd.DataFrame) -> None:
    """One metric against another: a point for each method and α, with both intervals."""
    pairs = y.merge(x, on=["method", "alpha"], suffixes=("", "_x")).sort_values("alpha")
    curves = {method: pairs[pairs["method"] == method] for method in y["method"].unique()}
    for method, own in curves.items():
        series(axes, results, method, own["mean_x"], own)
    # The points set the width: with few seeds, one long bar would squeeze every curve together.
    axes.margins(x=0.15)
    axes.set_xlim(axes.get_xlim())
    for method, own in curves.items():
        colour = method_style(method)["color"]
        axes.hlines(own["mean"], *_bars(own, "_x"), colour, linewidth=0.7, alpha=0.3)


def by_category(
    axes: Axes,
    results: Results,
    rows: pd.DataFrame,
    key: str,
    names: Sequence[Any],
    spread: float = 0.6,
    **look: Any,
) -> None:
    """Unjoined points, at the place that each row's `key` has in `names`."""
    placed = rows.assign(place=rows[key].map({name: at for at, name in enumerate(names)}))
    by_method(axes, results, placed, "place", spread, linestyle="none", **look)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.grid(False, axis="x")


def legend(figure: Figure, columns: int = 5, **look: Any) -> None:
    """One legend above all panels, with each label once."""
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    # Not matplotlib's own filter, which drops any name that starts with an underscore.
    handles = {label: line for label, line in lines.items() if not label.startswith("_child")}
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns, **look)


def powers_of_ten(axis: Axis) -> None:
    """Label a log axis in plain text, since mathematical text is off."""
    axis.set_major_formatter(lambda value, _: "10" + f"{np.log10(value):.0f}".translate(_RAISED))
    axis.set_minor_locator(NullLocator())


def layer_names(count: int) -> list[str]:
    """For a bird taxonomy with this many layers."""
    ranks = ["species", "genus", "family", "order", "root"]
    return ranks if count == len(ranks) else [f"layer {layer}" for layer in range(count)]
