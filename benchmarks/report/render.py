"""Draws a report's figures and page from the tables in its folder."""

from pathlib import Path

from benchmarks.errors import without_paths
from benchmarks.report.agreement import find_reference
from benchmarks.report.contents import Report
from benchmarks.report.page import write_page

NOTEBOOKS = Path(__file__).with_name("notebooks")


def render(folder: Path) -> dict[str, str]:
    """Returns, by experiment, why any figure could not be drawn."""
    from benchmarks.report.kernel import execute  # Here, so that other commands start sooner.

    report = Report(folder)
    ran = [name for name, experiment in report.experiments.items() if not experiment["error"]]
    failures = execute([NOTEBOOKS / f"{name}.ipynb" for name in ran], folder / "notebooks")
    names = {folder.resolve(): "<report>"}
    errors = {name: without_paths(why, names).splitlines()[0] for name, why in failures.items()}
    for name in errors:
        for suffix in "png", "pdf":
            (folder / "figures" / f"{name}.{suffix}").unlink(missing_ok=True)
    write_page(report, errors, find_reference())
    return errors
