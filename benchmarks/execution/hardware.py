"""What a run computes on."""

import re

import torch

from benchmarks.errors import InputError

# A worker holds its own copy of the data, about 1.5 GB with torch itself.
_MAX_CPU_JOBS = 4


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]*))?", device):
        raise InputError(f"--device must be auto, cpu, cuda or cuda:N, not {device!r}")


def resolve_device(device: str) -> str:
    """Turn `auto` into a GPU if there is one, and refuse a device that is not there."""
    check_device(device)
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise InputError(
            f"--device {device} was asked for, but torch finds {torch.cuda.device_count()} GPUs. "
            "Use --device cpu"
        )
    return device


def worker_devices(device: str, jobs: int | None) -> list[str]:
    """One device for each worker. By default there is one per GPU, or per core up to four."""
    if device != "cuda":
        return [device] * (
            jobs or (min(torch.get_num_threads(), _MAX_CPU_JOBS) if device == "cpu" else 1)
        )
    gpus = torch.cuda.device_count()
    return [f"cuda:{index}" for index in range(min(jobs or gpus, gpus))]


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities()["cpu_name"])
