"""A GPU for machines without one. Its tensors say that they are on `cuda:0` and compute on the CPU.

They refuse what real ones do: to be mixed with an array on the host, or read as NumPy arrays. It
cannot show a kernel that CUDA lacks, a race, or the use of memory.
"""

from contextlib import contextmanager

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

# Autograd asks the driver about any CUDA tensor, so below Python these are on `meta`.
DEVICE, BELOW = torch.device("cuda:0"), torch.device("meta")
COPIES = {"copy_", "_to_copy", "solve_class_alphas"}  # The last is ours, and runs on the host.
# The indices of an array on the device may be on the host.
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_meta = DEVICE, True, False

    def __new__(cls, held):
        self = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=BELOW
        )
        self.held = held
        return self

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.held.tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        return self.held.numpy().copy()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


def dispatch(operation, args, kwargs):
    tensors = [each for each in tree_leaves([args, kwargs]) if torch.is_tensor(each)]
    was_there = any(isinstance(each, OnDevice) for each in tensors)
    goes_there = kwargs["device"] == BELOW if kwargs.get("device") else was_there
    if not was_there and not goes_there:
        return operation(*args, **kwargs)
    if was_there and operation.overloadpacket.__name__ not in COPIES:
        is_indexed = operation.overloadpacket.__name__ in INDEXING
        for each in tree_leaves([args[0], args[2:]]) if is_indexed else tensors:
            is_written = operation._schema.is_mutable and each is args[0]
            if torch.is_tensor(each) and each.is_cpu and (each.ndim or is_written):
                raise RuntimeError(f"{operation} expected all tensors to be on the same device")
    if goes_there and getattr(kwargs.get("generator"), "device", DEVICE) != DEVICE:
        raise RuntimeError(f"{operation} expected a 'cuda' device type for its generator")
    given = {id(each.held if isinstance(each, OnDevice) else each): each for each in tensors}
    args, kwargs = tree_map_only(OnDevice, lambda each: each.held, (args, kwargs))
    result = operation(*args, **kwargs | ({"device": "cpu"} if kwargs.get("device") else {}))

    def wrap(held):
        return given[id(held)] if id(held) in given else OnDevice(held) if goes_there else held

    return tree_map_only(torch.Tensor, wrap, result)


class Kernels(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


class Calls(TorchFunctionMode):
    """Sends `cuda` below, and takes over where torch would drop Python's numbers on the way."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.device:
            return function(*args, **kwargs or {})
        args, kwargs = list(map(below, args)), {k: below(v) for k, v in (kwargs or {}).items()}
        if function is torch.Tensor.cuda:
            return args[0].to(BELOW)
        if function is torch.Tensor.new_tensor:
            kwargs = {"dtype": args[0].dtype, "device": below(args[0].device)} | kwargs
            function, args = torch.tensor, args[1:]
        if function in (torch.tensor, torch.as_tensor) and (device := kwargs.pop("device", None)):
            return function(*args, **kwargs).to(device)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and args[0].is_cuda:
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            index = tuple(torch.tensor(i) if isinstance(i, list | range) else i for i in index)
            values = (torch.as_tensor(each, dtype=args[0].dtype).to(BELOW) for each in args[2:])
            args = args[0], index, *values
        return function(*args, **kwargs)


def below(value):
    is_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return BELOW if is_gpu else value


@contextmanager
def fake_cuda():
    with pytest.MonkeyPatch.context() as patch:
        answers = {
            "set_device": None,
            "set_rng_state": None,
            "get_rng_state": torch.zeros(1, dtype=torch.uint8),
            "is_bf16_supported": False,
            "get_device_name": "a fake GPU",
        }
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        patch.setattr(torch.Tensor, "pin_memory", lambda self: self)
        with Kernels(), Calls():
            yield
