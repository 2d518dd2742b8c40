"""Photos, decoded once to one array on disk so that they are never all held in memory."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from benchmarks.config.fingerprint import fingerprint
from benchmarks.data.dataset import Source
from benchmarks.data.files import cached_array, digest_files, reading

BATCH = 256


@dataclass(frozen=True)
class Photo:
    path: Path
    box: tuple[float, float, float, float] | None = None  # left, top, width, height


@dataclass(frozen=True)
class Photos:
    """The inputs of a data set of photos."""

    photos: Sequence[Photo]
    source: Source

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """uint8 (n, 3, pixels, pixels), mapped from the cache."""
        photos, source = [self.photos[row] for row in rows], self.source
        shape = (len(photos), 3, source.pixels, source.pixels)

        # Written in turn, not through a map: on a full disk that is an error and not a crash.
        def write(file: BinaryIO) -> None:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            with ThreadPoolExecutor() as pool:
                for start in range(0, len(photos), BATCH):
                    batch = photos[start : start + BATCH]
                    file.writelines(pool.map(partial(_decode, pixels=source.pixels), batch))

        contents = digest_files(photo.path for photo in photos)
        key = [contents, fingerprint(Path(__file__)), shape, [photo.box for photo in photos]]
        return cached_array(source.cache_dir, key, write)


def _decode(photo: Photo, pixels: int) -> bytes:
    """The photo's box stretched to a square, or without a box its central square."""
    faults = Image.DecompressionBombError, SyntaxError, EOFError
    with reading(photo.path, *faults), Image.open(photo.path) as file:
        if photo.box is None:
            file.draft(None, (2 * pixels, 2 * pixels))  # A large JPEG need not be decoded in full.
            upright = _as_rgb(ImageOps.exif_transpose(file))
            image = ImageOps.fit(upright, (pixels, pixels), Image.Resampling.BICUBIC)
        else:
            image = _as_rgb(file)
            left, top, width, height = photo.box
            # A box may reach past the edge of its photo.
            right, bottom = min(left + width, image.width), min(top + height, image.height)
            box = (max(left, 0), max(top, 0), right, bottom)
            image = image.resize((pixels, pixels), Image.Resampling.BICUBIC, box)
    return np.asarray(image).transpose(2, 0, 1).tobytes()


def _as_rgb(image: Image.Image) -> Image.Image:
    """As a viewer shows it. Pillow alone would clip deep greys, and bare what is transparent."""
    if image.mode == "F":
        raise ValueError("has floating-point pixels of no known range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")
