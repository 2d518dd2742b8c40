"""Stacks of networks, the one loop that trains them,
and the order of Algorithm 2, which the estimators and the harness both follow."""
