"""Draws a report's figures and page from the tables in its folder. Nothing here loads torch."""

import shutil
from pathlib import Path

from benchmarks.errors import without_paths
from benchmarks.report.agreement import find_reference
from benchmarks.report.contents import Report
from benchmarks.report.formats import LEADERBOARD_TABLES, TABLES, reading
from benchmarks.report.latex import write_latex
from benchmarks.report.page import write_page
from benchmarks.report.publish import publish
from benchmarks.report.rankings import rankings


def render(folder: Path) -> dict[str, str]:
    """Returns, by figure, why any could not be drawn."""
    from benchmarks.report.kernel import execute  # Here, so that other commands start sooner.

    report = Report(folder)
    notebooks = {name: path for each in report.sections() for name, path in each.notebooks.items()}
    failures = execute(notebooks, folder / "notebooks")
    names = {folder.resolve(): "<report>"}
    errors = {name: without_paths(why, names).splitlines()[0] for name, why in failures.items()}
    for name in errors:
        for suffix in "png", "pdf":
            (folder / "figures" / f"{name}.{suffix}").unlink(missing_ok=True)
    if boards := rankings(report):
        write_latex(boards, folder / "ranking.tex")
    write_page(report, errors, find_reference())
    return errors


def redraw(folder: Path, out: Path | None = None) -> tuple[Path, dict[str, str], Path | None]:
    """Draw the report in `folder` again, in `out` or in its own place, with its tables unchanged.

    Returns the folder written, the errors of `render`, and where the report that was there went.
    """
    report = Report(folder)
    report.check()
    out, errors = out or folder, {}

    def write(staging: Path) -> None:
        for name in (
            *TABLES,
            *(each for each in LEADERBOARD_TABLES if each in report.provenance["lines"]),
        ):
            shutil.copyfile(folder / name, staging / name)
        with reading(folder):
            errors.update(render(staging))

    earlier = publish(out, write, adopt=out.resolve() == folder.resolve())
    return out, errors, earlier
