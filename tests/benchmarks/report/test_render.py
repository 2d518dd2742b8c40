import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.errors import InputError
from benchmarks.experiments import EXPERIMENTS
from benchmarks.report.contents import NOTEBOOKS
from benchmarks.report.formats import TABLES
from benchmarks.report.kernel import execute
from benchmarks.report.render import redraw, render

FIGURES = [*EXPERIMENTS, "risk-coverage"]


def test_each_experiment_ships_one_notebook_without_outputs():
    assert {path.stem for path in NOTEBOOKS.glob("*.ipynb")} == set(FIGURES)
    for path in NOTEBOOKS.glob("*.ipynb"):
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_each_experiment_has_its_figure_and_executed_notebook(smoke_report):
    for name in FIGURES:
        assert (smoke_report / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (smoke_report / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        notebook = nbformat.read(smoke_report / f"notebooks/{name}.ipynb", 4)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert sum("image/png" in output.get("data", {}) for output in outputs) == 1


def test_no_text_names_a_path_of_this_machine(drawn):
    folders = drawn.parent, NOTEBOOKS.parents[2], Path.home()
    for path in [drawn / "index.html", *drawn.glob("notebooks/*")]:
        text = re.sub(r"[A-Za-z0-9+/]{200,}", "", path.read_text(encoding="utf-8"))  # Less images.
        assert not [each for each in folders if each.parent != each and f"{each}/" in text]


def test_a_failed_experiment_or_figure_is_shown_and_stops_no_other(copy):
    def narrow(run):
        run["experiments"] = {name: run["experiments"][name] for name in ("fig1", "fig2", "fig4")}
        run["experiments"]["fig2"]["error"] = "out of <memory>"

    copy.edit_json("provenance", narrow)
    copy.edit_json("claims", list.clear)
    copy.edit_json("details", lambda details: details["fig1"].pop("names"))
    assert render(copy.folder) == {"fig1": "KeyError: 'names'"}
    made = {path.name for path in copy.folder.glob("[fn]*/*")}
    assert made == {"fig4.png", "fig4.pdf", "fig4.ipynb"}
    page = (copy.folder / "index.html").read_text(encoding="utf-8")
    assert "out of &lt;memory&gt;" in page
    assert "Its figure was not drawn.</b> KeyError" in page
    assert page.count("<img") == 1


def test_the_kernel_is_shared_outlives_a_crash_and_loads_no_torch(tmp_path, monkeypatch):
    (tmp_path / "benchmarks").mkdir()
    (tmp_path / "benchmarks/__init__.py").write_text("raise SystemExit('the wrong package')")
    monkeypatch.chdir(tmp_path)
    sources = {
        "crash": "import os; os._exit(1)",
        "first": "from benchmarks.report.figures import canvas, diagrams, marks\n"
        "import sys, warnings; warnings.warn('names a file')",
        "second": "print('torch' in sys.modules)",
    }
    for name, source in sources.items():
        notebook = new_notebook(cells=[new_code_cell(source)])
        notebook.metadata = nbformat.read(NOTEBOOKS / "fig1.ipynb", 4).metadata
        nbformat.write(notebook, f"{name}.ipynb")
    errors = execute({name: Path(f"{name}.ipynb") for name in sources}, Path("a {b}"))
    assert list(errors) == ["crash"]
    assert nbformat.read("a {b}/first.ipynb", 4).cells[0].outputs == []
    assert nbformat.read("a {b}/second.ipynb", 4).cells[0].outputs[0].text == "False\n"


def test_a_format_1_report_opens_whole_with_its_tables_unchanged(format_1, drawn):
    assert len(list(drawn.glob("figures/*.png"))) == 13
    for name in TABLES:
        assert (drawn / name).read_bytes() == (format_1 / "reproduce" / name).read_bytes()


def test_drawing_in_place_keeps_what_the_user_edited(format_1, tmp_path):
    folder = shutil.copytree(format_1 / "run", tmp_path / "run")
    (folder / ".report.json").unlink()
    (folder / "figures").mkdir()
    for name in "leaderboard.png", "mine.png":
        (folder / "figures" / name).write_text("edited")
    assert redraw(folder) == (folder, {}, folder / "earlier/1")
    assert (folder / "figures/leaderboard.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "earlier/1/figures/leaderboard.png").read_text() == "edited"
    assert (folder / "figures/mine.png").read_text() == "edited"
    assert "Bayes decoding" in (folder / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("provenance.json", None, "holds no report"),
        ("claims.json", None, "claims.json is missing"),
        ("claims.json", lambda text: text[:99], "claims.json is damaged"),
        ("provenance.json", lambda text: b"{}", "provenance.json is damaged: it lacks 'format'"),
        ("provenance.json", lambda text: b'{"format": 99}', "use a newer lam-bench"),
        ("summary.csv", lambda text: text[:-9], "summary.csv is damaged: it stops"),
        ("summary.csv", lambda text: text.replace(b",mean,", b",x,"), "it lacks 'mean'"),
        ("summary.csv", lambda text: text.replace(b",200,", b",two,"), "summary.csv is damaged"),
    ],
)
def test_what_is_no_whole_report_is_refused_untouched(copy, name, spoil, message):
    path = copy.folder / name
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()
    before = sorted(copy.folder.iterdir())
    with pytest.raises(InputError, match=message):
        redraw(copy.folder)
    assert sorted(copy.folder.iterdir()) == before


def test_a_ranking_is_drawn_again_whole_unless_a_table_lost_lines(ranked, tmp_path):
    out, errors, _ = redraw(ranked, tmp_path)
    assert not errors
    for name in "predictions.csv", "curves.csv", "ranking.tex", "index.html":
        assert (out / name).read_bytes() == (ranked / name).read_bytes()
    assert "Which claims hold" not in (out / "index.html").read_text(encoding="utf-8")
    lines = (out / "summary.csv").read_bytes().splitlines(keepends=True)
    (out / "summary.csv").write_bytes(b"".join(lines[:9]))
    with pytest.raises(InputError, match=f"has 9 lines, and had {len(lines)}"):
        redraw(out)
