"""Turning what callers pass (tensors, NumPy arrays, lists) into tensors."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

Array = Tensor | ArrayLike


def as_tensor(values: Array, name: str) -> Tensor:
    """`values` as a tensor. Python floats keep their 64 bits. `name` is for the error message."""
    if isinstance(values, Tensor):
        return values
    try:
        # torch takes neither reversed nor read-only arrays, so those are copied.
        return torch.from_numpy(np.require(values, requirements=["C", "W"]))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or a rectangular array of numbers") from error


def as_indices(values: Array, name: str, count: int) -> Tensor:
    """`values` as int64 indices in 0 … count − 1.

    The range is checked on the CPU only: elsewhere that would wait for the device.
    """
    indices = as_tensor(values, name)
    if indices.numel() and indices.is_floating_point():
        raise ValueError(f"{name} must be integers, got {indices.dtype}")
    indices = indices.long()
    if indices.numel() and indices.is_cpu:
        low, high = map(int, indices.aminmax())
        if low < 0 or high >= count:
            raise ValueError(f"{name} must lie in 0 … {count - 1}, got {low if low < 0 else high}")
    return indices


def as_scores(values: Array) -> Tensor:
    """`values` as scores (..., classes): half precision becomes float32, and integers float64."""
    scores = as_tensor(values, "scores")
    if scores.ndim == 0 or scores.shape[-1] == 0:
        raise ValueError(f"scores need at least one class, got shape {tuple(scores.shape)}")
    if scores.dtype in (torch.float32, torch.float64):
        return scores
    return scores.float() if scores.is_floating_point() else scores.double()


def finite_top(scores: Tensor) -> Tensor:
    """Each row's maximum (..., 1), or a ValueError that names a row where it is not finite."""
    top = scores.amax(-1, keepdim=True)
    # x − x is NaN unless x is finite, and this avoids the slow boolean kernels of isfinite.
    if (top - top).sum().isnan():
        row = int(top.isfinite().byte().argmin())
        bad = top.flatten()[row]
        fault = "a NaN" if bad.isnan() else "+inf" if bad > 0 else "nothing but -inf"
        raise ValueError(f"row {row} of the scores holds {fault}")
    return top
