"""Draws a figure in the common style, says under it what it rests on, and saves it."""

import textwrap
from collections.abc import Callable

from IPython.display import Image
from matplotlib import style
from matplotlib.figure import Figure

from benchmarks.report.contents import Results
from benchmarks.report.figures.style import ALERT, MUTED, RC

Drawing = Callable[[Figure, Results], None]
WIDTH = 9


def draw(drawing: Drawing, results: Results) -> Image:
    """Write figures/<id>.png and .pdf in the report's folder, and return the picture."""
    path = results.report.folder / "figures" / f"{results.id}.png"
    path.parent.mkdir(exist_ok=True)
    with style.context(["default", RC]):
        figure = compose(drawing, results)
        # Laid out once, for both files: the layout takes as long as the drawing.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
        figure.savefig(path)
    return Image(path.read_bytes(), width=100 * WIDTH)


def compose(drawing: Drawing, results: Results) -> Figure:
    figure = Figure((WIDTH, 3.6), dpi=170, layout="constrained")
    drawing(figure, results)
    if results.data:
        note = textwrap.fill(_footnote(results), 160)
        figure.supxlabel(note, x=0.008, ha="left", size=7.5, color=MUTED)
    if any(data.grade == "stand-in" for data in results.data.values()):
        look = {"size": 40, "weight": "bold", "color": ALERT, "alpha": 0.18, "rotation": 14}
        figure.text(0.5, 0.5, "STAND-IN DATA", look, ha="center", va="center")
    return figure


def _footnote(results: Results) -> str:
    """A figure travels without its page, so it names its own data. It names the profile's models
    and seeds only if it rests on them, which its having chosen settings shows."""
    report, trained = results.report, not results.settings.empty
    sources = "; ".join(
        f"{data.full_title} ({'generated' if data.grade == 'stand-in' else data.grade} data"
        f"{f', {data.model}' * trained})"
        for data in results.data.values()
    )
    seeds = f"{report.seeds} seeds" if report.seeds > 1 else "one seed, so no spread over seeds"
    return f"{sources}. Profile:\N{NO-BREAK SPACE}{report.profile}{f', {seeds}' * trained}."
