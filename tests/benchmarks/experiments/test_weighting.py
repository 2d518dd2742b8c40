import numpy as np
import pytest

from benchmarks.data.sets.power import threshold_risks
from benchmarks.experiments.weighting import exact_risks

X = np.random.default_rng(0).uniform(0.05, 0.95, 200)


@pytest.mark.parametrize("threshold", [-1, 0.01, 0.8, 0.99, 2])
def test_a_linear_models_risks_are_exact_wherever_its_boundary_lies(threshold):
    expected = np.array(threshold_risks(threshold, 0.9))
    assert exact_risks(X, 3 * (X - threshold), 0.9) == pytest.approx(expected)
    assert exact_risks(X, threshold - X, 0.9) == pytest.approx(1 - expected)


def test_a_model_with_two_boundaries_agrees_with_a_fine_sum():
    x = (np.arange(100_000) + 0.5) / 100_000
    minority, said = x**9, abs(x - 0.7) < 0.2
    expected = [np.average(said, weights=1 - minority), np.average(~said, weights=minority)]
    assert exact_risks(X, 0.2 - abs(X - 0.7), 0.9) == pytest.approx(expected, abs=1e-4)
