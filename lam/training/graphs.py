"""CUDA graphs, which replay a trunk's hundreds of small kernels with one call from the host."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


@contextmanager
def replaying(trunk: nn.Module, batch: Tensor) -> Iterator[None]:
    """On a GPU, train `trunk` through graphs. It must then get batches shaped like `batch`.

    The objective is left out: a graph would freeze any Python in a user's loss at its first call.
    """
    weight = next(trunk.parameters(), None)
    if weight is None or not weight.is_cuda:
        yield
        return
    before = {name: each.clone() for name, each in trunk.state_dict().items()}
    torch.cuda.make_graphed_callables(
        trunk, (batch.to(weight.device, copy=True),), allow_unused_input=True
    )
    trunk.load_state_dict(before)  # The trial passes moved batch norm's statistics.
    try:
        yield
    finally:
        del trunk.forward
        gc.collect()  # A graph that is collected later would break the capture of another.
