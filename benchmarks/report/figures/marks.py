"""What seaborn does not draw for us: intervals that are already computed, and a shared legend."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from benchmarks.report.figures.style import method_style

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def intervals(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    """A bar from each row's `low` to its `high`, cut to the values that its metric can take."""
    metric, low, high = rows["metric"], rows["low"], rows["high"]
    low = low.mask((low < 0) & (metric != "estimation_error"), 0)
    high = high.mask(metric.str.endswith(("rate", "accuracy", "risk")) & (high > 1), 1)
    colours = [method_style(method)["color"] for method in rows["method"]]
    axes.vlines(rows[x], low, high, colours, linewidth=0.9, alpha=0.6)


def dodge(rows: pd.DataFrame, x: str, width: float) -> pd.DataFrame:
    """Adds `x`: that column, with the methods side by side over `width` so that no bar hides one.
    Names count as 0, 1, 2, … in the order in which they appear."""
    places = rows[x] if pd.api.types.is_numeric_dtype(rows[x]) else rows[x].factorize()[0]
    order, methods = rows["method"].factorize()
    return rows.assign(x=places + width * (order - (len(methods) - 1) / 2) / len(methods))


def legend(figure: Figure, rows: pd.DataFrame, columns: int = 5) -> None:
    """One legend above all panels: the methods of `rows`, then any line that was given a label."""
    methods = dict(zip(rows["label"], rows["method"], strict=True))
    handles = {label: Line2D([], [], **method_style(name)) for label, name in methods.items()}
    for axes in figure.axes:
        lines, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, lines, strict=True))
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns)


def powers_of_ten(axis: Axis) -> None:
    """Label a log axis in plain text, since mathematical text is off."""
    axis.set_major_formatter(lambda value, _: "10" + f"{np.log10(value):.0f}".translate(_RAISED))
    axis.set_minor_locator(NullLocator())


def layer_names(count: int) -> list[str]:
    """For a bird taxonomy with this many layers."""
    ranks = ["species", "genus", "family", "order", "root"]
    return ranks if count == len(ranks) else [f"layer {layer}" for layer in range(count)]
