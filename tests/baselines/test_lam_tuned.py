import torch

from baselines.lam_tuned import TunedLAM
from lam import Taxonomy, cost_matrix
from lam.methods.layerwise import LAM
from lam.methods.method import Candidates

SETTINGS = [{"alpha": alpha} for alpha in (0.1, 0.3, 0.6, 0.8)]


def true_cost(taxonomy, candidates, picks, leaves, lowest=0):
    """The mean cost of a cascade in which the layers below `lowest` always abstain."""
    method = LAM(taxonomy, 0.2)
    method.settings = [SETTINGS[pick] for pick in picks]
    scores = [layer.scores[pick] for layer, pick in zip(candidates, picks, strict=True)]
    method.fit(scores, leaves)
    for layer in range(lowest):
        method.rules[layer] = lambda scores: torch.full((len(scores),), scores.shape[1])
    return cost_matrix(taxonomy, 0.2)[method.predict(scores), leaves].mean()


def test_each_pick_has_the_least_true_cost_from_its_layer_up(taxonomy, draw):
    (scores,), leaves = draw(taxonomy, 300)
    layers = taxonomy.sum_up(scores.softmax(1)).log().split(taxonomy.sizes, 1)[:-1]
    shrinks = torch.tensor([0.15, 0.4, 0.3, 1])[:, None, None]
    candidates = [Candidates(SETTINGS, shrinks * layer) for layer in layers]
    picks = TunedLAM(taxonomy, 0.2).select(candidates, leaves)
    for layer, pick in enumerate(picks):
        swaps = [[*picks[:layer], other, *picks[layer + 1 :]] for other in range(len(SETTINGS))]
        costs = [true_cost(taxonomy, candidates, swap, leaves, layer) for swap in swaps]
        assert costs[pick] <= min(costs) + 1e-7


def test_it_predicts_a_leaf_where_lam_abstains_at_a_loss():
    """A leaf at 0.6 under a parent at 0.75, with α = 0.3: the leaf costs 0.4, the parent 0.55."""
    taxonomy = Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b", "z")])
    leaves = torch.tensor([0] * 12 + [1] * 3 + [2] * 5)
    unsure_and_sure = torch.tensor([[[0.1, 0, 0]], [[1.0, 0, 0]]]).expand(2, 20, 3)
    candidates = [Candidates(SETTINGS[:2], unsure_and_sure[..., :width]) for width in (3, 2)]
    assert LAM(taxonomy, 0.3).select(candidates, leaves) == [0, 1]
    assert TunedLAM(taxonomy, 0.3).select(candidates, leaves) == [1, 1]
