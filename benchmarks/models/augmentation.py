"""Random changes to a batch of images (rows, 3, size, size), made on the batch's own device."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def shift(images: Tensor) -> Tensor:
    """Pad by an eighth of the size and crop at random: 4 pixels for CIFAR10 and SVHN."""
    rows, size = len(images), images.shape[-1]
    margin = size // 8
    windows = nn.functional.pad(images, [margin] * 4).unfold(2, size, 1).unfold(3, size, 1)
    top, left = torch.randint(2 * margin + 1, (2, rows), device=images.device)
    return windows[torch.arange(rows, device=images.device), :, top, left]


def flip(images: Tensor) -> Tensor:
    """Mirror half of the images."""
    return images.where(
        torch.rand(len(images), 1, 1, 1, device=images.device) < 0.5, images.flip(3)
    )


def zoom(images: Tensor) -> Tensor:
    """Crop 35% to 100% of the area, at an aspect of 3:4 to 4:3, and scale back to full size."""
    area, aspect, *centre = torch.rand(4, len(images), device=images.device)
    area, aspect = 0.35 + 0.65 * area, (4 / 3) ** (2 * aspect - 1)
    sides = torch.stack([area * aspect, area / aspect], 1).sqrt().clamp(max=1)
    offsets = (2 * torch.stack(centre, 1) - 1) * (1 - sides)
    affine = torch.cat([sides.diag_embed(), offsets[..., None]], 2)
    grid = nn.functional.affine_grid(affine, list(images.shape), align_corners=False)
    return nn.functional.grid_sample(images.float(), grid, "bilinear", "border", False)


AUGMENTATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda images: images,
    "flip": flip,
    "shift": shift,
    "shift-flip": lambda images: flip(shift(images)),
    "zoom-flip": lambda images: zoom(flip(images)),
}
