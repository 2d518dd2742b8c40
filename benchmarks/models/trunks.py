"""The image networks below the last layer. Each takes a batch of uint8 images."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.augmentation import AUGMENTATIONS
from benchmarks.models.weights import find_weights, stored_weights
from benchmarks.store import file_digest

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Trunk(nn.Module):
    """Augments while training, normalises, and gives float32 features (rows, `width`).

    `name` is `cnn`, `vgg16`, or a timm model, whose weights are loaded if `pretrained`.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, augmentation: str = "none", pretrained: bool = False) -> None:
        super().__init__()
        self.augment = AUGMENTATIONS[augmentation]
        self.body, self.width = _BUILDERS[name]() if name in _BUILDERS else _timm(name, pretrained)
        self.register_buffer("mean", 255 * torch.tensor(_IMAGENET_MEAN).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(_IMAGENET_STD).view(3, 1, 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        if self.training:
            images = self.augment(images)
        images = images.to(torch.float32, memory_format=torch.channels_last, copy=True)
        images = images.sub_(self.mean).div_(self.std)
        # Only the trunk runs in low precision: the last layer and the game stay in float32.
        with torch.autocast(images.device.type, torch.bfloat16, _has_bfloat16(images.device)):
            return self.body(images).float()


def is_pretrained(name: str) -> bool:
    return bool(name) and name not in _BUILDERS


@cache
def weights_of(name: str) -> list[str]:
    """What a trunk depends on beside our code: timm's version, and its weights if they are here."""
    if not is_pretrained(name):
        return []
    path = find_weights(name)
    return [version("timm"), file_digest(Path(path)) if path else ""]


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so it is used only where it is native."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


def _cnn() -> tuple[nn.Module, int]:
    """A small network for a CPU. It strides at once and pools before it normalises, since
    passes over full-size activations would cost more than the convolutions."""

    def block(*layers: nn.Module, width: int) -> nn.Module:
        return nn.Sequential(*layers, nn.BatchNorm2d(width), nn.ReLU(inplace=True))

    def conv(inputs: int, outputs: int) -> nn.Module:
        return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)

    body = nn.Sequential(
        block(nn.Conv2d(3, 32, 4, stride=2, padding=1, bias=False), width=32),
        block(conv(32, 64), nn.MaxPool2d(2), width=64),
        block(conv(64, 64), width=64),
        block(conv(64, 128), nn.MaxPool2d(2), width=128),
        _Residual(block(conv(128, 128), width=128)),
        nn.MaxPool2d(4),
        nn.Flatten(),
    )
    return body, 128


def _vgg16() -> tuple[nn.Module, int]:
    """VGG16 for 32 × 32 images with batch norm and dropout, as Deep Gambler's authors use it."""
    layers: list[nn.Module] = []
    channels = 3
    for width, count, dropout in (64, 2, 0.3), (128, 2, 0.4), (256, 3, 0.4), *[(512, 3, 0.4)] * 2:
        for index in range(count):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(width)]
            layers.append(nn.Dropout(dropout) if index < count - 1 else nn.MaxPool2d(2))
            channels = width
    layers += [nn.Dropout(0.5), nn.Flatten(), nn.Linear(512, 512), nn.ReLU()]
    return nn.Sequential(*layers, nn.BatchNorm1d(512), nn.Dropout(0.5)), 512


def _timm(name: str, pretrained: bool) -> tuple[nn.Module, int]:
    import timm  # Here, since it takes seconds to load.

    overlay = {"file": stored_weights(name)} if pretrained else None
    body: Any = timm.create_model(name, pretrained, pretrained_cfg_overlay=overlay, num_classes=0)
    return body, body.num_features


_BUILDERS = {"cnn": _cnn, "vgg16": _vgg16}
