"""index.html: one file that opens offline, filled in from a report's tables."""

import json
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from benchmarks.report import rankings, views
from benchmarks.report.agreement import Agreement
from benchmarks.report.contents import Report

TEMPLATES = Environment(
    loader=PackageLoader("benchmarks.report"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.globals.update(views=views, rankings=rankings)


def write_page(report: Report, undrawn: dict[str, str], reference: Path | None) -> None:
    """`undrawn` says, by experiment, why a figure is missing although its experiment ran."""
    failed = {name: each["error"] for name, each in report.experiments.items() if each["error"]}
    errors = failed | {name: f"Its figure was not drawn. {why}" for name, why in undrawn.items()}
    images = {
        name: b64encode((report.folder / "figures" / f"{name}.png").read_bytes()).decode()
        for name in report.experiments
        if name not in errors
    }
    page = TEMPLATES.get_template("index.html").render(
        report=report,
        errors=errors,
        images=images,
        agreement=reference and Agreement(report, reference),
        resolved_profile=json.dumps(report.provenance["profile"], indent=1),
    )
    (report.folder / "index.html").write_text(page, encoding="utf-8")
