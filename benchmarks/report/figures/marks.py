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
    """A bar from each row's `low` to its `high`."""
    colours = [method_style(method)["color"] for method in rows["method"]]
    axes.vlines(rows[x], rows["low"], rows["high"], colours, linewidth=0.9, alpha=0.6)


def dodge(rows: pd.DataFrame, x: str, width: float) -> pd.DataFrame:
    """Adds `x`: that column, with the methods side by side over `width` so that no bar hides one.
    Names count as 0, 1, 2, … in the order in which they appear."""
    places = rows[x] if pd.api.types.is_numeric_dtype(rows[x]) else rows[x].factorize()[0]
    order, methods = rows["method"].factorize()
    return rows.assign(x=places + width * (order - (len(methods) - 1) / 2) / len(methods))


def legend(figure: Figure, rows: pd.DataFrame, columns: int = 5, title: str = "") -> None:
    """One legend above all panels: the methods of `rows`, then any line that was given a label."""
    methods = dict(zip(rows["label"], rows["method"], strict=True))
    handles = {label: Line2D([], [], **method_style(name)) for label, name in methods.items()}
    for axes in figure.axes:
        lines, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, lines, strict=True))
    figure.legend(
        handles.values(), handles, loc="outside upper center", ncols=columns, title=title or None
    )


def powers_of_ten(axis: Axis) -> None:
    """Label a log axis in plain text, since mathematical text is off."""
    axis.set_major_formatter(lambda value, _: "10" + f"{np.log10(value):.0f}".translate(_RAISED))
    axis.set_minor_locator(NullLocator())
