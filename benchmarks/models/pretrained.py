"""timm's models as trunks, each with its own normalisation, size and width.

timm takes seconds to load, so it is imported only where it is needed.
"""

import difflib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import nn

from benchmarks.config.profile import OWN_TRUNKS
from benchmarks.errors import InputError
from benchmarks.models.weights import find_weights, stored_weights
from benchmarks.store import file_digest

# DINOv2's own side, 518, would cost eight times as much.
_LARGEST_SIDE = 224


def is_pretrained(name: str) -> bool:
    return bool(name) and name not in OWN_TRUNKS


def full_name(name: str) -> str:
    """A trunk's name, with the tag of its weights if it is timm's. A mistyped one is an error."""
    if not is_pretrained(name) or find_weights(name):
        return name
    import timm

    known = timm.list_pretrained()
    if name in known:
        return name
    if timm.is_model(name) and "." not in name and (config := timm.get_pretrained_cfg(name)):
        return full_name(f"{name}.{config.tag}")
    close = difflib.get_close_matches(name, [*OWN_TRUNKS, *known], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"the trunk {name!r} is not cnn, vgg16 or a pretrained model of timm.{hint}")


@cache
def side_of(name: str, asked: int | None) -> int:
    """The side at which a trunk reads photos: as asked, or its own up to 224."""
    if asked or not is_pretrained(name):
        return asked or 32
    import timm

    own = timm.get_pretrained_cfg(name).input_size[-1]  # type: ignore[union-attr]
    try:
        with torch.device("meta"):
            create(name, side := min(own, _LARGEST_SIDE), pretrained=False)
    except InputError:
        return own
    return side


def create(name: str, side: int, pretrained: bool) -> tuple[nn.Module, int, dict[str, Any]]:
    """A model without its classifier, its output's width, and its `mean` and `std`."""
    import timm

    config: Any = timm.get_pretrained_cfg(name)
    own = config.input_size[-1]
    size: Any = {"img_size": side} if config.fixed_input_size and side != own else {}
    overlay = {"file": stored_weights(name)} if pretrained else None
    try:
        body: Any = timm.create_model(
            name, pretrained, pretrained_cfg_overlay=overlay, num_classes=0, **size
        )
    except (TypeError, AssertionError) as error:
        raise InputError(f"{name} reads images of {own} pixels, and not of {side}") from error
    # With a layer after the pooling, as in MobileNetV3, `num_features` is not the output's width.
    return body, body.head_hidden_size, timm.data.resolve_model_data_config(body)


@cache
def weights_of(name: str) -> list[str]:
    """What a trunk depends on beside our code: timm's version, and its weights if they are here."""
    if not is_pretrained(name):
        return []
    path = find_weights(name)
    return [version("timm"), file_digest(Path(path)) if path else ""]
