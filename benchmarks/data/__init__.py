"""Reads and fetches data: `load` turns a `Source` into a taxonomy and three splits.
`sets/` has one file per published data set, and `own/` reads what users bring."""
# ruff: noqa: F401

from benchmarks.data.catalog import NAMES, describe, grade_on_disk, how_to_get, is_present
from benchmarks.data.dataset import DataError, Dataset, Source, Split
from benchmarks.data.fetching import fetch, obtain
from benchmarks.data.loading import load, reader_of
from benchmarks.data.own.examples import examples
from benchmarks.data.own.folders import OwnPhotos
from benchmarks.data.own.plugin import OwnFile
from benchmarks.data.own.scores import OwnScores
from benchmarks.data.own.table import OwnTable
from benchmarks.data.reader import Download, Reader
