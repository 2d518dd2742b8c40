"""For the author of a new method: `lam new` and `lam check`."""
