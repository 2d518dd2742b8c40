"""Says under a figure what it rests on, stamps it if that was generated data, and saves it."""

import textwrap
from pathlib import Path

from IPython.display import Image
from matplotlib import pyplot
from matplotlib.figure import Figure

from benchmarks.report.contents import Section
from benchmarks.report.figures.style import ALERT, MUTED


def save(figure: Figure, section: Section) -> Image:
    """Write figures/<id>.png and .pdf in the report's folder, and return the picture."""
    if section.data:
        note = textwrap.fill(_footnote(section), 160)
        figure.supxlabel(note, x=0.008, ha="left", size=7.5, color=MUTED)
    if any(data.grade == "stand-in" for data in section.data.values()):
        look = {"size": 40, "weight": "bold", "color": ALERT, "alpha": 0.18, "rotation": 14}
        figure.text(0.5, 0.5, "STAND-IN DATA", look, ha="center", va="center")
    return _write(figure, section.report.folder / "figures" / f"{section.id}.png")


def _write(figure: Figure, path: Path) -> Image:
    path.parent.mkdir(exist_ok=True)
    # Laid out once, for both files: the layout takes as long as the drawing.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with pyplot.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
        figure.savefig(path)
    pyplot.close(figure)
    return Image(path.read_bytes(), width=round(100 * figure.get_figwidth()))


def _footnote(section: Section) -> str:
    """A figure travels without its page, so it names its own data. It names the profile's models
    and seeds only if it rests on them, which its having chosen settings shows."""
    report, trained, sources = section.report, not section.settings.empty, []
    for data in section.data.values():
        kind = "generated data" if data.grade == "stand-in" else f"{data.grade} data"
        sources.append(f"{data.full_title} ({f'{kind}, {data.model}' if trained else kind})")
    seeds = f"{report.seeds} seeds" if report.seeds > 1 else "one seed, so no spread over seeds"
    profile = f"{report.profile}, {seeds}" if trained else report.profile
    return f"{'; '.join(sources)}. Profile:\N{NO-BREAK SPACE}{profile}."
