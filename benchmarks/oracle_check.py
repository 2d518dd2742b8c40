"""`python -m benchmarks.oracle_check`: exits with 1 if a closed form and the LP disagree."""

import typer

from benchmarks.checks.oracle import main

if __name__ == "__main__":
    typer.run(main)
