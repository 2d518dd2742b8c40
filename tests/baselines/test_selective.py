import torch

from baselines.selective import Selective


def test_it_predicts_the_top_leaf_or_the_root(taxonomy, draw):
    scores, leaves = draw(taxonomy, 300)
    method = Selective(taxonomy, 0.1)
    method.fit(scores, leaves)
    sure, top = (scores[0] / method.temperature).softmax(1).max(1)
    nodes = method.predict(scores)
    assert torch.equal(nodes, top.where(sure >= method.threshold, taxonomy.root))
    assert 0 < (nodes == taxonomy.root).sum() < 300
