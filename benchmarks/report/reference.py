"""Makes reports/reference/ and the README's verdicts from a finished standard report.

Run it in a checkout, as `python -m benchmarks.report.reference [REPORT_DIR]`.
"""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from PIL import Image

from benchmarks import ROOT
from benchmarks.config.profile import load_profile
from benchmarks.errors import InputError
from benchmarks.experiments import EXPERIMENTS
from benchmarks.report.agreement import REFERENCE
from benchmarks.report.contents import Report
from benchmarks.report.page import TEMPLATES

MAX_BYTES = 3_000_000
_BLOCK = re.compile(r"(?<=<!-- verdicts -->).*?(?=<!-- /verdicts -->)", re.DOTALL)
# Every value is escaped, so that a label is never read as markup, mathematics or a table's bar.
_MARKDOWN = TEMPLATES.overlay(
    finalize=lambda value: re.sub(r"[\\`*_<>\[\]|$&~]", _escape, str(value))
)


def write_reference(folder: Path, checkout: Path) -> None:
    """Change nothing in `checkout` unless the report in `folder` is fit to be the reference."""
    if not (folder / "index.html").exists():
        raise InputError(f"{folder} holds no finished report; make one with `lam reproduce`")
    report, readme = Report(folder), checkout / "README.md"
    if faults := _faults(report):
        raise InputError(f"{folder} cannot be the reference: {'; '.join(faults)}")
    text = readme.read_text(encoding="utf-8") if readme.exists() else ""
    if not _BLOCK.search(text):
        raise InputError(f"{readme} needs the lines <!-- verdicts --> and <!-- /verdicts -->")
    verdicts = _MARKDOWN.get_template("verdicts.md").render(report=report)
    with TemporaryDirectory() as temporary:
        staging = Path(temporary, "reference")
        _fill(staging, report)
        size = sum(path.stat().st_size for path in staging.rglob("*") if path.is_file())
        if size >= MAX_BYTES:
            raise InputError(f"the reference would take {size:,} bytes; the limit is {MAX_BYTES:,}")
        shutil.rmtree(checkout / REFERENCE, ignore_errors=True)
        shutil.copytree(staging, checkout / REFERENCE)
    readme.write_text(_BLOCK.sub(lambda _: f"\n{verdicts}", text), encoding="utf-8")


def _faults(report: Report) -> list[str]:
    standard = load_profile("standard").model_dump(mode="json")
    lacking = [
        name
        for name in EXPERIMENTS
        if name not in report.experiments or not (report.folder / f"figures/{name}.png").exists()
    ]
    unreal = [
        data.name for data in report.data_sets if data.grade not in ("official", "substitute")
    ]
    checks = {
        f"its profile ({report.profile}) is not the standard one as shipped": (
            report.provenance["profile"] != standard
        ),
        f"it lacks {', '.join(lacking)}": lacking,
        f"it has no real data for {', '.join(unreal)}": unreal,
    }
    return [fault for fault, found in checks.items() if found]


def _fill(folder: Path, report: Report) -> None:
    (folder / "figures").mkdir(parents=True)
    for name in report.experiments:
        with Image.open(report.folder / f"figures/{name}.png") as image:
            # A palette takes a third of the space, and line art needs no more colours.
            small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            small.save(folder / f"figures/{name}.png", optimize=True)
    for name in "claims.json", "summary.csv", "timings.csv", "provenance.json":
        shutil.copyfile(report.folder / name, folder / name)
    packages = report.provenance["packages"].items()
    texts = {
        "requirements.txt": "".join(f"{n}=={v}\n" for n, v in packages if n != "lam-bench"),
        "README.md": _MARKDOWN.get_template("reference.md").render(report=report),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _escape(match: re.Match[str]) -> str:
    return f"\\{match[0]}"


def main(report_dir: Annotated[Path, typer.Argument()] = Path("reports")) -> None:
    """Make reports/reference/ and the README's verdicts from a finished standard report."""
    try:
        write_reference(report_dir, ROOT)
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
    print(f"Wrote {REFERENCE} and the verdicts in README.md")


if __name__ == "__main__":
    typer.run(main)
