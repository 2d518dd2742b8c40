"""What a claim is, and the kinds of part that the claims of both sources use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.claims.verdicts import Exact, Part
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import Samples, weighted

TOLERANCE = 1e-7


@dataclass(frozen=True)
class Context:
    """A quantity that is shown beside a claim's parts, and is not judged."""

    name: str
    samples: Samples
    unit: str


Reader = Callable[[Findings], Iterable[Part | Context]]


@dataclass(frozen=True)
class Claim:
    """What a source says, in our words, where it says so, and how we judge it.

    `tasks` are those whose real data it needs. `read` takes its experiment's findings.
    """

    id: str
    statement: str
    source: str
    judged_on: str
    experiment: str
    tasks: tuple[str, ...]
    read: Reader


def claim(experiment: str, *tasks: str, says: str, where: str) -> Callable[[Reader], Claim]:
    """Make a claim. Its id is the function's name, and the docstring says how it is judged."""

    def make(read: Reader) -> Claim:
        name, how = read.__name__.replace("_", "-"), " ".join(str(read.__doc__).split())
        return Claim(name, says, where, how, experiment, tasks, read)

    return make


def agrees(name: str, gap: float) -> Exact:
    """A part that holds if two computations differ by rounding alone."""
    return Exact(name, gap, gap <= TOLERANCE)


def rise(x: np.ndarray, y: Sequence[Samples]) -> Samples:
    """How far y's least-squares line rises over the whole range of x. NaN for a single point."""
    return weighted(y, (x - x.mean()) * np.ptp(x) / (len(x) * x.var() or np.nan))
