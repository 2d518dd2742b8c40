import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest

from benchmarks.report.contents import Report
from benchmarks.report.page import write_page

NO_REFERENCE = Path(__file__).parent


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}, offline=True) as context:
        yield context.new_page()


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("source", ["drawn", "smoke_report", "ranked"])
def test_the_page_is_whole_and_offline_and_fits(page, request, source, width):
    folder, requests, complaints = request.getfixturevalue(source), [], []
    page.set_viewport_size({"width": width, "height": 800})
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", complaints.append)
    page.on("pageerror", complaints.append)
    page.goto((folder / "index.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not complaints
    shown = page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
    assert shown == len(list(folder.glob("figures/*.png"))) > 1
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("table").count() == page.locator("a.csv").count()
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    for link in map(urlsplit, page.evaluate("[...new Set([...document.links].map(a => a.href))]")):
        assert link.scheme == "file"
        assert Path(url2pathname(link.path)).is_file()
        assert not link.fragment or ids.count(link.fragment) == 1


def test_the_first_screen_says_what_held_and_each_claim_has_its_own_place(page, drawn_copy):
    drawn_copy.as_real()
    change = {"verdict": "contradicted", "data": [{"dataset": "tnbc", "grade": "substitute"}]}
    drawn_copy.edit_json("claims", lambda claims: claims[7].update(change))
    report = drawn_copy.read()
    write_page(report, {}, NO_REFERENCE)
    page.goto((drawn_copy.folder / "index.html").as_uri())
    box = page.locator("#glance").bounding_box()
    assert box["y"] + box["height"] < 768
    assert "LAM costs less than DARTS" in page.locator("#glance p", has_text="Did not").inner_text()
    assert "Bayes decoding on" in page.locator("#glance p", has_text="What beats").inner_text()
    for claim in report.claims:
        row = page.locator("#verdicts tr", has_text=claim["statement"])
        assert row.locator(".verdict").inner_text().endswith(claim["verdict"])
        target = page.locator(row.locator("a").get_attribute("href"))
        assert target.locator("b").first.inner_text() == claim["statement"]
    titles = page.locator("#cost-vs-darts .caption b").all_text_contents()
    assert set(titles) == {"", "TNBC"}
    row = page.locator("#verdicts tr", has_text="more errors")
    assert "CUB-200, not iNaturalist (substitute); frozen small CNN" in row.inner_text()
    assert page.locator(".notes q").first.inner_text() == "Few <b> $x$."


def test_a_forest_plot_puts_zero_the_margin_and_the_interval_on_one_scale(page, smoke_report):
    [claim] = (each for each in Report(smoke_report).claims if each["id"] == "cvar-between")
    part = claim["parts"][0]
    page.goto((smoke_report / "index.html").as_uri())
    plot = page.locator("#cvar-between .part svg").first
    marks = (".zero", "x1"), (".margin", "x1"), (".bar", "x1"), (".bar", "x2"), ("circle", "cx")
    places = [float(plot.locator(mark).get_attribute(x).strip("%")) for mark, x in marks]
    values = [0, part["margin"], part["low"], part["high"], part["estimate"]]
    assert np.corrcoef(places, values)[0, 1] > 0.9999


def test_what_weakens_a_run_is_said_above_the_verdicts(drawn_copy):
    def weaken(run):
        run.update(seeds=[0], changes=["max_rows=9"])
        run["data"]["tnbc"]["missing"] = "no cellData.csv"

    drawn_copy.edit_json("provenance", weaken)
    write_page(drawn_copy.read(), {}, NO_REFERENCE)
    top, rest = (
        (drawn_copy.folder / "index.html").read_text(encoding="utf-8").split('id="verdicts"')
    )
    for warning in "One seed", "was changed", "max_rows=9", "Generated data stands in for cub":
        assert warning in top
    assert "no cellData.csv" in rest


def test_a_disagreement_with_the_reference_is_shown(drawn_copy, drawn, tmp_path):
    (tmp_path / "standard").symlink_to(drawn)
    drawn_copy.edit_json("claims", lambda claims: claims[0].update(verdict="inconclusive"))
    write_page(drawn_copy.read(), {}, tmp_path)
    text = " ".join((drawn_copy.folder / "index.html").read_text(encoding="utf-8").split())
    assert "they disagree on 1." in text
    assert text.count("≠ reference: supported") == 1
    assert "date not recorded, commit bc7b008" in text
    assert "In the reference run it is supported." in text


def test_the_first_screen_names_the_verdicts_that_vary_between_reference_runs(
    drawn_copy, drawn, tmp_path
):
    def change(claims):
        for claim in claims:  # The other run did not test the first of these.
            if claim["id"] in ("error-rises", "cvar-between"):
                claim.update(verdict="contradicted")

    def glance():
        write_page(drawn_copy.read(), {}, reference)
        page = (drawn_copy.folder / "index.html").read_text(encoding="utf-8")
        return " ".join(page.partition('id="glance"')[2].partition("</div>")[0].split())

    (reference := tmp_path / "reference").mkdir()
    (reference / "standard").symlink_to(drawn)
    assert "Other models" not in glance()
    (reference / "thorough").symlink_to(drawn_copy.folder)
    assert "varies for none." in glance()
    drawn_copy.edit_json("claims", change)
    varying = glance().partition("varies for 1:")[2]
    assert "the minority.</q> <small>supported, or contradicted</small>" in varying


def test_a_crashed_method_and_a_diverged_setting_are_named(drawn_copy):
    def diverge(table):
        table.loc[table.query("experiment == 'leaderboard'").index[0], "setting"] = "diverged"
        return table

    failures = {"climbing": "<b>boom"}
    drawn_copy.edit_csv("settings", diverge)
    drawn_copy.edit_csv("summary", lambda table: table[table["method"] != "climbing"])
    drawn_copy.edit_json(
        "provenance", lambda run: run["experiments"]["leaderboard"].update(failures=failures)
    )
    write_page(drawn_copy.read(), {}, NO_REFERENCE)
    text = (drawn_copy.folder / "index.html").read_text(encoding="utf-8")
    assert "Climbing failed, and is not ranked: &lt;b&gt;boom" in text
    assert "Some settings of LAM diverged on cub" in text


def test_a_part_that_could_not_be_computed_is_marked_and_the_rest_shown(page, drawn_copy):
    def spoil(claims):
        claims[2]["parts"][0].update(estimate=None, verdict="inconclusive")
        claims[3]["parts"][0].update(dict.fromkeys(["estimate", "low", "high"]))

    drawn_copy.edit_json("claims", spoil)
    write_page(drawn_copy.read(), {}, NO_REFERENCE)
    page.goto((drawn_copy.folder / "index.html").as_uri())
    assert "seeded games: n/a" in page.locator("#theorem-1").inner_text()
    assert "n/a" in page.locator("#lp-scaling .part").first.inner_text()
    assert page.locator("#cvar-between circle").count() == 4
