"""What a run computes on."""

import re

import torch

from benchmarks.errors import InputError

# A worker holds its own copy of the data, about 1.5 GB with torch itself.
_MAX_CPU_JOBS = 4
_GPU_BYTES = 10 * 2**30  # For a worker that trains the paper profile's ResNet-50.


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]*))?", device):
        raise InputError(f"--device must be auto, cpu, cuda or cuda:N, not {device!r}")


def resolve_device(device: str) -> str:
    """Turn `auto` into a GPU if one works, and refuse a device that is not there."""
    check_device(device)
    if device == "auto":
        return "cuda" if torch.cuda.is_available() and _works("cuda") else "cpu"
    if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise InputError(
            f"--device {device} was asked for, but torch finds {torch.cuda.device_count()} GPUs. "
            "Use --device cpu"
        )
    return device


def _works(device: str) -> bool:
    """A GPU may be too old or too new for the kernels that this torch was built with."""
    try:
        return bool(torch.ones(1, device=device).add(1).item())
    except RuntimeError:
        return False


def worker_devices(device: str, jobs: int | None) -> list[str]:
    """One device for each worker. By default there is one per core, up to four or what the GPUs
    hold: most units are too small to keep a GPU busy alone."""
    cores = torch.get_num_threads()
    if device == "cpu":
        return [device] * (jobs or min(cores, _MAX_CPU_JOBS))
    gpus = [f"cuda:{n}" for n in range(torch.cuda.device_count())] if device == "cuda" else [device]
    room = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus) // _GPU_BYTES
    count = jobs or len(gpus) * max(1, min(room, cores // len(gpus), _MAX_CPU_JOBS))
    return [gpus[index % len(gpus)] for index in range(count)]


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    facts = torch.cpu.get_capabilities()  # torch documents the architecture alone.
    return str(facts.get("cpu_name") or facts["architecture"])
