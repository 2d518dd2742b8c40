"""Ranks that paired intervals can tell apart."""

from collections.abc import Sequence

import numpy as np

from benchmarks.scoring.intervals import interval


def ranks(samples: Sequence[np.ndarray], level: float) -> list[int]:
    """Rank from the lowest mean up. One whose paired difference from the best of the current rank
    has an interval that reaches 0 shares that rank."""
    order = sorted(range(len(samples)), key=lambda index: samples[index][:, 0].mean())
    places, leader = {order[0]: 1}, order[0]
    for place, index in enumerate(order[1:], 2):
        if interval(samples[index] - samples[leader], level).low > 0:
            leader = index
        places[index] = places.get(leader, place)
    return [places[index] for index in range(len(samples))]
