"""Puts a new report in place. The one before is moved whole to `earlier/<n>/`.

The folder's manifest lists the report's files, and no other file is ever moved or removed. It also
notes each step before it is taken, so that the next run can finish what a kill interrupted.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

from filelock import FileLock
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from benchmarks.errors import InputError, check_writable
from benchmarks.report.formats import LEADERBOARD_TABLES, TABLES

_MANIFEST, _STAGING, _EARLIER = ".report.json", ".report-staging-", "earlier"


def _inside(name: str) -> str:
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError("it lies outside the report")
    return name


_Names = list[Annotated[str, AfterValidator(_inside)]]


class _Manifest(BaseModel):
    """What a folder holds, and how far a change to it has come.

    Attributes:
        staging: The folder in which a new report is being written.
        incoming: That report's files, once it is complete.
        earlier: The number of the folder that `files` are on their way to.
    """

    files: _Names = []
    staging: str | None = Field(default=None, pattern=rf"^{_STAGING}\w+$")
    incoming: _Names = []
    earlier: int | None = None

    @classmethod
    def read(cls, folder: Path) -> "_Manifest":
        path = folder / _MANIFEST
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise InputError(f"{path} is damaged; choose another --out") from None

    def write(self, folder: Path) -> None:
        draft = folder / f"{_MANIFEST}.partial"
        draft.write_text(self.model_dump_json(exclude_defaults=True), encoding="utf-8")
        draft.replace(folder / _MANIFEST)


def check_free(out: Path) -> None:
    """Before a long run, refuse a folder that it could not be published to."""
    check_writable(out, "--out")
    with FileLock(out / ".report.lock"):
        _finish(out)
        _refuse_others(
            out,
            _Manifest.read(out).files,
            [*TABLES, *LEADERBOARD_TABLES, "ranking.tex", "index.html"],
        )


def publish(out: Path, write: Callable[[Path], object], *, adopt: bool = False) -> Path | None:
    """Have `write` fill an empty folder, and put its files in `out`.

    Returns where the report that was in `out` went, if there was one. With `adopt`, a file that is
    in the way counts as part of that report, whether or not the manifest lists it.
    """
    check_writable(out, "--out")
    with FileLock(out / ".report.lock"):
        _finish(out)
        old, staging = _Manifest.read(out).files, Path(mkdtemp(dir=out, prefix=_STAGING))
        try:
            _Manifest(files=old, staging=staging.name).write(out)
            write(staging)
            files = (path for path in staging.rglob("*") if path.is_file())
            # The page goes first and comes last, so that it never shows beside another's files.
            new = sorted((path.relative_to(staging).as_posix() for path in files), key=_page_last)
            old = sorted({*old, *new} if adopt else old, key=_page_last)
            old = [name for name in old if os.path.lexists(out / name)]
            _refuse_others(out, old, new)
            number = _next_number(out) if old else None
            _Manifest(files=old, staging=staging.name, incoming=new, earlier=number).write(out)
        finally:
            _finish(out)
    return out / _EARLIER / str(number) if number else None


def _finish(out: Path) -> None:
    """Carry out the steps that the manifest notes. Any of them can be taken twice."""
    state = _Manifest.read(out)
    if not state.staging:
        return
    if state.earlier:
        earlier = out / _EARLIER / str(state.earlier)
        _move(reversed(state.files), out, earlier)
        _Manifest(files=state.files).write(earlier)
        state.model_copy(update={"earlier": None}).write(out)
    _move(state.incoming, out / state.staging, out)
    shutil.rmtree(out / state.staging, ignore_errors=True)
    _Manifest(files=state.incoming or state.files).write(out)


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if os.path.lexists(source / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source / name, target / name)


def _page_last(name: str) -> tuple[bool, str]:
    return name == "index.html", name


def _next_number(out: Path) -> int:
    taken = (int(path.name) for path in out.glob(f"{_EARLIER}/*") if path.name.isdecimal())
    return max(taken, default=0) + 1


def _refuse_others(out: Path, ours: list[str], names: list[str]) -> None:
    files = [out / name for name in names if name not in ours]
    folders = [out / _EARLIER, *((out / name).parent for name in names)]
    for path in [*files, *(folder for folder in folders if not folder.is_dir())]:
        if os.path.lexists(path):
            raise InputError(f"{path} was not written by lam; move it, or choose another --out")
