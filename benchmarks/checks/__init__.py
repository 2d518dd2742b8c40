"""Checks that users and CI call: `lam check`,
the wide comparison with the LP oracle, and `lam speed`."""
