"""The harness. Its folders, in the order in which data flows and imports go: config, data, models,
units, execution, scoring, experiments, claims, report, checks, cli."""

from pathlib import Path

# The folder that holds `lam`, `baselines` and `benchmarks`: a checkout, or site-packages.
ROOT = Path(__file__).resolve().parent.parent
