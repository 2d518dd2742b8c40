"""Small generated data sets in the shape of the real ones, for tests and for working offline.

A class's centre is a sum of one random step for each node on its path, so relatives are the
classes most easily confused, and abstaining to a parent is worth something.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.data.dataset import Examples
from lam.taxonomy import Taxonomy

SPLIT_SIZES = (1200, 480, 720)
N_TRAITS = 12


@dataclass(frozen=True)
class StandIn:
    paths: Sequence[tuple[str, ...]]  # of the leaves
    shares: Sequence[float] = ()  # their relative frequencies, if not equal
    features: int = 0  # the width of a table; without one, the inputs are 32 × 32 images
    group_size: int = 0  # the rows of each group, where rows are not independent

    def generate(self, name: str) -> Examples:
        random = np.random.default_rng(zlib.crc32(name.encode()))
        shares = self.shares or [1] * len(self.paths)
        # Quantiles and not draws, so that the rarest class is in every split.
        bounds = np.cumsum(shares) / np.sum(shares)
        ordered = (np.searchsorted(bounds, (np.arange(n) + 0.5) / n) for n in SPLIT_SIZES)
        labels = np.concatenate([random.permutation(each) for each in ordered])
        splits = np.repeat(range(3), SPLIT_SIZES)
        traits = _centres(self.paths, random)[labels]
        traits += (1.5 if self.features else 1.1) * random.normal(size=traits.shape)
        taxonomy = Taxonomy.from_paths(self.paths)
        if not self.features:
            return Examples("image", taxonomy, labels, splits, lambda rows: _paint(traits[rows]))
        groups = None
        if self.group_size:
            groups = np.arange(len(labels)) // self.group_size
            traits += 0.3 * random.normal(size=(groups.max() + 1, N_TRAITS))[groups]
        table = traits @ random.normal(size=(N_TRAITS, self.features))
        table += random.normal(size=table.shape)
        return Examples("table", taxonomy, labels, splits, lambda rows: table[rows], groups)


def bird_paths() -> list[tuple[str, ...]]:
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
