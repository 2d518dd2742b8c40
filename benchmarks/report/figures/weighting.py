"""The label-CVaR slides' three figures."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.report.contents import Results
from benchmarks.report.figures import marks
from benchmarks.report.figures.style import MUTED, method_style


def tradeoff(figure: Figure, results: Results) -> None:
    figure.set_figheight(3.3)
    panels = ("(a)", "standard", "balanced"), ("(b)", "balanced", "standard")
    for axes, (letter, trained, judged) in zip(figure.subplots(1, 2), panels, strict=True):
        rows = results.rows("estimation_error", method=trained)
        marks.series(axes, results, trained, rows["rows"], rows, label="Estimation error")
        exact = results.rows("irreducible_error", method=trained)["mean"].item()
        colour = method_style(trained)["color"]
        axes.axhline(exact, color=colour, linestyle="--", label="Irreducible error (exact)")
        axes.axhline(0, color=MUTED, linewidth=0.6)
        axes.set(title=f"{letter} Trained for {trained}, judged by {judged}", xscale="log")
        axes.set(xlabel="Training rows", ylabel="Excess risk")
        axes.set_xticks(rows["rows"], [f"{size:,.0f}" for size in rows["rows"]])
        axes.minorticks_off()
        axes.legend(loc="upper right", bbox_to_anchor=(1, 0.9))


def synthetic(figure: Figure, results: Results) -> None:
    panels = {
        "(a) Majority class": results.rows("class_risk", leaf="majority"),
        "(b) Minority class": results.rows("class_risk", leaf="minority"),
        "(c) Worst class": results.rows("worst_class_risk"),
    }
    for axes, (title, rows) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        marks.by_method(axes, results, rows, "imbalance", 0.004)
        axes.set(title=title, xlabel="Share of the majority, p", ylabel="Test risk")
        axes.set_ylim(0, None)
    exact = results.rows("minimax_risk")
    axes.plot(exact["imbalance"], exact["mean"], "k_--", linewidth=1, label="Exact minimax risk")
    marks.legend(figure)


def covertype(figure: Figure, results: Results) -> None:
    figure.set_figheight(4.2)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, letter, split in zip(panels, "ab", ("validation", "test"), strict=True):
        worst = results.rows("worst_class_risk", split).assign(leaf="Worst class")
        rows = pd.concat([results.rows("class_risk", split), worst])
        names = list(rows["leaf"].unique())
        marks.by_category(axes, results, rows, "leaf", names)
        axes.axvspan(len(names) - 1.5, len(names) - 0.5, color="0.95", zorder=0)
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_title(f"({letter}) {split.capitalize()} split")
    for method, risk in results.details["published"].items():
        label = f"{results.report.label(method)}, published worst class: {risk:g}"
        colour = method_style(method)["color"]
        panels[0].axhline(risk, color=colour, linestyle="--", linewidth=1, label=label)
    panels[0].set(ylabel="Class risk", ylim=(0, None))
    marks.legend(figure, 4)
