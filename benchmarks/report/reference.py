"""Makes reports/reference/ and the README's verdicts from the tables of finished runs.

Run it in a checkout, as `python -m benchmarks.report.reference`.
"""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from PIL import Image

from benchmarks import ROOT
from benchmarks.errors import InputError
from benchmarks.experiments import EXPERIMENTS
from benchmarks.report.agreement import REFERENCE, RUNS, Agreement, reference_runs
from benchmarks.report.contents import Report, where
from benchmarks.report.page import TEMPLATES
from benchmarks.report.rankings import rankings
from benchmarks.report.render import redraw

MAX_BYTES = 4_500_000
_BLOCK = re.compile(r"(?<=<!-- verdicts -->).*?(?=<!-- /verdicts -->)", re.DOTALL)
# Every value is escaped, so that a label is never read as markup, mathematics or a table's bar.
_MARKDOWN = TEMPLATES.overlay(
    finalize=lambda value: re.sub(r"[\\`*_<>\[\]|$&~]", r"\\\g<0>", str(value))
)


def write_reference(folders: dict[str, Path], checkout: Path) -> None:
    """`folders` has a report for any of `RUNS`. A run that is left out keeps its committed copy.
    Nothing in `checkout` changes unless every report is fit for its place."""
    readme, target = checkout / "README.md", checkout / REFERENCE
    reports = {name: Report(folder) for name, folder in folders.items()}
    standard = reports.get("standard") or Report(target / "standard")
    for name, report in reports.items():
        report.check()
        if faults := _faults(name, report, standard):
            raise InputError(f"{report.folder} cannot be the {name} run: {'; '.join(faults)}")
    text = readme.read_text(encoding="utf-8") if readme.exists() else ""
    if not _BLOCK.search(text):
        raise InputError(f"{readme} needs the lines <!-- verdicts --> and <!-- /verdicts -->")
    with TemporaryDirectory() as temporary:
        staging = Path(temporary, "reference")
        for name in RUNS:
            if name in reports:
                _keep(name, reports[name], staging / name)
            elif (target / name).exists():
                shutil.copytree(target / name, staging / name)
        verdicts = _describe(staging)
        size = sum(path.stat().st_size for path in staging.rglob("*") if path.is_file())
        if size >= MAX_BYTES:
            raise InputError(f"the reference would take {size:,} bytes; the limit is {MAX_BYTES:,}")
        for name in RUNS:
            shutil.rmtree(target / name, ignore_errors=True)
        shutil.copytree(staging, target, dirs_exist_ok=True)
    readme.write_text(_BLOCK.sub(lambda _: f"\n{verdicts}", text), encoding="utf-8")


def _faults(name: str, report: Report, standard: Report) -> list[str]:
    profile, experiments = report.provenance["profile"]["name"], report.experiments
    wanted = "standard" if name == "other-seeds" else name
    lacking = [each for each in EXPERIMENTS if each not in experiments]
    failed = [each for each, facts in experiments.items() if facts["error"] or facts["failures"]]
    unreal = [
        each.name for each in report.data_sets if each.grade not in ("official", "substitute")
    ]
    shared = [
        data.name for data in report.data_sets if {*report.seeds(data)} & {*standard.seeds(data)}
    ]
    checks = {
        f"its profile is not {wanted}": profile != wanted,
        "its profile was changed": name == "standard" and report.provenance["changes"],
        f"it lacks {', '.join(lacking)}": name == "standard" and lacking,
        f"something failed in {', '.join(failed)}": failed,
        f"it has no real data for {', '.join(unreal)}": unreal,
        f"it shares seeds with the standard run, on {', '.join(shared)}": (
            name == "other-seeds" and shared
        ),
    }
    return [fault for fault, found in checks.items() if found]


def _keep(name: str, report: Report, folder: Path) -> None:
    """A run's verdicts. Unless only its seeds differ, also its numbers and its figures."""
    folder.mkdir(parents=True)
    numbers = [] if name == "other-seeds" else ["summary.csv", "timings.csv"]
    for file in "claims.json", "provenance.json", *numbers:
        shutil.copyfile(report.folder / file, folder / file)
    if name == "standard":  # With these, the reference's pages can be written from it alone.
        for file in "details.json", "errata.json":
            shutil.copyfile(report.folder / file, folder / file)
        settings = where(report.settings, experiment="leaderboard", seed=0)
        settings.to_csv(folder / "settings.csv", index=False)
    if not numbers:
        return
    (folder / "figures").mkdir()
    with TemporaryDirectory() as temporary:
        drawn, errors, _ = redraw(report.folder, Path(temporary))
        if errors:
            raise InputError(f"{report.folder} has figures that cannot be drawn: {errors}")
        for path in drawn.glob("figures/*.png"):
            with Image.open(path) as image:
                # A palette takes a third of the space, and line art needs no more colours.
                small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
                small.save(folder / "figures" / path.name, optimize=True)


def _describe(folder: Path) -> str:
    """Write the reference's own README and requirements, and return the main README's block."""
    runs = reference_runs(folder)
    standard, repeat = runs[RUNS["standard"]], runs.get(RUNS["other-seeds"])
    values = {
        "report": standard,
        "runs": runs,
        "boards": rankings(standard),
        "repeat": repeat and Agreement(standard, repeat),
    }
    packages = standard.provenance["packages"].items()
    texts = {
        "requirements.txt": "".join(f"{n}=={v}\n" for n, v in packages if n != "lam-bench"),
        "README.md": _MARKDOWN.get_template("reference.md").render(values),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return _MARKDOWN.get_template("verdicts.md").render(values)


def main(
    standard: Annotated[Path | None, typer.Argument(help="A standard report.")] = None,
    thorough: Annotated[Path | None, typer.Option(help="A thorough report.")] = None,
    dinov2: Annotated[Path | None, typer.Option(help="The bird figures on DINOv2.")] = None,
    other_seeds: Annotated[Path | None, typer.Option(help="Standard, on other seeds.")] = None,
) -> None:
    """Make reports/reference/ and the README's verdicts. A run left out stays as it is."""
    given = dict(zip(RUNS, (standard, other_seeds, thorough, dinov2), strict=True))
    try:
        write_reference({name: folder for name, folder in given.items() if folder}, ROOT)
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
    print(f"Wrote {REFERENCE} and the verdicts in README.md")


if __name__ == "__main__":
    typer.run(main)
