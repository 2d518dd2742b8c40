"""Says under a figure what it rests on, stamps it if that was generated data, and saves it."""

import textwrap
from pathlib import Path

from IPython.display import Image
from matplotlib import pyplot
from matplotlib.figure import Figure

from benchmarks.report.contents import Section
from benchmarks.report.figures.style import ALERT, MUTED


def save(figure: Figure, section: Section, name: str = "") -> Image:
    """Write figures/<name>.png and .pdf in the report's folder, and return the picture. The name
    is the experiment's, unless it has several figures."""
    if section.data:
        note = textwrap.fill(_footnote(section), round(17.5 * figure.get_figwidth()))
        figure.supxlabel(note, x=0.008, ha="left", size=7.5, color=MUTED)
    if any(data.grade == "stand-in" for data in section.data.values()):
        look = {"size": 40, "weight": "bold", "color": ALERT, "alpha": 0.18, "rotation": 14}
        figure.text(0.5, 0.5, "STAND-IN DATA", look, ha="center", va="center")
    return _write(figure, section.report.folder / "figures" / f"{name or section.id}.png")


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
    sources = []
    for data in section.data.values():
        facts = ["generated data" if data.grade == "stand-in" else f"{data.grade} data"]
        if not section.settings.empty:
            facts.append(data.model)
            if data.facts["model"] and (seeds := len(section.seeds.get(data.name, ()))):
                facts.append(f"{seeds}\N{NO-BREAK SPACE}seeds" if seeds > 1 else "one seed")
        sources.append(f"{data.full_title} ({', '.join(facts)})")
    return f"{'; '.join(sources)}. Profile:\N{NO-BREAK SPACE}{section.report.profile}."
