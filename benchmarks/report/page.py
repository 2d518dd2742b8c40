"""index.html: one file that opens offline, filled in from a report's tables."""

import json
import re
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from benchmarks.report import rankings, text, verdicts, views
from benchmarks.report.agreement import Agreement, reference_runs
from benchmarks.report.contents import Report
from benchmarks.report.formats import read_document

TEMPLATES = Environment(
    loader=PackageLoader("benchmarks.report"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.globals.update(rankings=rankings, text=text, verdicts=verdicts, views=views)


class _Files:
    """The files beside the page, as its templates ask for them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tables: dict[str, text.TextTable] = {}

    def csv(self, table: text.TextTable, name: str) -> str:
        """Write a table, once, and return the link to it."""
        stem = "-".join(re.findall(r"[a-z0-9]+", f"{name} {table.title}".lower()))[:80]
        link, copies = f"tables/{stem}.csv", 1
        while self._tables.setdefault(link, table) != table:
            copies += 1
            link = f"tables/{stem}-{copies}.csv"
        (self.folder / "tables").mkdir(exist_ok=True)
        table.write_csv(self.folder / link)
        return link

    def image(self, figure: str) -> str:
        return b64encode((self.folder / "figures" / f"{figure}.png").read_bytes()).decode()

    def cells(self, figure: str) -> list[tuple[str, str]]:
        """The kind and text of each cell of a figure's notebook."""
        notebook = read_document(self.folder / "notebooks" / f"{figure}.ipynb")
        return [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]


def write_page(report: Report, undrawn: dict[str, str], reference: Path) -> None:
    """`undrawn` says, by figure, why it is missing although its experiment ran."""
    runs = reference_runs(reference)
    standard = runs.get("Standard")
    page = TEMPLATES.get_template("ranking.html" if report.is_ranking else "claims.html").render(
        report=report,
        sections={section.id: section for section in report.sections()},
        boards=rankings.rankings(report),
        undrawn=undrawn,
        files=_Files(report.folder),
        runs=runs,
        agreement=standard and Agreement(report, standard),
        resolved_profile=json.dumps(report.provenance["profile"], indent=1),
    )
    (report.folder / "index.html").write_text(page, encoding="utf-8")
