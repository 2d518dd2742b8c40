import re
import shutil

import pytest

from benchmarks.errors import InputError
from benchmarks.report import reference
from benchmarks.report.agreement import reference_runs
from benchmarks.report.reference import write_reference

README = "Before\n<!-- verdicts -->\nstale\n<!-- /verdicts -->\nAfter\n"


@pytest.fixture
def standard(copy, drawn, monkeypatch):
    monkeypatch.setattr(reference, "redraw", lambda *_: (drawn, {}, None))  # Drawing takes long.
    copy.as_real()
    copy.edit_json("provenance", lambda run: run.update(changes=[]))
    copy.replace('"name": "smoke"', '"name": "standard"')
    return copy


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "reports/reference/standard").mkdir(parents=True)
    (tmp_path / "reports/reference/standard/stale.png").touch()
    (tmp_path / "README.md").write_text(README)
    return tmp_path


def variant(standard, name):
    return type(standard)(shutil.copytree(standard.folder, standard.folder.with_name(name)))


def test_the_reference_and_the_readme_come_from_the_runs(standard, checkout):
    repeat, thorough = variant(standard, "repeat"), variant(standard, "thorough")
    repeat.edit_json("provenance", lambda run: run.update(seeds=[5, 6]))
    repeat.edit_json("claims", lambda claims: claims[4].update(verdict="contradicted"))
    thorough.replace('"name": "standard"', '"name": "thorough"')
    runs = {"standard": standard.folder, "other-seeds": repeat.folder, "thorough": thorough.folder}
    write_reference(runs, checkout)
    folder = checkout / "reports/reference"
    assert not (folder / "standard/stale.png").exists()
    assert len(list((folder / "other-seeds").iterdir())) == 2
    torch = standard.read().provenance["packages"]["torch"]
    assert f"torch=={torch}\n" in (folder / "requirements.txt").read_text()
    page = (folder / "README.md").read_text(encoding="utf-8")
    files = re.findall(r"\]\(([^#)]+)\)", page)
    assert sum(name.endswith(".png") for name in files) == 2 * 13
    assert all((folder / name).is_file() for name in files if not name.startswith(".."))
    assert r"Few \<b\> \$x\$." in page

    readme = (checkout / "README.md").read_text(encoding="utf-8")
    assert readme.startswith("Before\n<!-- verdicts -->\nOf 17 claims")
    assert readme.endswith(" of 13 |\n<!-- /verdicts -->\nAfter\n")
    assert "No iNaturalist photo was used." in readme
    assert "more errors. | ✓ supported | ✗ contradicted | ✓ supported |" in readme
    assert "16 of 17 verdicts are the same; not error-rises." in readme

    assert len(reference_runs(folder)) == 3
    shutil.rmtree(standard.folder.with_name("thorough"))
    for given in "standard", "other-seeds":
        write_reference({given: runs[given]}, checkout)
        assert (checkout / "README.md").read_text(encoding="utf-8") == readme
        assert (folder / "README.md").read_text(encoding="utf-8") == page


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("standard", lambda run: run["profile"].update(name="smoke"), "not standard"),
        ("standard", lambda run: run.update(changes=["seeds=1"]), "was changed"),
        ("standard", lambda run: run["experiments"].pop("fig6"), "it lacks fig6"),
        ("standard", lambda run: run["experiments"]["fig6"].update(error="No"), "failed in fig6"),
        ("standard", lambda run: run["data"]["svhn"].update(grade="stand-in"), "data for svhn"),
        ("other-seeds", lambda run: run.update(seeds=[1, 2]), "shares seeds"),
        ("dinov2", lambda run: None, "not dinov2"),
    ],
)
def test_a_report_that_is_unfit_is_refused(standard, checkout, name, spoil, message):
    unfit = variant(standard, "unfit")
    unfit.edit_json("provenance", spoil)
    with pytest.raises(InputError, match=message):
        write_reference({"standard": standard.folder} | {name: unfit.folder}, checkout)
    assert (checkout / "reports/reference/standard/stale.png").exists()
    assert (checkout / "README.md").read_text() == README


def test_a_readme_without_markers_is_refused(standard, checkout):
    (checkout / "README.md").write_text("No markers")
    with pytest.raises(InputError, match="needs the lines"):
        write_reference({"standard": standard.folder}, checkout)
