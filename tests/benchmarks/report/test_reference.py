import re

import pytest

from benchmarks.config.profile import load_profile
from benchmarks.errors import InputError
from benchmarks.report.agreement import Agreement
from benchmarks.report.reference import write_reference

README = "Before\n<!-- verdicts -->\nstale\n<!-- /verdicts -->\nAfter\n"


@pytest.fixture
def standard(drawn_copy):
    copy = drawn_copy
    copy.as_real()
    profile = load_profile("standard").model_dump(mode="json")
    copy.edit_json("provenance", lambda run: run.update(profile=profile))
    return copy


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "reports/reference").mkdir(parents=True)
    (tmp_path / "reports/reference/stale.png").touch()
    (tmp_path / "README.md").write_text(README)
    return tmp_path


def test_the_reference_and_the_readme_come_from_the_report(standard, checkout):
    write_reference(standard.folder, checkout)
    folder, report = checkout / "reports/reference", standard.read()
    assert not (folder / "stale.png").exists()
    assert f"torch=={report.provenance['packages']['torch']}\n" in (
        (folder / "requirements.txt").read_text()
    )
    page = (folder / "README.md").read_text(encoding="utf-8")
    files = re.findall(r"\]\(([^#)]+)\)", page)
    assert sum(name.endswith(".png") for name in files) == 13
    assert all((folder / name).is_file() for name in files)
    assert r"Few \<b\> \$x\$." in page
    for claim in report.claims:
        assert re.search(rf"{re.escape(claim['statement'])}\].*;{claim['verdict']}", page)

    readme = (checkout / "README.md").read_text(encoding="utf-8")
    assert readme.startswith("Before\n<!-- verdicts -->\nOf 17 claims")
    assert "LAM's rank by mean cost" in readme
    assert readme.endswith(").\n<!-- /verdicts -->\nAfter\n")
    assert "No iNaturalist photo was used." in readme
    assert "more errors. | ✓&nbsp;supported | CUB-200, not iNaturalist (substitute)" in readme
    assert len(Agreement(report, folder).verdicts) == 17


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: run["profile"].update(name="smoke"), "not the standard one"),
        (lambda run: run["profile"].update(seeds=1), "not the standard one"),
        (lambda run: run["experiments"].pop("fig6"), "it lacks fig6"),
        (lambda run: run["data"]["svhn"].update(grade="stand-in"), "no real data for svhn"),
    ],
)
def test_any_other_report_is_refused(standard, checkout, spoil, message):
    standard.edit_json("provenance", spoil)
    with pytest.raises(InputError, match=message):
        write_reference(standard.folder, checkout)
    assert (checkout / "reports/reference/stale.png").exists()
    assert (checkout / "README.md").read_text() == README


@pytest.mark.parametrize(
    ("name", "message"), [("figures/fig4.png", "it lacks fig4"), ("index.html", "no finished")]
)
def test_an_unfinished_report_is_refused(standard, checkout, name, message):
    (standard.folder / name).unlink()
    with pytest.raises(InputError, match=message):
        write_reference(standard.folder, checkout)


def test_a_readme_without_markers_is_refused(standard, checkout):
    (checkout / "README.md").write_text("No markers")
    with pytest.raises(InputError, match="needs the lines"):
        write_reference(standard.folder, checkout)
