"""The paper's Figures 1 to 3 and Table 1, which are diagrams and not plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.report.contents import Results
from benchmarks.report.figures.marks import layer_names
from benchmarks.report.figures.style import ALERT, MUTED, PALE

_CONDITIONS = (
    "Every right prediction costs less than every wrong one.",
    "An inner node costs at most 1 plus its layer.",
    "An inner node costs the same for all leaves under it.",
    "An inner node costs the same for all other leaves.",
)


def mimicry(figure: Figure, results: Results) -> None:
    tree, names = results.details, results.details["names"]
    figure.set_figheight(4)
    layout: Any = [["tree", 1, "costs"], ["tree", 0, "costs"]]
    panels = figure.subplot_mosaic(layout, width_ratios=[1.5, 1, 1.15], height_ratios=[3, 5])
    _tree(panels["tree"], tree)
    panels["tree"].set_title("(a) The taxonomy, and each layer's game")
    for layer, (alpha, costs) in enumerate(zip(tree["alphas"], tree["layer_costs"], strict=True)):
        nodes = [name for name, at in zip(names, tree["layers"], strict=True) if at == layer]
        _matrix(panels[layer], costs, [*nodes, "abstain"], nodes)
        panels[layer].set_title(f"Layer {layer}, α = {alpha:g}")
    panels[0].set_xlabel("True class")
    _matrix(panels["costs"], tree["costs"], names, names[: len(tree["costs"][0])])
    panels["costs"].set(title="(b) The tree's cost matrix", xlabel="True leaf", ylabel="Prediction")


def conditions(figure: Figure, results: Results) -> None:
    tree, examples = results.details, results.details["examples"]
    figure.set_figheight(5.4)
    top, bottom = figure.subfigures(2, 1, height_ratios=[1, 1.6])  # type: ignore[misc]
    left, right = top.subplots(1, 2)
    _tree(left, tree)
    left.set_title("A taxonomy")
    right.set(title="Lemma 2's conditions")
    right.axis("off")
    for number, text in enumerate(_CONDITIONS, 1):
        right.text(0, 1 - 0.2 * number, f"{number}.  {text}")
    nodes = [f"{node}: {name}" for node, name in enumerate(tree["names"])]
    for axes, example in zip(bottom.subplots(1, len(examples)), examples, strict=True):
        _matrix(axes, example["costs"], nodes, nodes[: len(example["costs"][0])])
        met = "  ".join(
            f"{n} {'✓' if ok else '✗'}" for n, ok in enumerate(example["conditions"], 1)
        )
        outcome = "Decomposes" if example["decomposes"] else "Does not decompose"
        axes.set_title(example["name"])
        colour = "black" if example["decomposes"] else ALERT
        axes.set_xlabel(f"Conditions:  {met}\n{outcome}", color=colour, linespacing=1.5)


def flow(figure: Figure, results: Results) -> None:
    figure.set_figheight(4.4)
    training, cascade = figure.subplots(1, 2)
    names = layer_names(len(results.details["sizes"]))
    alpha = results.table["alpha"].max()
    training.set_title("(a) Training: one model per layer, on that layer's labels")
    cascade.set_title(f"(b) Prediction: the test rows of one seed, α = {alpha:g}")
    for axes in training, cascade:
        axes.set(xlim=(0, 1), ylim=(-0.45, len(names) - 0.55))
        axes.axis("off")
    _training(training, results, names)
    _cascade(cascade, results, names)


def _training(axes: Axes, results: Results, names: list[str]) -> None:
    details = results.details
    rows = f"{details['training_rows']:,}\ntraining rows"
    trunk = results.data["birds"].model.replace(" ", "\n", 1)
    shared = f"{rows},\nthrough one\n{trunk}" if details["frozen"] else rows
    source = _box(axes, 0.11, (len(names) - 2) / 2, shared, fill="0.95")
    for layer, size in enumerate(details["sizes"][:-1]):
        start = "starts from the leaf model" if layer else "starts from a warm-up"
        how = "a head on the shared features" if details["frozen"] else start
        text = f"{names[layer].capitalize()} model\n{size:,} classes, or abstain\n{how}"
        _arrow(axes, source, _box(axes, 0.66, layer, text), end=(0, 0.5), start=(1, 0.5))
    _box(axes, 0.66, len(names) - 1, "The root needs no model", fill="white")


def _cascade(axes: Axes, results: Results, names: list[str]) -> None:
    right, wrong, abstained = (
        results.first_seed(f"rows_{each}")["value"].astype(int).tolist()
        for each in ("right", "wrong", "abstained")
    )
    below = None
    for layer, name in enumerate(names):
        is_root = layer == len(names) - 1
        text = f"{name.capitalize()}{'' if is_root else ' model'}\n"
        text += f"rows in: {right[layer] + wrong[layer] + abstained[layer]:,}"
        box = _box(axes, 0.25, layer, text, fill="white" if is_root else PALE)
        outcome = _box(axes, 0.75, layer, f"{right[layer]:,} right\n{wrong[layer]:,} wrong", "0.95")
        _arrow(axes, box, outcome, start=(1, 0.5), end=(0, 0.5))
        axes.text(0.52, layer + 0.06, "predict", ha="center", size=8, color=MUTED)
        if below:
            _arrow(axes, below, box, start=(0.5, 1), end=(0.5, 0))
            passed = f"abstain: {abstained[layer - 1]:,}"
            axes.text(0.27, layer - 0.5, passed, va="center", size=8, color=MUTED)
        below = box


def cell_counts(figure: Figure, results: Results) -> None:
    figure.set_figheight(2.9)
    published, splits = results.details["published"], ("train", "validation", "test")
    ours = [results.rows("cells", split).set_index("leaf")["mean"] for split in splits]
    counts = np.array([[*(each[leaf] for each in ours), *published[leaf]] for leaf in published])
    lines = [["Cell type", "Train", "Validation", "Test", "Train", "Validation"]]
    for name, numbers in zip([*published, "All"], [*counts, counts.sum(0)], strict=True):
        lines.append([name, *(f"{each:,.0f}" for each in numbers)])
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(len(lines) - 0.4, -1.6))
    axes.axis("off")
    for y, line in enumerate(lines):
        for x, text in zip((0.01, 0.36, 0.5, 0.64, 0.85, 0.99), line, strict=True):
            weight = "bold" if y == 0 else "normal"
            axes.text(x, y, text, ha="right" if x > 0.01 else "left", va="center", weight=weight)
    groups = (f"This run: {results.data['tnbc'].title}", 0.29, 0.64), ("The paper", 0.78, 0.99)
    for title, left, right in groups:
        axes.text((left + right) / 2, -1, title, ha="center", va="center", weight="bold")
        axes.hlines(-0.5, left, right, "black", linewidth=0.5)
    rules = [-1.55, 0.5, len(lines) - 1.5, len(lines) - 0.45]
    axes.hlines(rules, 0, 1, "black", linewidth=[1, 0.5, 0.5, 1])


def _tree(axes: Axes, tree: dict[str, Any]) -> None:
    """Leaves in order along the bottom, and each parent above the middle of its children."""
    parents, layers, x = tree["parents"], tree["layers"], list[float]()
    for node, name in enumerate(tree["names"]):
        children = [child for child in range(node) if parents[child] == node]
        x.append(float(np.mean([x[child] for child in children])) if children else node)
        for child in children:
            axes.plot([x[child], x[node]], [layers[child], layers[node]], color=MUTED, linewidth=1)
        _box(axes, x[node], layers[node], f"{node}: {name}")
    axes.margins(0.15)
    axes.axis("off")


def _matrix(axes: Axes, costs: Any, rows: Sequence[str], columns: Sequence[str]) -> None:
    axes.pcolormesh(costs, cmap="Blues", vmin=0, vmax=2.4, edgecolor="white", linewidth=1)
    for (row, column), cost in np.ndenumerate(costs):
        axes.text(column + 0.5, row + 0.5, f"{cost:.3g}", ha="center", va="center")
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, size=8)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def _box(axes: Axes, x: float, y: float, text: str, fill: str = PALE) -> Any:
    frame = {"boxstyle": "round,pad=0.45", "facecolor": fill, "edgecolor": MUTED, "linewidth": 0.7}
    return axes.text(x, y, text, ha="center", va="center", size=8.5, bbox=frame)


def _arrow(axes: Axes, source: Any, target: Any, start: Any, end: Any) -> None:
    """Between two boxes, at points given as shares of their width and height."""
    look = {"arrowstyle": "-|>", "color": MUTED, "linewidth": 0.9, "shrinkA": 5, "shrinkB": 5}
    axes.annotate("", end, start, xycoords=target, textcoords=source, arrowprops=look)
