import pytest
import torch
from torch.testing import assert_close

from lam import Climb, LeastCost, Taxonomy
from lam.methods.probabilities import NodeProbabilities

TREE = Taxonomy.from_paths(map(tuple, ["bx", "axp", "c", "ay", "by", "axq", "dxp"]))


@pytest.mark.parametrize("columns", [TREE.ancestors[0], TREE.real], ids=["leaves", "real nodes"])
def test_a_node_has_the_mass_of_all_paths_that_start_with_its_own(columns):
    logits = torch.randn(9, len(columns), generator=torch.Generator().manual_seed(0))
    under = [[TREE.paths[c][: len(path)] == path for path in TREE.paths] for c in columns]
    found = NodeProbabilities(TREE, logits, 2.0).of(torch.arange(TREE.n_nodes))
    assert_close(found.float(), (logits / 2).softmax(1) @ torch.tensor(under).float())


def test_logits_of_another_width_are_refused():
    with pytest.raises(ValueError, match=r"each of 7 leaves.*but have 6"):
        NodeProbabilities(TREE, torch.zeros(1, 6), 1.0)


@pytest.mark.parametrize("kind", [Climb, LeastCost])
def test_dummy_nodes_take_no_memory_for_each_row(kind):
    tree = Taxonomy.from_paths([["deep"] * 20, *([leaf] for leaf in range(2000))])
    rule, scores = kind(tree, 0.1), [torch.zeros(100, tree.n_leaves)]
    rule.fit(scores, torch.zeros(100, dtype=torch.int64))
    with torch.profiler.profile(profile_memory=True) as profile:
        rule.predict(scores)
    assert max(each.cpu_memory_usage for each in profile.events()) < 100 * tree.n_nodes * 8 / 10
