"""Rankings in which a tie is a test that was made."""

from collections.abc import Mapping

import numpy as np

from benchmarks.scoring.intervals import interval
from benchmarks.scoring.samples import Samples


def best(scores: Mapping[str, Samples]) -> str:
    """The name with the lowest mean. An undefined mean comes last."""
    return min(scores, key=lambda name: np.nan_to_num(scores[name].mean, nan=np.inf))


def ranks(scores: Mapping[str, Samples]) -> dict[str, int]:
    """Rank from the lowest mean up.

    Each is tested against the best, and shares first place unless its paired gap lies above zero.
    Those that are left are ranked in the same way, behind all that have a place.
    """
    places: dict[str, int] = {}
    while left := {name: each for name, each in scores.items() if name not in places}:
        leader, place = best(left), len(places) + 1
        for name, each in left.items():
            if name == leader or interval(each - left[leader]).low <= 0:
                places[name] = place
    return places
