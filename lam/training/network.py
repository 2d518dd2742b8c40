"""A stack of small networks that share their input, so that a whole sweep trains as one."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """`models` perceptrons with the given layer widths, input first. Two widths make them linear.

    All start from the same weights, so a model does not depend on which others are in its stack.
    A `trunk` maps the input to the first width; it is trained too, so it serves one model only.
    """

    def __init__(
        self,
        widths: Sequence[int],
        models: int = 1,
        trunk: nn.Module | None = None,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__()
        self.trunk = trunk or nn.Identity()
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for inputs, outputs in pairwise(widths):
            # As in nn.Linear, which takes no generator.
            weight, bias = (torch.empty(outputs, n, dtype=torch.float32) for n in (inputs, 1))
            nn.init.kaiming_uniform_(weight, math.sqrt(5), generator=generator)
            bias.uniform_(-1 / math.sqrt(inputs), 1 / math.sqrt(inputs), generator=generator)
            self.weights.append(weight.repeat(models, 1, 1))
            self.biases.append(bias.repeat(models, 1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        """Scores (models, rows, outputs).

        In memory the rows come last: the first layer of all models is then one matrix product,
        and a reduction over a few classes runs along whole vectors of rows.
        """
        (weight, bias), *deeper = zip(self.weights, self.biases, strict=True)
        hidden = torch.addmm(bias.flatten(0, 1), weight.flatten(0, 1), self.trunk(inputs).T)
        hidden = hidden.unflatten(0, weight.shape[:2])
        for weight, bias in deeper:
            hidden = torch.baddbmm(bias, weight, hidden.relu())
        return hidden.mT

    def keep(self, models: Sequence[int]) -> Self:
        """Drop every other model from the stack."""
        for parameter in *self.weights, *self.biases:
            parameter.data = parameter.data[list(models)]
        return self

    @torch.no_grad()
    def start_from(
        self,
        other: "Network",
        model: int,
        head_scales: Tensor | None = None,
        extra_offsets: Tensor | None = None,
    ) -> None:
        """Copy one of `other`'s models into every model here.

        With `head_scales` (models,) its last layer is copied too, times each scale. Any extra
        output starts at the mean of the others plus `extra_offsets` (models,), before the scaling.
        Without scales, the last layer stays new.
        """
        self.trunk.load_state_dict(other.trunk.state_dict())
        for ours, theirs in (self.weights, other.weights), (self.biases, other.biases):
            for depth in range(len(ours) - 1):
                ours[depth].copy_(theirs[depth][model])
            if head_scales is not None:
                head = theirs[-1][model]
                extra = head.mean(0).expand(ours[-1].shape[1] - len(head), -1)
                ours[-1].copy_(torch.cat([head, extra]) * head_scales[:, None, None])
        if head_scales is not None and extra_offsets is not None:
            classes = other.biases[-1].shape[1]
            self.biases[-1][:, classes:] += (head_scales * extra_offsets)[:, None, None]


@torch.no_grad()
def infer(module: nn.Module, inputs: Tensor, device: torch.device | str) -> Tensor:
    """Run a network, or a trunk, over any number of rows in batches. The result is on the CPU."""
    module.to(device).eval()
    pixels = 2**19 if torch.device(device).type == "cpu" else 2**23
    batch = 1024 if inputs.ndim == 2 else max(1, pixels // inputs.shape[-1] ** 2)
    return torch.cat([module(rows.to(device)).cpu() for rows in inputs.split(batch)], -2)
