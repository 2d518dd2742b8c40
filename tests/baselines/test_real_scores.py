"""Every built-in rule and cascade on scores as real models leave them."""

import pytest
import torch

from benchmarks.config.registry import built_in
from lam import Candidates, Taxonomy

TREE = Taxonomy.from_paths(map(tuple, ["axp", "axq", "ay", "bx", "by", "c"]))


@pytest.fixture(params=built_in())
def kind(request):
    return built_in()[request.param]


def drawn(kind, tree=TREE):
    """Each trained layer's scores, exact in half precision. The last leaf never occurs."""
    generator = torch.Generator().manual_seed(0)
    leaves, scores = torch.randint(max(1, tree.n_leaves - 1), (300,), generator=generator), []
    for layer in range(tree.depth if kind.objective.layerwise else 1):
        noise = torch.randn(300, kind.objective.outputs(tree, layer), generator=generator)
        noise[range(300), tree.labels_at(layer, leaves)] += 2
        scores.append(noise.bfloat16().half().float())
    return scores, leaves


def fitted(kind, scores, leaves, tree=TREE):
    rule = kind(tree, 0.2)
    rule.select([Candidates([{"alpha": 0.2}], each[None]) for each in scores], leaves)
    return rule


def nodes_of(kind, scores, leaves):
    return fitted(kind, scores, leaves).predict(scores)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_changes_nothing(kind, dtype):
    scores, leaves = drawn(kind)
    halves = [each.to(dtype) for each in scores]
    assert torch.equal(nodes_of(kind, halves, leaves), nodes_of(kind, scores, leaves))


def test_a_masked_class_is_never_predicted_whatever_the_mask(kind):
    (scores, leaves), results = drawn(kind), []
    for mask in -torch.inf, -1e4, torch.finfo().min:
        scores[0][:, 5] = mask
        results.append(nodes_of(kind, scores, leaves))
    assert all(torch.equal(each, results[0]) for each in results)
    assert 5 not in results[0]
    assert TREE.is_right(results[0], leaves).double().mean() > 0.6


@pytest.mark.parametrize("value", [1e9, torch.inf, -1e9])
def test_one_extreme_score_leaves_the_other_rows_alone(kind, value):
    scores, leaves = drawn(kind)
    rule = fitted(kind, scores, leaves)
    before = float(rule.costs(rule.predict(scores), leaves)[1:].mean())
    scores[0][0, (leaves[0] + (value > 0)) % 5] = value
    after = float(rule.costs(nodes_of(kind, scores, leaves), leaves)[1:].mean())
    assert after == pytest.approx(before, abs=0.015)


@pytest.mark.parametrize(("value", "words"), [(torch.nan, "a NaN"), (-torch.inf, "but -inf")])
def test_a_row_without_a_finite_score_is_refused(kind, value, words):
    scores, leaves = drawn(kind)
    rule = fitted(kind, scores, leaves)
    scores[0][7] = value
    with pytest.raises(ValueError, match=words):
        rule.predict(scores)


def test_a_lone_leaf_and_no_rows_are_no_trouble(kind):
    tree = Taxonomy.flat(1)
    scores, leaves = drawn(kind, tree)
    rule = fitted(kind, scores, leaves, tree)
    assert tree.is_right(rule.checked_predict(scores), leaves).all()
    assert rule.checked_predict([each[:0] for each in scores]).tolist() == []


@pytest.mark.cuda
@pytest.mark.parametrize("labels_on", ["cpu", "cuda"])
def test_cuda_scores_give_the_cpu_s_nodes(kind, labels_on):
    scores, leaves = drawn(kind)
    nodes = nodes_of(kind, [each.cuda() for each in scores], leaves.to(labels_on))
    assert nodes.is_cuda
    assert (nodes.cpu() == nodes_of(kind, scores, leaves)).double().mean() > 0.97
