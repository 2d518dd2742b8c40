"""What is asked for (`Source`), what a reader finds (`Examples`), and the `Dataset` made of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from numpy import empty, ndarray
from torch import Tensor

from benchmarks.errors import InputError
from lam.taxonomy import Taxonomy

if TYPE_CHECKING:
    from benchmarks.data.reader import Reader

Grade = Literal["official", "substitute", "stand-in"]
Kind = Literal["table", "image", "photo", "scores"]
SPLITS = ("train", "validation", "test")
UNUSED, TRAIN, VALIDATION, TEST = range(-1, 3)


class DataError(InputError):
    """A data set cannot be had or read. The message is one line that names the file and cause."""


@dataclass(frozen=True)
class Source:
    """A data set, and every option that changes its arrays."""

    name: str
    data_dir: Path
    cache_dir: Path
    stand_in: bool = False
    pixels: int = 160  # the side of a decoded photo
    all_species: bool = False  # aves: every species, not a tree of the paper's size
    max_rows: int | None = None  # a cap on each split
    imbalance: float = 0.9  # power: the share of the majority class
    seed: int = 0  # power: redraws the training and validation rows
    own: "Reader | None" = None  # a user's data, in place of the built-in set called `name`
    fold: int = 0  # from 0 to the data set's `folds` − 1


@dataclass(frozen=True, eq=False)
class Examples:
    """Every row of a data set, as its reader hands them to `load`."""

    kind: Kind
    taxonomy: Taxonomy
    labels: ndarray  # (n,) leaves
    splits: ndarray  # (n,) TRAIN, VALIDATION, TEST or UNUSED
    inputs: Callable[[ndarray], ndarray]  # from row numbers of one split to their inputs
    groups: ndarray | None = None  # (n,) where rows are not independent
    note: str = ""
    ids: ndarray | None = None  # (n,) what the user calls each row, if not its number from 0
    copies: ndarray | None = None  # (n,) a number that only a row's repeats share
    folds: int = 1  # how many values `Source.fold` takes
    # From a table's training inputs to what scales any, if not their mean and deviation.
    scaling: Callable[[ndarray], Callable[[ndarray], ndarray]] | None = None
    depends_on: object = None  # as JSON, what the inputs depend on beside files, code and pixels


@dataclass(frozen=True, eq=False)
class Split:
    """The rows of one split. `labels` are leaves, and `groups` what an interval leaves out in turn.

    Both are int64. Groups run from 0 to G − 1, over all folds together where there are several.
    """

    labels: Tensor
    groups: Tensor
    read_inputs: Callable[[], Tensor] = field(repr=False)
    ids: ndarray = field(default_factory=lambda: empty(0), repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def inputs(self) -> Tensor:
        """Read on use: float32 standardised features or logits, or uint8 (n, 3, side, side)."""
        return self.read_inputs()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A taxonomy and three splits.

    `digest` names all that the arrays depend on: the files' contents, the options and the code
    that reads them. `file_digest` names the contents alone. Neither depends on a path or a date.
    `grouped` says whether the splits' groups are the data's own, and not merely blocks of rows.
    """

    name: str
    title: str
    grade: Grade
    note: str
    kind: Kind
    taxonomy: Taxonomy
    train: Split
    validation: Split
    test: Split
    digest: str
    file_digest: str
    folds: int = 1
    grouped: bool = False
