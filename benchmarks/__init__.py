"""The harness: data sets, trunks, profiles, experiments, claims and the report."""
