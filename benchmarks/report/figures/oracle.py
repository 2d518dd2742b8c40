"""The closed forms beside the LP."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.report.contents import Results
from benchmarks.report.figures import marks

_GAPS = {
    "game_gap_small_alpha": ("Game, α ≤ ½", "o", "black"),
    "game_gap_large_alpha": ("Game, α > ½", "s", "white"),
    "game_gap_class_alpha": ("Game, α per class", "^", "0.6"),
    "weight_gap": ("Trained weights", "D", "0.85"),
}
_ZERO = 1e-18  # Where a gap of 0 is drawn, since a log axis has no place for it.


def oracle(figure: Figure, results: Results) -> None:
    figure.set_figheight(4.2)
    gaps, costs, times = figure.subplots(1, 3)
    names = [data.name for data in results.data.values()]
    _gaps(gaps, results, names)
    marks.by_category(costs, results, results.rows("cost"), "dataset", names)
    costs.set(title="(b) Linear models, one seed", ylabel="Test cost", ylim=(0, None))
    for axes in gaps, costs:
        titles = [data.title for data in results.data.values()]
        axes.set_xticks(range(len(names)), titles, rotation=30, ha="right", rotation_mode="anchor")

    rows = results.rows("seconds_per_row")
    # A noisy timing's interval can reach below 0, which would stretch a log axis without end.
    rows = rows.assign(low=rows["low"].clip(lower=rows["mean"] / 10))
    marks.by_method(times, results, rows, "classes")
    times.set(title="(c) Time to solve the game", xlabel="Classes", ylabel="Seconds per row")
    times.set(xscale="log", yscale="log")
    classes = [each for each in rows["classes"].unique() if each != 100]  # It would touch 155.
    times.set_xticks(classes, [f"{each:g}" for each in classes])
    times.minorticks_off()
    marks.powers_of_ten(times.yaxis)
    marks.legend(figure, 6)


def _gaps(axes: Axes, results: Results, names: list[str]) -> None:
    for place, (metric, (label, marker, fill)) in enumerate(_GAPS.items()):
        rows = results.rows(metric)
        x = rows["dataset"].map(names.index) + 0.17 * (place - 1.5)
        y = rows["mean"].clip(lower=_ZERO)
        axes.plot(x, y, marker, color="black", mfc=fill, mew=0.7, label=label)
    axes.set(title="(a) Closed form against the LP", ylabel="Worst gap", yscale="log")
    axes.set_ylim(_ZERO / 3, max(axes.get_ylim()[1], 1e-6))
    marks.powers_of_ten(axes.yaxis)
    ticks = [_ZERO, *(10.0**power for power in range(-15, 1, 3))]
    ticks = [tick for tick in ticks if tick <= axes.get_ylim()[1]]
    axes.set_yticks(ticks, ["0", *axes.yaxis.get_major_formatter().format_ticks(ticks[1:])])
    axes.grid(False, axis="x")
