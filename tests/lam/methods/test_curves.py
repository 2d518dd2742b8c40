import pytest
import torch
from torch.testing import assert_close

from lam import Taxonomy
from lam.methods.curves import Steps, best_threshold, risk_coverage, step_curve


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


def test_a_curve_by_hand():
    # A right row leaves its leaf at 0.9, and a wrong one at 0.6.
    steps = Steps(torch.tensor([[0, 2], [0, 2]]), torch.tensor([[0.9], [0.6]]))
    curve = risk_coverage(Taxonomy.flat(2), steps, torch.tensor([0, 1]))
    assert [each.tolist() for each in curve] == [[1, 0.5, 0], [0.5, 0, 0], [0.125]]


@pytest.mark.parametrize("seed", range(5))
def test_the_areas_are_those_of_trying_every_threshold_without_each_group(seed):
    generator = torch.Generator().manual_seed(seed)
    tree = Taxonomy.from_paths(map(tuple, ["axp", "axq", "ay", "bx", "by", "c"]))
    nodes = torch.randint(tree.root, (60, 4), generator=generator)
    nodes[:, -1] = tree.root
    breaks = torch.randint(-3, 9, (60, 3), generator=generator).sort().values.double()
    leaves, groups = torch.randint(6, (2, 60), generator=generator)

    def area(rows):
        tried = torch.stack([Steps(nodes, breaks).at(t)[rows] for t in range(-3, 10)])
        risk = 1 - tree.is_right(tried, leaves[rows]).double().mean(1)
        return -torch.trapezoid(risk, tree.coverage[tried].mean(1))

    expected = torch.stack([area(groups != group) for group in range(-1, 6)])
    assert_close(risk_coverage(tree, Steps(nodes, breaks), leaves, groups).haurc, expected)


def test_a_long_curve_keeps_few_corners_and_both_ends():
    breaks = torch.rand(5000, 1, generator=torch.Generator().manual_seed(0))
    steps = Steps(torch.tensor([0, 2]).expand(5000, 2), breaks)
    coverage, risk, _ = risk_coverage(Taxonomy.flat(2), steps, torch.arange(5000) % 2)
    assert len(risk) == 500
    assert [*coverage[[0, -1]], *risk[[0, -1]]] == [1, 0, 0.5, 0]
