"""Errors that a user should read as one line."""

import difflib
import tempfile
import traceback
from collections.abc import Iterable
from pathlib import Path

from benchmarks import ROOT

PACKAGES = ("lam", "baselines", "benchmarks")


class InputError(ValueError):
    """The user asked for something that cannot be done."""


class UnitError(RuntimeError):
    """A unit of work failed. The message says which, and why."""


def unknown(kind: str, word: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name."""
    close = difflib.get_close_matches(word, list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"unknown {kind} {word!r}.{hint} Choose from: {', '.join(known)}")


def check_writable(folder: Path, option: str) -> None:
    """Create a folder, or refuse it by the name of the option that gave it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{option} {folder} is no folder to write in: {error.strerror}") from None


def explain(error: BaseException) -> str:
    """One line for any error. If a method's own code raised it, it says where."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError | UnitError | FloatingPointError):
        return message
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_method(frame)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {message}{place}"


def without_paths(message: str, folders: dict[Path, str]) -> str:
    """A message fit for a report: these folders, the project's and the user's home go by names."""
    for folder, name in {**folders, ROOT: "<lam-bench>", Path.home(): "~"}.items():
        if folder.parent != folder:
            message = message.replace(str(folder), name)
    return message


def is_library(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or path.is_relative_to(Path(traceback.__file__).parent)


def is_ours(path: Path) -> bool:
    return any(path.is_relative_to(ROOT / package) for package in PACKAGES)


def _is_method(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    is_users = path.suffix == ".py" and not is_library(path) and not is_ours(path)
    return is_users or path.is_relative_to(ROOT / "baselines")
