from fractions import Fraction
from math import ceil

import numpy as np
import pytest

from lam import solve_game


def plain_solution(f, alpha):
    """V, h* and g* for one row in falling order, as docs/closed-forms.md states them."""
    most = max(1, ceil(1 / (1 - alpha)) - 1)
    levels = [(f[:m].sum() - 1) / m for m in range(1, len(f) + 1)]
    level = max([*levels, *f[most : most + 1]])
    predict = np.maximum(f - level, 0)
    abstain = 1 - predict.sum()
    if level > max(levels):
        adversary = np.zeros_like(f)
        adversary[:most], adversary[most] = 1 - alpha, 1 - most * (1 - alpha)
    else:
        adversary = (f >= level) / (f >= level).sum()
    return level + 1 - (1 - alpha) * abstain, adversary, np.append(predict, abstain)


@pytest.mark.parametrize("alpha", ["0.1", "0.5", "0.7", "0.75", "0.9"])
@pytest.mark.parametrize("classes", [1, 2, 5, 40])
def test_the_batched_solution_is_the_plain_one(alpha, classes):
    scores = -np.sort(np.random.default_rng(0).normal(size=(600, classes)) / 2)
    expected = zip(*(plain_solution(row, Fraction(alpha)) for row in scores), strict=True)
    for got, plain in zip(solve_game(scores, float(alpha)), expected, strict=True):
        np.testing.assert_allclose(got, np.array(plain), atol=1e-12)
