"""How long to train, and at which learning rates."""

import math
from dataclasses import dataclass, fields, replace
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    """How long to train and how the learning rate moves. The rate itself is a model's setting.

    Attributes:
        halve_every: Halve the rate after every so many epochs. If None it follows a cosine to 0.
        ramp: The share of all steps over which the rate first rises from 0.
        min_steps, max_steps: Bounds on what `epochs` comes to, for very small and large data.
    """

    epochs: int
    batch: int
    optimizer: Literal["adamw", "sgd"] = "adamw"
    weight_decay: float = 0.0
    halve_every: int | None = None
    ramp: float = 0.0
    min_steps: int = 0
    max_steps: int | None = None

    def __post_init__(self) -> None:
        for name in "epochs", "batch", "halve_every", "max_steps":
            if (value := getattr(self, name)) is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, got {value}")

    def steps_per_epoch(self, rows: int) -> int:
        """Whole batches only: the rows left over differ from one epoch to the next."""
        return max(1, rows // self.batch)

    def steps(self, rows: int) -> int:
        steps = max(self.epochs * self.steps_per_epoch(rows), self.min_steps)
        return min(steps, self.max_steps or steps)

    def rate(self, step: int, rows: int) -> float:
        """The factor on the learning rate at a step."""
        steps = self.steps(rows)
        rising = min(1.0, (step + 1) / max(1.0, self.ramp * steps))
        if self.halve_every:
            return rising * 0.5 ** (step // self.steps_per_epoch(rows) // self.halve_every)
        return rising * (1 + math.cos(math.pi * step / steps)) / 2

    def capped(self, max_rows: int) -> "Schedule":
        """The same schedule, in small batches, cut short so that it sees at most `max_rows`."""
        batch = min(self.batch, 64, max_rows)
        return replace(
            self, batch=batch, max_steps=min(max_rows // batch, self.max_steps or max_rows)
        )


@dataclass(frozen=True, kw_only=True)
class Stage(Schedule):
    """A schedule, and the learning rates that every method may try on it."""

    rates: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.rates or min(self.rates) <= 0:
            raise ValueError(f"rates must be one or more positive numbers, got {self.rates}")

    def schedule(self, max_steps: int | None = None) -> Schedule:
        own = {each.name: getattr(self, each.name) for each in fields(Schedule)}
        least = min(filter(None, [max_steps, self.max_steps]), default=None)
        return replace(Schedule(**own), max_steps=least)
