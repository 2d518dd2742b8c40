"""Where training may use bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so it is used only where it is native."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def quick_products() -> Iterator[None]:
    """On a CPU with bfloat16, send float32 matrix products to oneDNN, which may round the factors.

    On AMD's it rounds nothing, and takes half the time of MKL, which leaves AVX-512 unused there.
    """
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = products.fp32_precision
    if has_bfloat16(torch.device("cpu")):
        products.fp32_precision = "bf16"
    try:
        yield
    finally:
        products.fp32_precision = before
