import pytest
import torch

from baselines.deep_gambler import DeepGambler, TunedDeepGambler
from lam import Taxonomy, solve_game
from lam.methods.cascade import abstaining_cost
from lam.methods.layerwise import LAM
from lam.methods.method import Candidates

TAXONOMY = Taxonomy.from_paths(map(tuple, ["axp", "axq", "ay", "bx", "by", "c"]))
each_cascade = pytest.mark.parametrize("kind", [LAM, DeepGambler, TunedDeepGambler])


def fitted(kind, alpha=0.2):
    """A cascade, and scores of 200 rows whose first 100 are sure of the right leaf."""
    generator, extra = torch.Generator().manual_seed(0), kind.objective.extra_outputs
    scores = [torch.rand(200, size + extra, generator=generator) for size in TAXONOMY.sizes[:-1]]
    leaves = torch.arange(200) % TAXONOMY.n_leaves
    scores[0][range(100), leaves[:100]] = 9
    method = kind(TAXONOMY, alpha)
    method.select([Candidates([{"alpha": alpha}], layer[None]) for layer in scores], leaves)
    return method, scores, leaves


@pytest.mark.parametrize("alpha", [0.2, 0.6])
def test_each_row_stops_at_the_first_layer_whose_game_does_not_abstain(alpha):
    method, scores, _ = fitted(LAM, alpha)
    expected = torch.full((200,), TAXONOMY.root)
    for layer in reversed(range(TAXONOMY.depth)):
        actions = solve_game(scores[layer], alpha).predictor.argmax(1)
        abstains = actions == TAXONOMY.sizes[layer]
        expected = expected.where(abstains, TAXONOMY.offsets[layer] + actions)
    assert set(TAXONOMY.layer[expected].tolist()) == {0, 1, 2, 3}
    assert method.predict(scores).tolist() == expected.tolist()


@each_cascade
@pytest.mark.parametrize("rows", [0, 100])
def test_layers_that_no_row_reaches_are_not_read(kind, rows):
    method, scores, leaves = fitted(kind)
    unread = [torch.full_like(layer[:rows], torch.nan) for layer in scores[1:]]
    assert method.checked_predict([scores[0][:rows], *unread]).tolist() == leaves[:rows].tolist()


def test_a_layer_s_cost_by_hand():
    decisions, target = torch.tensor([0, 0, 2, 2]), torch.tensor([0, 1, 1, 1])
    assert abstaining_cost(decisions, target, 2, 0.2) == pytest.approx(1.4 / 4)
    assert abstaining_cost(decisions, target, 2, (0.2, 0.5)) == pytest.approx(2 / 4)
