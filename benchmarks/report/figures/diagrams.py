"""Boxes, arrows and trees, for the figures that are diagrams."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from benchmarks.report.figures.style import MUTED, PALE


def draw_tree(axes: Axes, tree: dict[str, Any]) -> None:
    """Leaves in order along the bottom, and each parent above the middle of its children."""
    parents, layers, x = tree["parents"], tree["layers"], list[float]()
    for node, name in enumerate(tree["names"]):
        children = [child for child in range(node) if parents[child] == node]
        x.append(float(np.mean([x[child] for child in children])) if children else node)
        for child in children:
            axes.plot([x[child], x[node]], [layers[child], layers[node]], color=MUTED, linewidth=1)
        box(axes, x[node], layers[node], f"{node}: {name}")
    axes.margins(0.15)
    axes.axis("off")


def box(axes: Axes, x: float, y: float, text: str, fill: str = PALE) -> Any:
    frame = {"boxstyle": "round,pad=0.45", "facecolor": fill, "edgecolor": MUTED, "linewidth": 0.7}
    return axes.text(x, y, text, ha="center", va="center", size=8.5, bbox=frame)


def arrow(axes: Axes, source: Any, target: Any, start: Any, end: Any) -> None:
    """Between two boxes, at points given as shares of their width and height."""
    look = {"arrowstyle": "-|>", "color": MUTED, "linewidth": 0.9, "shrinkA": 5, "shrinkB": 5}
    axes.annotate("", end, start, xycoords=target, textcoords=source, arrowprops=look)
