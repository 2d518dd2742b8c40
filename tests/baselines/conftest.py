import pytest
import torch

from benchmarks.checks.toys import TREES


@pytest.fixture(params=TREES)
def taxonomy(request):
    return TREES[request.param]


@pytest.fixture
def draw():
    """Leaf scores, as a rule takes them, and leaves that follow their softmax."""
    generator = torch.Generator().manual_seed(0)

    def draw(taxonomy, rows, spread=2):
        scores = spread * torch.randn(rows, taxonomy.n_leaves, generator=generator)
        return [scores], scores.softmax(1).multinomial(1, generator=generator)[:, 0]

    return draw
