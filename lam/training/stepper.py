"""One optimiser step for a stack of models, and the state that steps leave behind."""

from itertools import groupby

import torch
from torch import Tensor

from lam.methods.objective import Objective
from lam.training.network import Network


class Stepper:
    """Updates each model of a stack with its own learning rate and weight decay.

    A stack's parameter holds all its models, and an optimiser has one rate per parameter group.
    So the optimiser is given views: one for each run of models that share both settings.
    """

    def __init__(
        self,
        network: Network,
        objective: Objective,
        optimizer: str,
        weight_decay: float,
        keeps_best: bool,
    ) -> None:
        self.network, self.objective, self.keeps_best = network, objective, keeps_best
        self.parameters: list[Tensor] = list(network.parameters())
        self.steps_done = 0
        self.views: list[tuple[Tensor, Tensor, slice]] = []
        pairs = [
            (each["lr"], each.get("weight_decay", weight_decay)) for each in objective.settings
        ]
        groups, start = [], 0
        for (lr, decay), run in groupby(pairs):
            stop = start + len(list(run))
            models = slice(start, stop) if len(pairs) > 1 else slice(None)
            views = [(whole.detach()[models], whole, models) for whole in self.parameters]
            groups.append({"params": [v[0] for v in views], "peak": lr, "weight_decay": decay})
            self.views += views
            start = stop
        self.optimizer: torch.optim.Optimizer = (
            torch.optim.SGD(groups, momentum=0.9)
            if optimizer == "sgd"
            else torch.optim.AdamW(groups, fused=True)
        )
        self.total = self.parameters[0].new_zeros(len(pairs))
        self.lowest = torch.full_like(self.total, torch.inf)
        self.best = [whole.detach().clone() for whole in self.parameters] if keeps_best else []

    def step(self, inputs: Tensor, target: Tensor, rate: float) -> None:
        """Take one step at `rate` times each model's learning rate. It never waits on the host."""
        losses = self.objective(self.network(inputs), target).reshape(len(self.total), -1).mean(1)
        self.network.zero_grad()
        losses.sum().backward()
        losses = losses.detach()
        self.total += losses
        if self.keeps_best:
            better = losses < self.lowest
            self.lowest = torch.minimum(losses, self.lowest)
            for best, whole in zip(self.best, self.parameters, strict=True):
                best.copy_(whole.detach().where(better.view(-1, *[1] * (whole.ndim - 1)), best))
        for view, whole, models in self.views:
            view.grad = None if whole.grad is None else whole.grad[models]
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["peak"]
        self.optimizer.step()
        self.steps_done += 1

    def diverged(self) -> Tensor:
        """For each model, whether any loss so far was not finite."""
        return ~self.total.isfinite()

    @torch.no_grad()
    def finish(self) -> None:
        """Leave the final weights in the network."""
        for best, whole in zip(self.best, self.parameters, strict=False):
            whole.copy_(best)
        self.network.zero_grad()
        self.network.biases[-1].masked_fill_(self.diverged()[:, None, None], torch.nan)

    def state(self) -> dict[str, Tensor]:
        """Everything that `restore` needs to go on as if there had been no break."""
        state = self._tensors()
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
        state |= {"steps_done": torch.tensor(self.steps_done), "random": torch.get_rng_state()}
        if self.total.is_cuda:
            state["random_cuda"] = torch.cuda.get_rng_state(self.total.device)
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(state[name])
        saved = self.optimizer.state_dict()
        for key, value in state.items():
            if key.startswith("optimizer."):
                _, index, name = key.split(".")
                # The fused update needs a moment laid out like its weight, such as channels-last.
                weight = self.views[int(index)][0]
                moment = torch.empty_like(weight).copy_(value) if value.ndim else value
                saved["state"].setdefault(int(index), {})[name] = moment
        self.optimizer.load_state_dict(saved)
        self.steps_done = int(state["steps_done"])
        torch.set_rng_state(state["random"])
        if self.total.is_cuda and "random_cuda" in state:
            torch.cuda.set_rng_state(state["random_cuda"], self.total.device)

    def _tensors(self) -> dict[str, Tensor]:
        return {
            **self.network.state_dict(prefix="network."),
            **self.objective.state_dict(prefix="objective."),
            **{f"best.{index}": best for index, best in enumerate(self.best)},
            "lowest": self.lowest,
            "total": self.total,
        }
