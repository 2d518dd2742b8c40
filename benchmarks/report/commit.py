"""The commit that this copy was made from. The build runs this file too, to note it in a wheel."""

import subprocess
from contextlib import suppress
from pathlib import Path

NOTE = "benchmarks/report/commit.txt"


def commit(root: Path) -> str | None:
    """Git is asked only in a checkout: an installed copy may sit inside another repository."""
    if (root / NOTE).exists():
        return (root / NOTE).read_text(encoding="utf-8")
    if not (root / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
        return done.stdout.strip()
    return None
