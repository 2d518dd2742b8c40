import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from benchmarks.report.page import write_page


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


def test_the_page_is_whole_and_offline(page, drawn):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", complaints.append)
    page.on("pageerror", complaints.append)
    page.goto((drawn / "index.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not complaints
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 13
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366
    for link in map(urlsplit, page.evaluate("[...new Set([...document.links].map(a => a.href))]")):
        assert link.scheme == "file"
        assert Path(url2pathname(link.path)).is_file()
        assert not link.fragment or page.locator(f"[id='{link.fragment}']").count() == 1


def test_the_first_screen_has_each_verdict_with_its_data_and_profile(page, drawn_copy):
    drawn_copy.as_real()
    report = drawn_copy.read()
    write_page(report, {}, None)
    page.goto((drawn_copy.folder / "index.html").as_uri())
    box = page.locator("#verdicts").bounding_box()
    assert box["y"] + box["height"] < 768
    for claim in report.claims:
        row = page.locator("#verdicts tr", has_text=claim["statement"])
        assert row.locator("a").first.get_attribute("href") == f"#{claim['experiment']}"
        assert row.locator(".verdict").inner_text().endswith(claim["verdict"])
        assert row.locator(".grade").all_inner_texts() == [each["grade"] for each in claim["data"]]
        assert row.locator("td").last.inner_text() == "smoke (changed)"
    row = page.locator("#verdicts tr", has_text="more errors")
    assert "CUB-200, not iNaturalist; frozen small CNN" in row.inner_text()
    assert page.locator(".notes q").first.inner_text() == "Few <b> $x$."


def test_what_weakens_a_run_is_said_above_the_verdicts(drawn_copy):
    def weaken(run):
        run.update(seeds=[0], changes=["max_rows=9"])
        run["data"]["tnbc"]["missing"] = "no cellData.csv"

    drawn_copy.edit_json("provenance", weaken)
    write_page(drawn_copy.read(), {}, None)
    top, rest = (
        (drawn_copy.folder / "index.html").read_text(encoding="utf-8").split('id="verdicts"')
    )
    for warning in "One seed.", "was changed", "max_rows=9", "Generated data stands in for cub":
        assert warning in top
    assert "smoke (changed)" in rest
    assert "no cellData.csv" in rest


def test_a_disagreement_with_the_reference_is_shown(drawn_copy, drawn):
    drawn_copy.edit_json("claims", lambda claims: claims[0].update(verdict="inconclusive"))
    write_page(drawn_copy.read(), {}, drawn)
    text = " ".join((drawn_copy.folder / "index.html").read_text(encoding="utf-8").split())
    assert "they disagree on 1." in text
    assert "In the reference run it is supported." in text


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
    write_page(drawn_copy.read(), {}, None)
    text = (drawn_copy.folder / "index.html").read_text(encoding="utf-8")
    assert "Climbing failed, and is not ranked: &lt;b&gt;boom" in text
    assert "Some settings of LAM diverged on cub" in text
