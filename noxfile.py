"""The project's tasks. All share one environment, since torch takes several gigabytes."""

import os
import sys
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]

ENVIRONMENT = Path(".nox", "shared").resolve()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(session: nox.Session, program: str, *arguments: str, dev: bool = False) -> None:
    """Run a program from the shared environment. It is installed when pyproject.toml changes."""
    stamp = ENVIRONMENT / ("installed-dev.toml" if dev else "installed.toml")
    wanted = Path("pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        session.run(sys.executable, "-m", "venv", ENVIRONMENT)
        session.run(PROGRAMS / "python", "-m", "pip", "install", "-e", ".[dev]" if dev else ".")
        for path in stamp, ENVIRONMENT / "installed.toml":
            path.write_bytes(wanted)
    session.run(PROGRAMS / program, *arguments)


@nox.session
def reproduce(session: nox.Session) -> None:
    """Draw every figure and judge every claim. Arguments after -- go to `lam reproduce`."""
    run(session, "lam", "reproduce", *session.posargs)


@nox.session
def reference(session: nox.Session) -> None:
    """Regenerate reports/reference, and the README's verdicts, from a standard run."""
    run(session, "lam", "reproduce", "--out", "reports/for-reference", *session.posargs)
    run(session, "python", "-m", "benchmarks.report.reference", "reports/for-reference")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those on real data need LAM_DATA_DIR."""
    run(session, "pytest", *session.posargs, dev=True)


@nox.session
def slurm(session: nox.Session) -> None:
    """Run the test that starts a one-node Slurm. It needs Slurm and munge."""
    run(session, "pytest", "-m", "slurm", *session.posargs, dev=True)


@nox.session
def oracle(session: nox.Session) -> None:
    """Compare the closed forms and the robust risk with cvxpy on many seeded cases."""
    run(session, "python", "-m", "benchmarks.oracle_check", *session.posargs)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install from a wheel and from git, and reproduce from each in an awkward folder."""
    run(session, "python", "tests/check_wheel.py")


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, and that imports go one way."""
    run(session, "ruff", "check", dev=True)
    run(session, "ruff", "format", "--check", dev=True)
    run(session, "lint-imports", dev=True)


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types."""
    run(session, "mypy", *session.posargs, dev=True)
