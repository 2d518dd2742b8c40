import numpy as np
import pytest
from numpy.testing import assert_allclose

from lam.estimators.scaling import Scaling

NORMAL = np.random.default_rng(0).normal(size=300)


def scaled(column, new=None):
    return Scaling.fit(column[:, None])((column if new is None else np.array(new))[:, None])[:, 0]


@pytest.mark.parametrize(
    "column",
    [NORMAL, NORMAL * 1e-19, NORMAL * 1e200, NORMAL + 1e9, NORMAL > 2, 20240101 + (NORMAL > 0)],
)
def test_a_clean_column_is_standardised_in_the_usual_way(column):
    unit = (column - column.mean()) / np.abs(column - column.mean()).max()
    assert_allclose(scaled(column), unit / unit.std(), atol=1e-5)


@pytest.mark.parametrize("wild", [-9999, 1e12, 1e308, np.inf])
@pytest.mark.parametrize("cells", [1, 6])
@pytest.mark.parametrize("clean", [NORMAL, 1.0 * (NORMAL > 0.5)], ids=["normal", "binary"])
def test_wild_cells_leave_the_others_their_scale(clean, cells, wild):
    column = clean.copy()
    column[:cells] = wild
    assert 0.6 < scaled(column)[cells:].std() < 1.1
    assert 4 < abs(scaled(column)[0]) < 70


def test_far_values_keep_their_order():
    assert (np.diff(scaled(NORMAL, [-1e9, -100, 0, 6, 7, 100, 200, 1e9])) > 0.5).all()


@pytest.mark.parametrize(
    "values",
    [
        np.float32([0.3, np.nextafter(np.float32(0.3), 1)]),
        [0.3, float(np.float32(0.3))],
        [0.3, 0.1 + 0.2],
        [0, 0.1 + 0.2 - 0.3],
        [7.0, np.nan],
        [np.nan, np.nan],
    ],
)
def test_a_column_that_is_constant_but_for_rounding_is_ignored(values):
    assert not scaled(np.tile(values, 50), [0.301, 5, np.inf]).any()


def test_rounding_does_not_hide_the_few_cells_that_differ():
    exact = np.where(NORMAL > 2, 1, 0.3)
    assert_allclose(scaled(exact + (NORMAL > 0) * 1e-8), scaled(exact), atol=1e-5)


def test_an_empty_cell_is_the_mean():
    assert_allclose(scaled(np.append(NORMAL, np.nan)), np.append(scaled(NORMAL), 0))
