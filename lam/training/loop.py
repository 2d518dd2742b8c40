"""The one training loop, for every objective and network (the paper's Algorithm 1)."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import torch
from torch import Tensor

from lam.methods.objective import Objective
from lam.training.network import Network
from lam.training.stepper import Stepper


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


class Checkpoint(Protocol):
    """Where a long training keeps its state."""

    def load(self) -> dict[str, Tensor] | None: ...

    def is_due(self) -> bool: ...

    def save(self, state: dict[str, Tensor]) -> None: ...


def class_shares(target: Tensor, classes: int) -> Tensor:
    """Each class's share of the rows."""
    return target.bincount(minlength=classes) / len(target)


def train(
    network: Network,
    objective: Objective,
    inputs: Tensor,
    target: Tensor,
    schedule: Schedule,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Train every model of `network`, in place and on its device, each with its own setting.

    All models see the same batches, in an order that depends on `seed` alone. `inputs` may stay
    on the CPU. When an objective asks for full batches and gets them, each model ends at the step
    where it was lowest, since one with kinks never settles.

    Raises:
        FloatingPointError: If a loss or a weight is not finite.
    """
    rows, device = len(target), network.weights[0].device
    stepper = Stepper(
        network.train(),
        objective.to(device),
        schedule.optimizer,
        schedule.weight_decay,
        keeps_best=objective.full_batch and schedule.batch >= rows,
    )
    if checkpoint and (state := checkpoint.load()):
        stepper.restore(state)
    target, per_epoch, order = target.to(device), schedule.steps_per_epoch(rows), None
    while stepper.steps_done < schedule.steps(rows):
        epoch, position = divmod(stepper.steps_done, per_epoch)
        rate = schedule.rate(stepper.steps_done, rows)
        if schedule.batch >= rows:
            stepper.step(inputs.to(device), target, rate)
        else:
            if order is None or position == 0:
                stepper.check()
                order = torch.randperm(rows, generator=torch.Generator().manual_seed(seed + epoch))
                order, shuffled = order.to(inputs.device), target[order]
            span = slice(position * schedule.batch, (position + 1) * schedule.batch)
            batch = inputs.index_select(0, order[span])
            if batch.device != device:
                batch = batch.pin_memory().to(device, non_blocking=True)
            stepper.step(batch, shuffled[span], rate)
        if checkpoint and checkpoint.is_due():
            stepper.check()
            checkpoint.save(stepper.state())
    stepper.finish()
