import numpy as np
import pandas as pd
import pytest

from benchmarks import data


@pytest.fixture
def load_own(tmp_path):
    def load(own, **options):
        return data.load(data.Source(own.name, tmp_path, tmp_path / "cache", own=own, **options))

    return load


@pytest.fixture
def load_frame(tmp_path, load_own):
    """Saves a data frame, and loads every fold of it."""

    def load(frame, labels=("kind", "name"), **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        frame.to_csv(path, index=False)
        table = data.OwnTable(path, labels, **options)
        return [load_own(table, fold=fold) for fold in range(load_own(table).folds)]

    return load


@pytest.fixture
def animals():
    """Makes a table that is sorted by its three classes, whose means lie `apart`."""

    def make(rows=600, apart=2.0):
        leaf = np.arange(rows) * 3 // rows
        values = np.random.default_rng(0).normal(size=(rows, 3)) + apart * np.eye(3)[leaf]
        kinds, names = np.array([["bird", "bird", "frog"], ["owl", "wren", "toad"]])[:, leaf]
        return pd.DataFrame(values.round(3), columns=[*"abc"]).assign(kind=kinds, name=names)

    return make
