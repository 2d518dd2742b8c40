"""Logits on one scale for all rows, which often tells right rows from wrong ones better."""

import torch
from torch import Tensor

from lam.methods.calibration import gap_sizes
from lam.methods.scores import below_top, block_rows


def mask_depth(logits: Tensor, target: Tensor) -> float:
    """How far below its row's top a logit such as −10,000 is a mask: 100 typical gaps."""
    return 100 * gap_sizes(logits, target)[1]


def normalised(logits: Tensor, p: float, mask_depth: float) -> Tensor:
    """Each row less its mean, and divided by its p-norm. Masked classes count in neither."""
    whole = torch.empty_like(logits, dtype=torch.float32)
    rows = block_rows(logits.shape[1])
    for block, result in zip(logits.split(rows), whole.split(rows), strict=True):
        gaps = below_top(block) / mask_depth
        masked = gaps < -1
        gaps.masked_fill_(masked, 0)
        gaps -= gaps.sum(1, keepdim=True) / (~masked).sum(1, keepdim=True)
        largest = gaps.masked_fill_(masked, 0).abs().amax(1, keepdim=True).clamp(min=1e-30)
        gaps /= largest  # So that no power underflows.
        norm = gaps.abs().pow(p).sum(1, keepdim=True).pow(1 / p).clamp(min=1)
        result.copy_(gaps.div_(norm).masked_fill_(masked, -torch.inf))
    return whole
