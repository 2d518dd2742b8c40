"""Small generated data sets in the shape of the real ones, for tests and for working offline.

A class's centre is a sum of one random step for each node on its path, so relatives are the
classes most easily confused, and abstaining to a parent is worth something.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import covertype, images, tnbc
from benchmarks.data.dataset import Rows, Source
from lam.taxonomy import Taxonomy

SPLIT_SIZES = (1200, 480, 720)
CELLS_PER_PATIENT = 60
N_TRAITS = 12


def generate(source: Source, files: list[Path]) -> Rows:
    random = np.random.default_rng(zlib.crc32(source.name.encode()))
    paths, shares, noise = _task(source.name)
    # Quantiles and not draws, so that the rarest class is in every split.
    bounds = np.cumsum(shares) / np.sum(shares)
    labels = np.concatenate(
        [random.permutation(np.searchsorted(bounds, (np.arange(n) + 0.5) / n)) for n in SPLIT_SIZES]
    )
    splits = np.repeat(range(3), SPLIT_SIZES)
    traits = _centres(paths, random)[labels] + noise * random.normal(size=(len(labels), N_TRAITS))
    taxonomy = Taxonomy.from_paths(paths)
    if source.name not in ("tnbc", "covertype"):
        return Rows("image", taxonomy, labels, splits, lambda rows: _paint(traits[rows]))
    patients = None
    if source.name == "tnbc":
        patients = np.arange(len(labels)) // CELLS_PER_PATIENT
        traits += 0.3 * random.normal(size=(patients.max() + 1, N_TRAITS))[patients]
    width = len(tnbc.MARKERS) if source.name == "tnbc" else covertype.N_FEATURES
    features = traits @ random.normal(size=(N_TRAITS, width))
    features += random.normal(size=features.shape)
    return Rows("table", taxonomy, labels, splits, lambda rows: features[rows], patients)


def _task(name: str) -> tuple[Sequence[tuple[str, ...]], Sequence[float], float]:
    """The leaves' paths, their relative frequencies, and the noise about their centres."""
    if name == "tnbc":
        return tnbc.PATHS, [train**0.5 for train, _ in tnbc.TNBC_TABLE1.values()], 1.5
    if name == "covertype":
        return [(each,) for each in covertype.CLASSES], [8, 10, 3, 1, 1, 2, 2], 1.5
    if name in ("cifar10", "svhn"):
        classes = images.CIFAR_CLASSES if name == "cifar10" else images.DIGITS
        return [(each,) for each in classes], [1] * len(classes), 1.1
    paths = _bird_paths()
    return paths, [1] * len(paths), 1.1


def _bird_paths() -> list[tuple[str, ...]]:
    """Three orders of two families of two genera. As in CUB, a few genera are leaves."""
    paths: list[tuple[str, ...]] = []
    for genus, n_species in enumerate([3, 2, 2, 0, 3, 1, 2, 2, 3, 0, 2, 2]):
        lineage = (f"order {genus // 4}", f"family {genus // 2}", f"genus {genus}")
        paths += [(*lineage, f"species {genus}.{each}") for each in range(n_species)] or [lineage]
    return paths


def _centres(paths: Sequence[tuple[str, ...]], random: np.random.Generator) -> np.ndarray:
    nodes = sorted({path[: depth + 1] for path in paths for depth in range(len(path))})
    on_path = np.array([[path[: len(node)] == node for node in nodes] for path in paths])
    step_sizes = np.array([[0.85 ** (len(node) - 1)] for node in nodes])
    return on_path @ (step_sizes * random.normal(size=(len(nodes), N_TRAITS)))


def _paint(traits: np.ndarray) -> np.ndarray:
    """Show each channel's four traits as its brightness and the contrasts of three textures.

    Unlike a layout, these survive the flips, crops and global pooling of an image model.
    """
    y, x = np.mgrid[:32, :32]
    stripes, bars = np.cos(np.pi * y / 4), np.cos(np.pi * x / 4)
    contrasts = 18 + 4 * traits.reshape(-1, 3, 4)
    textures = np.stack([np.full((32, 32), 2.0), stripes, bars, stripes * bars])
    return (92 + np.tensordot(contrasts, textures, 1)).clip(0, 255).astype(np.uint8)
