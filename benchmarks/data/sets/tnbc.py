"""Cells of triple-negative breast cancer (Keren et al. 2018), split by patient."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.dataset import TEST, TRAIN, UNUSED, VALIDATION, Examples, Source
from benchmarks.data.files import parsed_once
from benchmarks.data.reader import Download, Reader
from benchmarks.data.stand_ins import StandIn
from lam.taxonomy import Taxonomy

PATHS = (
    ("Tumor",),
    ("Immune", "Lymphocytes"),
    ("Immune", "Neutrophils"),
    ("Immune", "Myeloid"),
    ("Immune", "Other"),
    ("Not-Immune",),
)
# The paper's Table 1: cells of each type in its (training, validation) data, in leaf order.
TNBC_TABLE1 = {
    "Tumor": (13_264, 7_489),
    "Immune-Lymphocytes": (2_658, 672),
    "Immune-Neutrophils": (153, 318),
    "Immune-Myeloid": (4_115, 1_051),
    "Immune-Other": (1_323, 598),
    "Not-Immune": (2_930, 967),
}
CELLS = 201_656
LAST_PATIENT = 41  # The published file also has samples 42 to 44, from outside the paper's cohort.
# The authors' split is unknown. These patients come close to the counts in Table 1.
TRAIN_PATIENTS = (2, 6, 8, 24, 36, 41)
VALIDATION_PATIENTS = (14, 33, 34)
# The 49 channels, less eight elements, the background, B7H3, OX40, CD163 and CSF-1R.
MARKERS = (
    *("dsDNA", "Vimentin", "SMA", "FoxP3", "Lag3", "CD4", "CD16", "CD56", "PD1", "CD31"),
    *("PD-L1", "EGFR", "Ki67", "CD209", "CD11c", "CD138", "CD68", "CD8", "CD3", "IDO"),
    *("Keratin17", "CD63", "CD45RO", "CD20", "p53", "Beta catenin", "HLA-DR", "CD11b", "CD45"),
    *("H3K9ac", "Pan-Keratin", "H3K27me3", "phospho-S6", "MPO", "Keratin6", "HLA_Class_1"),
)


class Tnbc(Reader):
    name = "tnbc"
    title = "TNBC"
    size = "an 85 MB download"
    terms = "see https://www.angelolab.com/mibi-data"
    credit = "Keren et al. 2018"
    files = ("cellData.csv",)
    downloads = (
        Download(
            "https://raw.githubusercontent.com/jhausserlab/NIPMAP/"
            "5057093486cb6e5125b7a4357c43091d125f15df/TMENS_analysis/data/cellData.csv",
            "git-sha1:da9017f5d1e5c9996489f1bbb1055aff3f3cd30c",
        ),
    )
    gigabytes = 0.2
    stand_in = StandIn(PATHS, [n**0.5 for n, _ in TNBC_TABLE1.values()], len(MARKERS), 60)

    def read(self, source: Source, files: list[Path]) -> Examples:
        table = parsed_once(files[0], _parse, source.cache_dir)
        patients, labels = table[:, :2].T.astype(np.int64)
        splits = np.where(patients <= LAST_PATIENT, TEST, UNUSED)
        splits[np.isin(patients, TRAIN_PATIENTS)] = TRAIN
        splits[np.isin(patients, VALIDATION_PATIENTS)] = VALIDATION

        # The markers come as z-scores: most cells sit at the floor that means no signal, and a few
        # lie 70 deviations above it. On the validation patients a logarithm fits best.
        def markers(rows: np.ndarray) -> np.ndarray:
            floor = table[splits == TRAIN, 2:].min(axis=0)
            return np.log1p((table[rows, 2:] - floor).clip(min=0))

        # A file that was cut at a line end is otherwise as good as a whole one.
        note = "" if len(table) == CELLS else f"{len(table):,} of the publisher's {CELLS:,} cells."
        taxonomy = Taxonomy.from_paths(PATHS)
        return Examples("table", taxonomy, labels, splits, markers, patients, note=note)


def _parse(path: Path) -> np.ndarray:
    """One row per cell: its patient, its leaf, and its markers."""
    columns = ["SampleID", "Group", "immuneGroup", *MARKERS]
    cells = pd.read_csv(path, usecols=lambda name: name in columns, dtype=np.float32)
    if missing := [name for name in columns if name not in cells]:
        raise ValueError(f"has no column {missing[0]!r}")
    if len(gaps := np.argwhere(~np.isfinite(cells.to_numpy()))):
        row, column = gaps[0]
        raise ValueError(f"is truncated or damaged: line {row + 2} has no {cells.columns[column]}")
    if missing_patients := {*TRAIN_PATIENTS, *VALIDATION_PATIENTS} - set(cells["SampleID"]):
        raise ValueError(f"is truncated or damaged: patient {min(missing_patients)} has no cells")
    group = cells["Group"]
    immune = cells["immuneGroup"].where(group == 2)
    is_leaf = [
        group.isin([5, 6]),
        immune.between(1, 6),
        immune == 7,
        immune.between(8, 11),
        immune == 12,
        group.isin([1, 3, 4]),
    ]
    labels = np.select(is_leaf, range(len(PATHS)), default=-1)
    if labels.min() < 0:
        raise ValueError(f"Group and immuneGroup on line {labels.argmin() + 2} name no cell type")
    return np.column_stack([cells["SampleID"], labels, cells[list(MARKERS)]]).astype(np.float32)
