"""The one training loop, for every objective and network (the paper's Algorithm 1)."""

from typing import Protocol

import torch
from torch import Tensor

from lam.methods.objective import Objective
from lam.training.network import Network
from lam.training.schedule import Schedule
from lam.training.stepper import Stepper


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
    where it was lowest, since one with kinks never settles. A model whose loss was ever not
    finite ends with NaN weights, and leaves the others as they would be without it.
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
                if stepper.diverged().all():
                    break
                order = torch.randperm(rows, generator=torch.Generator().manual_seed(seed + epoch))
                order, shuffled = order.to(inputs.device), target[order]
            span = slice(position * schedule.batch, (position + 1) * schedule.batch)
            batch = inputs.index_select(0, order[span])
            if batch.device != device:
                batch = batch.pin_memory().to(device, non_blocking=True)
            stepper.step(batch, shuffled[span], rate)
        if checkpoint and checkpoint.is_due():
            checkpoint.save(stepper.state())
    stepper.finish()
