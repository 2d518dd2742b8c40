import pickle
from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lam.taxonomy import MAX_DEPTH, Taxonomy

#             root 11
#          a 9         z 10
#      b 5     · 6   b 7   · 8        · is a dummy node
#     c   d     x     c     y
#     0   2     1     3     4
PATHS = [("a", "b", "c"), ("a", "x"), ("a", "b", "d"), ("z", "b", "c"), ("z", "y")]


@pytest.fixture
def tree():
    return Taxonomy.from_paths(PATHS)


def test_the_sketched_tree(tree):
    assert (tree.n_leaves, tree.n_nodes, tree.depth, tree.root) == (5, 12, 3, 11)
    assert tree.sizes == (5, 4, 2, 1)
    assert tree.offsets == (0, 5, 9, 11)
    assert tree.parent.tolist() == [5, 6, 5, 7, 8, 9, 9, 10, 10, 11, 11, 11]
    assert tree.layer.tolist() == [0] * 5 + [1] * 4 + [2] * 2 + [3]
    assert tree.paths[:5] == tuple(PATHS)
    assert tree.paths[5:] == (("a", "b"), ("a", "x"), ("z", "b"), ("z", "y"), ("a",), ("z",), ())


def test_the_real_nodes_of_the_sketched_tree(tree):
    assert tree.real.tolist() == [0, 1, 2, 3, 4, 5, 7, 9, 10, 11]
    assert tree.forks.tolist() == [5, 9, 10, 11]
    assert tree.leaf_counts.tolist() == [1] * 5 + [2, 1, 1, 1, 3, 2, 5]
    assert tree.coverage[[0, 6, 9, 11]].tolist() == pytest.approx([1, 1, 0.3174, 0], abs=1e-4)
    assert Taxonomy.flat(1).coverage.tolist() == [1, 1]


def test_edges_give_the_leaves_in_the_order_in_which_they_appear():
    edges = [("a", "x"), ("top", "b"), ("top", "a"), ("a", 7), ("a", "x")]
    assert Taxonomy.from_edges(edges) == Taxonomy.from_paths([("a", "x"), ("b",), ("a", "7")])


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (["ra", "bc", "cd", "db", "dx"], "cycle: 'c' > 'd' > 'b' > 'c'"),
        (["aa"], "cycle: 'a' > 'a'"),
        (["ra", "rb", "ax", "bx"], "'x' has two parents, 'a' and 'b'"),
        (["ra", "sb"], "2 roots, such as 'r' and 's'"),
        (["rab"], "a parent and a child"),
        ([(n, n + 1) for n in range(1000)], "more than 32 edges below the root"),
        ([], "needs from 1"),
    ],
)
def test_edges_that_are_no_tree_are_named(edges, message):
    with pytest.raises(ValueError, match=message):
        Taxonomy.from_edges(map(tuple, edges))


def test_queries_on_the_sketched_tree(tree):
    assert tree.labels_at(1, [4, 2, 0]).tolist() == [3, 0, 0]
    assert tree.labels_at(np.int64(2), np.arange(5, dtype=np.uint8)).tolist() == [0, 0, 0, 1, 1]
    assert tree.labels_at(0, []).tolist() == []
    assert tree.is_right([0, 5, 7, 9, 11], 2).tolist() == [False, True, False, True, True]
    assert tree.sum_up([1, 2, 4, 8, 16]).tolist() == [1, 2, 4, 8, 16, 5, 2, 8, 16, 7, 24, 31]


def test_queries_stay_on_their_arguments_device(tree):
    leaves = torch.zeros(3, dtype=torch.long, device="meta")
    assert tree.labels_at(1, leaves).is_meta
    assert tree.is_right(leaves, leaves).is_meta
    assert tree.sum_up(torch.empty(2, 3, 5, device="meta")).shape == (2, 3, 12)


def test_flat_takes_names_or_a_count():
    assert Taxonomy.flat(np.int64(2)).paths == (("0",), ("1",), ())
    assert Taxonomy.flat(torch.arange(2)) == Taxonomy.flat(2)
    assert Taxonomy.flat(["cat", "dog"]).paths == (("cat",), ("dog",), ())
    assert Taxonomy.flat(1).sizes == (1, 1)


def test_padded_tables_and_pickles_give_the_same_tree(tree):
    table = np.array([path + ("",) * (4 - len(path)) for path in PATHS])
    assert {Taxonomy.from_paths(table), pickle.loads(pickle.dumps(tree))} == {tree}
    assert tree != Taxonomy.from_paths(PATHS[::-1])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("abc", min_size=1, max_size=5), min_size=1, max_size=20, unique=True))
def test_a_node_is_right_for_the_leaves_that_start_with_its_path(words):
    paths = [tuple(w) for w in words if sum(other.startswith(w) for other in words) == 1]
    tree = Taxonomy.from_paths(paths)
    under = torch.tensor([[leaf[: len(node)] == node for leaf in paths] for node in tree.paths])
    nodes, leaves = torch.arange(tree.n_nodes), torch.arange(tree.n_leaves)
    assert torch.equal(tree.is_right(nodes[:, None], leaves), under)
    assert torch.equal(tree.sum_up(torch.eye(tree.n_leaves)), under.T.float())
    assert torch.equal(tree.layer[tree.parent[:-1]], tree.layer[:-1] + 1)
    assert torch.equal(tree.parent[tree.ancestors[:-1]], tree.ancestors[1:])


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([], "from 1 to"),
        (["ab", "cd"], "sequence of names, got 'ab'"),
        ([()], "missing a name"),
        ([("a", "", "c")], "missing a name"),
        ([("a", None)], "missing a name"),
        ([("a", pd.NA)], "missing a name"),
        ([("a", float("nan"))], "missing a name"),
        ([("a", "b"), ("c",), ("a", "b")], r"\('a', 'b'\) appears twice"),
        ([("a", "b"), ("c",), ("a",)], r"\('a',\) is the start of \('a', 'b'\)"),
        ([range(MAX_DEPTH + 1)], f"at most {MAX_DEPTH} names"),
    ],
)
def test_bad_paths_are_refused(paths, message):
    with pytest.raises(ValueError, match=message):
        Taxonomy.from_paths(paths)


def test_too_many_leaves_are_refused_without_reading_them_all():
    with pytest.raises(ValueError, match="from 1 to 200,000 leaves"):
        Taxonomy.flat(count())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda tree: tree.labels_at(-1, [0]), "layer must lie in 0 … 3"),
        (lambda tree: tree.labels_at(0, [-1]), "leaves must lie in 0 … 4, got -1"),
        (lambda tree: tree.labels_at(0, [0.5]), "must be integers"),
        (lambda tree: tree.is_right([12], [0]), "nodes must lie in 0 … 11, got 12"),
        (lambda tree: tree.sum_up([1.0]), "each of 5 leaves"),
    ],
)
def test_bad_queries_are_refused(tree, query, message):
    with pytest.raises(ValueError, match=message):
        query(tree)
