import torch

from baselines.bias_tuning import BiasTuning
from lam import Taxonomy


def test_with_two_classes_it_finds_what_a_search_over_all_offsets_finds(draw):
    taxonomy = Taxonomy.flat(2)
    (scores,), leaves = draw(taxonomy, 1000)
    scores[:, 0] += 3
    method = BiasTuning(taxonomy, None)
    method.fit([scores], leaves)
    margins = scores[:, 1] - scores[:, 0]
    best = min(method.class_risks((margins > cut).long(), leaves).max() for cut in margins)
    tuned = method.class_risks(method.predict([scores]), leaves).max()
    assert best <= tuned <= best + 0.005
    assert tuned < method.class_risks(torch.argmax(scores, 1), leaves).max() / 2
