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
    if torch.compiler.is_compiling():
        return torch.from_numpy(np.asarray(values))
    try:
        # torch takes neither reversed nor read-only arrays, so those are copied.
        return torch.from_numpy(np.require(values, requirements=["C", "W"]))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or a rectangular array of numbers") from error


def is_transformed() -> bool:
    """Whether this runs under `vmap`, `grad` or another transform of torch.func."""
    return torch._C._are_functorch_transforms_active()


def is_readable(values: Tensor) -> bool:
    """Whether Python may branch on `values`, with no wait for a device and no break in a trace."""
    return values.is_cpu and not (torch.compiler.is_compiling() or is_transformed())


def as_indices(values: Array, name: str, count: int) -> Tensor:
    """`values` as int64 indices in 0 … count − 1. The range is checked where `is_readable`."""
    indices = as_tensor(values, name)
    if indices.numel() and indices.is_floating_point():
        raise ValueError(f"{name} must be integers, got {indices.dtype}")
    indices = indices.long()
    if indices.numel() and is_readable(indices):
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
    """Each row's maximum (..., 1), or a ValueError that names a row where it is not finite.

    A compiled graph cannot raise, so there the check is left out.
    """
    top = scores.amax(-1, keepdim=True)
    # x − x is NaN unless x is finite, and this avoids the slow boolean kernels of isfinite.
    if not torch.compiler.is_compiling() and (top - top).sum().isnan():
        row = int(top.isfinite().byte().argmin())
        bad = top.flatten()[row]
        fault = "a NaN" if bad.isnan() else "+inf" if bad > 0 else "nothing but -inf"
        raise ValueError(f"row {row} of the scores holds {fault}")
    return top
