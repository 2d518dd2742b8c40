"""Moves a finished report into place, without losing a fuller one or anybody else's files."""

import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from filelock import FileLock

from benchmarks.errors import InputError, check_writable

_MANIFEST = ".report.json"
_TABLES = ("results.csv", "summary.csv", "timings.csv", "settings.csv", "claims.json")


def check_free(out: Path) -> None:
    """Before a long run, refuse a folder that it could not be published to."""
    check_writable(out, "--out")
    _refuse_others(out, [*_TABLES, "index.html"])


def publish(out: Path, write: Callable[[Path], Sequence[int]]) -> Path:
    """Have `write` fill an empty folder, put its files in `out`, and return where they went.

    `write` returns the report's standing: its worth by several measures.
    A report that stands lower on any measure than the one in `out` goes to `out/partial`.
    The files of the report that it replaces are removed, and no others.
    """
    out.mkdir(parents=True, exist_ok=True)
    staging = out / ".staging"
    with FileLock(out / ".report.lock"):
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            standing = write(staging)
            held = _manifest(out)["standing"]
            if any(ours < theirs for ours, theirs in zip(standing, held, strict=False)):
                out = out / "partial"
            _replace(out, staging, standing)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return out


def _replace(out: Path, staging: Path, standing: Sequence[int]) -> None:
    files = (path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
    # The page goes first and comes last, so that it never shows beside another run's files.
    new = sorted(files, key=lambda name: (name == "index.html", name))
    _refuse_others(out, new)
    old = _manifest(out)["files"]
    _record(out, staging, [*old, *new], ())
    for name in reversed(old):
        (out / name).unlink(missing_ok=True)
    for name in new:
        (out / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(out / name)
    _record(out, staging, new, standing)


def _refuse_others(out: Path, names: Iterable[str]) -> None:
    ours = _manifest(out)["files"]
    for name in names:
        if name not in ours and (out / name).exists():
            raise InputError(
                f"{out / name} was not written by lam; move it, or choose another --out"
            )


def _manifest(out: Path) -> dict[str, list]:
    path = out / _MANIFEST
    if not path.exists():
        return {"files": [], "standing": []}
    manifest = json.loads(path.read_text(encoding="utf-8"))
    inside = [
        name for name in manifest["files"] if (out / name).resolve().is_relative_to(out.resolve())
    ]
    return manifest | {"files": inside}


def _record(out: Path, staging: Path, files: list[str], standing: Sequence[int]) -> None:
    out.mkdir(exist_ok=True)
    manifest = json.dumps({"files": files, "standing": list(standing)})
    (staging / _MANIFEST).write_text(manifest, encoding="utf-8")
    (staging / _MANIFEST).replace(out / _MANIFEST)
