import pytest
import torch
from torch.testing import assert_close

from lam.methods.curves import best_threshold, step_curve


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_is_a_count_of_the_breaks_passed(seed):
    generator = torch.Generator().manual_seed(seed)
    breaks = torch.randint(12, (20, 3), generator=generator).sort().values.double()
    breaks[breaks > 8] = torch.inf
    values = torch.rand(20, 4, generator=generator, dtype=torch.float64)
    thresholds, means = step_curve(breaks, values)
    passed = (breaks < thresholds[:, None, None]).sum(2)
    assert_close(means, values[range(20), passed].mean(1))
    inner = breaks[(breaks > 0) & breaks.isfinite()].unique()
    assert torch.bucketize(thresholds, inner).tolist() == list(range(len(inner) + 1))


def test_rows_without_breaks_make_one_piece():
    thresholds, means = step_curve(torch.empty(2, 0), torch.tensor([[1.0], [0.0]]))
    assert (len(thresholds), means.tolist()) == (1, [0.5])


def test_breaks_that_differ_by_rounding_enclose_no_piece():
    breaks = torch.tensor([[0.3], [0.1 + 0.2]], dtype=torch.float64)
    assert step_curve(breaks, torch.tensor([[1, 0], [0, 1]]))[1].tolist() == [0.5, 0.5]


def test_a_tie_goes_to_the_smallest_threshold():
    costs = torch.tensor([[0.3, 0.1, 0.7, 0.1]], dtype=torch.float64)
    assert best_threshold(torch.tensor([[1.0, 2, 3]]), costs) == 1.5
