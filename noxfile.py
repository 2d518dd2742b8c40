"""The project's tasks. All share one environment, since torch takes several gigabytes."""

import os
import sys
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]

ENVIRONMENT = Path(".nox", "shared").resolve()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(session: nox.Session, program: str, *arguments: str, extra: str = "") -> None:
    """Run a program from the shared environment. It is installed when pyproject.toml changes."""
    stamp = ENVIRONMENT / f"installed{extra}.toml"
    wanted = Path("pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        session.run(sys.executable, "-m", "venv", ENVIRONMENT)
        session.run(
            PROGRAMS / "python", "-m", "pip", "install", "-e", f".[{extra}]" if extra else "."
        )
        for each in stamp, ENVIRONMENT / "installed.toml":
            each.write_bytes(wanted)
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"  # Jupyter finds its own parts there.
    session.run(PROGRAMS / program, *arguments, env={"PATH": path})


@nox.session
def reproduce(session: nox.Session) -> None:
    """Draw every figure and judge every claim. Arguments after -- go to `lam reproduce`."""
    run(session, "lam", "reproduce", *session.posargs)


@nox.session
def lab(session: nox.Session) -> None:
    """Open a report's notebooks in JupyterLab: those in reports/, or in the folder after --."""
    report, *arguments = session.posargs or ["reports"]
    if not Path(report, "notebooks").is_dir():
        session.error(f"{report} has no notebooks; run `nox -s reproduce` first")
    run(session, "jupyter", "lab", str(Path(report, "notebooks")), *arguments, extra="lab")


@nox.session
def reference(session: nox.Session) -> None:
    """Regenerate reports/reference, and the README's verdicts, from a standard run."""
    run(session, "lam", "reproduce", "--out", "reports/for-reference", *session.posargs)
    run(session, "python", "-m", "benchmarks.report.reference", "reports/for-reference")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those on real data need LAM_DATA_DIR."""
    run(session, "pytest", *session.posargs, extra="dev")


@nox.session
def slurm(session: nox.Session) -> None:
    """Run the test that starts a one-node Slurm. It needs Slurm and munge."""
    run(session, "pytest", "-m", "slurm", *session.posargs, extra="dev")


@nox.session
def gpu(session: nox.Session) -> None:
    """Run the CUDA tests, `lam speed` and a slice of the paper profile. See reports/gpu."""
    out = Path("reports", "gpu")
    out.mkdir(parents=True, exist_ok=True)
    run(session, "lam", "speed", "--device", "cuda", "--json", str(out / "speed.json"))
    run(session, "pytest", "-m", "cuda", extra="dev")
    part = (
        "--profile paper --dataset cifar10 --dataset cub --method lam --method deep-gambler-tuned"
    )
    size = "--seeds 1 --set max_steps=200 --set grid_points=1 --device cuda"
    run(session, "lam", "run", *f"{part} {size}".split(), "--out", str(out), *session.posargs)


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
    run(session, "ruff", "check", extra="dev")
    run(session, "ruff", "format", "--check", extra="dev")
    run(session, "lint-imports", extra="dev")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types."""
    run(session, "mypy", *session.posargs, extra="dev")
