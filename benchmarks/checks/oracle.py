"""The wide comparison of the closed forms and the robust risk with linear programs."""

from collections import Counter, defaultdict
from typing import Annotated

import typer
from torch import Tensor

from benchmarks.experiments.oracle_cases import (
    LARGE,
    PER_CLASS,
    SMALL,
    TOLERANCE,
    Alpha,
    game_gap,
    risk_gap,
    seeded_games,
    seeded_risks,
)


def main(
    games: Annotated[
        int, typer.Option(min=1, help="Games, and a quarter as many risks.")
    ] = 100_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Compare the closed forms and the robust risk with cvxpy."""
    counts: Counter[str] = Counter()
    worst: dict[str, float] = defaultdict(float)

    def record(kind: str, rows: Tensor, gap: float) -> None:
        counts[kind] += len(rows)
        worst[kind] = max(worst[kind], gap)

    for scores, alpha in seeded_games(games, seed):
        record(_kind(alpha), scores, game_gap(scores, alpha))
    for risks, shares, alpha in seeded_risks(games // 4, seed):
        record("robust risk", risks, risk_gap(risks, shares, alpha))

    for kind, count in counts.items():
        print(f"{kind:<20}{count:>8,} cases, worst gap {worst[kind]:.1e}")
    gap = max(worst.values())
    verdict = "passed" if gap <= TOLERANCE else "FAILED"
    print(
        f"{verdict}: {games:,} games and {counts['robust risk']:,} risks, "
        f"worst gap {gap:.1e}, tolerance {TOLERANCE:.0e}"
    )
    if gap > TOLERANCE:
        raise typer.Exit(1)


def _kind(alpha: Alpha) -> str:
    if isinstance(alpha, Tensor):
        return PER_CLASS
    return SMALL if alpha <= 0.5 else LARGE
