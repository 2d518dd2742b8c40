"""The image networks below the last layer. Each takes a batch of uint8 images."""

import math

import torch
from torch import Tensor, nn

from benchmarks.errors import InputError
from benchmarks.models.augmentation import AUGMENTATIONS
from benchmarks.models.precision import has_bfloat16
from benchmarks.models.pretrained import create, is_pretrained

# Our own networks learn from scratch, so any statistics of natural images serve. ImageNet's do.
_STATISTICS = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class Trunk(nn.Module):
    """Augments while training, normalises, and gives float32 features (rows, `width`).

    `name` is `cnn`, `vgg16`, or a timm model. That reads images at `side`, and its weights are
    loaded if `pretrained`.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self, name: str, augmentation: str = "none", pretrained: bool = False, side: int = 224
    ) -> None:
        super().__init__()
        self.augment, self.side = AUGMENTATIONS[augmentation], side if is_pretrained(name) else 32
        if is_pretrained(name):
            self.body, self.width, statistics = create(name, side, pretrained)
        else:
            (self.body, self.width), statistics = _BUILDERS[name](), _STATISTICS
        for each in "mean", "std":
            self.register_buffer(each, 255 * torch.tensor(statistics[each]).view(3, 1, 1))
        self.to(memory_format=torch.channels_last)

    def cut(self, stages: int) -> "LastStages":
        """Split off a ResNet's last stages. What stays here gives their input, flattened."""
        names = [name for name, _ in self.body.named_children()]
        if "layer4" not in names:
            raise InputError("`trained_stages` needs a ResNet as the trunk")
        layers, first = list(self.body.children()), names.index(f"layer{5 - stages}")
        self.body = nn.Sequential(*layers[:first], nn.Flatten())
        return LastStages(nn.Sequential(*layers[first:]), self.width)

    def forward(self, images: Tensor) -> Tensor:
        if self.training:
            images = self.augment(images)
        images = images.to(torch.float32, memory_format=torch.channels_last, copy=True)
        if images.shape[-1] != self.side:
            images = nn.functional.interpolate(images, self.side, mode="bilinear", antialias=True)
        return _run(self.body, images.sub_(self.mean).div_(self.std))


class LastStages(nn.Module):
    """The top of a trunk. It reads what the rest gave, and gives (rows, `width`)."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body, self.width = body, width
        self.channels = next(m.in_channels for m in body.modules() if isinstance(m, nn.Conv2d))

    def forward(self, flat: Tensor) -> Tensor:
        side = math.isqrt(flat.shape[1] // self.channels)
        maps = flat.view(len(flat), self.channels, side, side)
        return _run(self.body, maps.to(torch.float32, memory_format=torch.channels_last))


def _run(body: nn.Module, inputs: Tensor) -> Tensor:
    """The features come out in float32, in which the last layer and the game run."""
    with torch.autocast(inputs.device.type, torch.bfloat16, has_bfloat16(inputs.device)):
        return body(inputs).float()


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


_BUILDERS = {"cnn": _cnn, "vgg16": _vgg16}
