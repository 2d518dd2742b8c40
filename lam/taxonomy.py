"""A tree of classes, padded so that every leaf is equally deep."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, pairwise
from numbers import Integral
from typing import NamedTuple, Self

import torch
from torch import Tensor

from lam.arrays import Array, as_indices, as_tensor

MAX_LEAVES = 200_000
MAX_DEPTH = 32

Path = tuple[str, ...]


class Spans(NamedTuple):
    """Columns that stand for nodes, put in an `order` in which those at or under any node v are
    the run from `start[v]` up to `stop[v]`. The order is None if they are so already."""

    order: Tensor | None
    start: Tensor
    stop: Tensor


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """A tree whose layer 0 holds the leaves and whose layer T holds the root.

    Nodes are numbered layer by layer: the leaves in the order given, then each layer above in
    the order of its nodes' first leaves, and the root last. Build one with `from_paths`,
    `from_edges` or `flat`.

    Attributes:
        ancestors: (T + 1, n_leaves), the node above each leaf in each layer.
        parent: (n_nodes,). The root is its own parent.
        layer: (n_nodes,), each node's layer.
        sizes: The number of nodes in layers 0 … T.
        paths: Each node's names from below the root. A dummy node has the path of its one leaf,
            since it is right exactly when that leaf is.
    """

    ancestors: Tensor
    parent: Tensor
    layer: Tensor
    sizes: tuple[int, ...]
    paths: tuple[Path, ...]

    @classmethod
    def from_paths(cls, paths: Iterable[Iterable[object]]) -> Self:
        """The tree with one leaf per path of names, each from below the root down.

        A node is its whole path, so a name may appear under several parents. Names are read as
        text, and empty names at the end of a path are dropped. A short path gets one-child dummy
        nodes directly above its leaf. No path may repeat or be the start of another. The limits
        are `MAX_LEAVES` paths and `MAX_DEPTH` names in a path.
        """
        leaves = [_read_path(path) for path in islice(paths, MAX_LEAVES + 1)]
        _check_leaves(leaves)
        depth = max(map(len, leaves))
        nodes: list[Path] = []
        ancestors, sizes = [], []
        for length in range(depth, -1, -1):
            # Slicing past its end leaves a short path whole, which makes its dummy nodes.
            prefixes = [path[:length] for path in leaves]
            ids = {path: i for i, path in enumerate(dict.fromkeys(prefixes), len(nodes))}
            ancestors.append([ids[path] for path in prefixes])
            sizes.append(len(ids))
            nodes.extend(ids)
        table = torch.tensor(ancestors)
        parent = torch.full((len(nodes),), len(nodes) - 1)
        parent[table[:-1]] = table[1:]
        layer = torch.repeat_interleave(torch.tensor(sizes))
        return cls(table, parent, layer, tuple(sizes), tuple(nodes))

    @classmethod
    def from_edges(cls, pairs: Iterable[Iterable[object]]) -> Self:
        """The tree of (parent, child) pairs, with its leaves in the order in which they appear.

        Names are read as text, and here a name is one node. The root's name is in no path.
        """
        return cls.from_paths(_leaf_paths(_read_parents(pairs)))

    @classmethod
    def flat(cls, classes: int | Iterable[object]) -> Self:
        """The one-layer tree of a flat task, from its class names or their number."""
        names = classes if isinstance(classes, Iterable) else range(classes)
        return cls.from_paths([name] for name in names)

    @property
    def n_leaves(self) -> int:
        return self.sizes[0]

    @property
    def n_nodes(self) -> int:
        return len(self.paths)

    @property
    def depth(self) -> int:
        """T, the number of layers that may abstain."""
        return len(self.sizes) - 1

    @property
    def root(self) -> int:
        return self.n_nodes - 1

    @property
    def offsets(self) -> tuple[int, ...]:
        """The first node of layers 0 … T."""
        return tuple(accumulate(self.sizes[:-1], initial=0))

    @cached_property
    def lengths(self) -> Tensor:
        """(n_nodes,), the number of names in each node's path."""
        return torch.tensor(list(map(len, self.paths)))

    @cached_property
    def leaf_counts(self) -> Tensor:
        """(n_nodes,), the number of leaves under each node."""
        return self.ancestors.flatten().bincount()

    @cached_property
    def coverage(self) -> Tensor:
        """(n_nodes,), 1 − log(leaves under a node) / log(all leaves): 1 at a leaf, 0 at the top."""
        logs = self.leaf_counts.double().log()
        return 1 - logs / logs[-1].clamp(min=math.log(2))

    @cached_property
    def real(self) -> Tensor:
        """The nodes that are not dummies, rising: the leaves come first and the root last."""
        above = self.ancestors[1:]
        inner = above[self.lengths[above] < self.lengths[: self.n_leaves]].unique()
        return torch.cat([self.ancestors[0], inner])

    @cached_property
    def forks(self) -> Tensor:
        """The nodes with more than one child, rising."""
        return (self.parent[:-1].bincount() > 1).nonzero()[:, 0]

    @cached_property
    def leaf_spans(self) -> Spans:
        """The spans over one column for each leaf."""
        return self._spans(self.ancestors[0])

    @cached_property
    def real_spans(self) -> Spans:
        """The spans over one column for each of the `real` nodes."""
        return self._spans(self.real)

    def _spans(self, columns: Tensor) -> Spans:
        leaves = self.ancestors[0]
        for above in self.ancestors[1:]:
            leaves = leaves[above[leaves].argsort(stable=True)]
        places = leaves.argsort().repeat(self.depth + 1)
        first = torch.full((self.n_nodes,), self.n_leaves)
        first.scatter_reduce_(0, self.ancestors.flatten(), places, "amin")
        # Depth first: by a node's first leaf, and then from the top layer down.
        keys = first * (self.depth + 1) + self.depth - self.layer
        ordered, order = keys[columns].sort()
        stop = torch.searchsorted(ordered, (first + self.leaf_counts) * (self.depth + 1))
        in_order = bool((order.diff() == 1).all())
        return Spans(None if in_order else order, torch.searchsorted(ordered, keys), stop)

    def labels_at(self, layer: int, leaves: Array) -> Tensor:
        """The class of each leaf in `layer`: its ancestor's place among that layer's nodes."""
        if not isinstance(layer, Integral) or not 0 <= layer <= self.depth:
            raise ValueError(f"layer must lie in 0 … {self.depth}, got {layer}")
        leaves = as_indices(leaves, "leaves", self.n_leaves)
        return (self.ancestors[layer] - self.offsets[layer]).to(leaves.device)[leaves]

    def is_right(self, nodes: Array, leaves: Array) -> Tensor:
        """Whether each node is on the path of its leaf. The two broadcast."""
        nodes = as_indices(nodes, "nodes", self.n_nodes)
        leaves = as_indices(leaves, "leaves", self.n_leaves)
        layers = self.layer.to(nodes.device)[nodes]
        return self.ancestors.to(nodes.device)[layers, leaves] == nodes

    def sum_up(self, values: Array) -> Tensor:
        """For each node, the sum over the leaves under it: (..., n_leaves) → (..., n_nodes)."""
        values = as_tensor(values, "values")
        if values.shape[-1:] != (self.n_leaves,):
            raise ValueError(
                f"values need one column for each of {self.n_leaves} leaves, "
                f"got shape {tuple(values.shape)}"
            )
        parents = self.parent.to(values.device).split(self.sizes)
        sums = [values]
        for parent, offset, size in zip(parents, self.offsets[1:], self.sizes[1:], strict=False):
            above = values.new_zeros(*values.shape[:-1], size)
            sums.append(above.scatter_add_(-1, (parent - offset).expand_as(sums[-1]), sums[-1]))
        return torch.cat(sums, -1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Taxonomy) and self.paths == other.paths

    def __hash__(self) -> int:
        return hash(self.paths)

    def __repr__(self) -> str:
        return f"Taxonomy(sizes={self.sizes})"


def _read_path(path: Iterable[object]) -> Path:
    if isinstance(path, str) or not isinstance(path, Iterable):
        raise ValueError(f"a path must be a sequence of names, got {path!r}")
    given = [name.item() if isinstance(name, Tensor) else name for name in path]
    # Only a missing value (NaN, or pandas' NA and NaT) fails to equal itself.
    if any(name is None or str(name == name) != "True" for name in given):
        raise ValueError(
            f"the path {tuple(given)} is missing a name: it holds None or NaN; pad with ''"
        )
    names = list(map(str, given))
    while names and not names[-1]:
        names.pop()
    if len(names) > MAX_DEPTH:
        raise ValueError(f"a path may have at most {MAX_DEPTH} names, got {len(names):,}")
    if not names or "" in names:
        raise ValueError(f"the path {tuple(names)} is missing a name")
    return tuple(names)


def _read_parents(pairs: Iterable[Iterable[object]]) -> dict[str, str]:
    parents: dict[str, str] = {}
    for pair in pairs:
        if len(names := _read_path(pair)) != 2:
            raise ValueError(f"an edge must be a parent and a child, got {names}")
        parent, child = names
        if parents.setdefault(child, parent) != parent:
            raise ValueError(f"{child!r} has two parents, {parents[child]!r} and {parent!r}")
    return parents


def _leaf_paths(parents: dict[str, str]) -> list[Path]:
    children = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    roots = [name for name in children if name not in parents]
    paths: dict[str, Path] = dict.fromkeys(roots, ())
    reached = list(roots)
    for parent in reached:
        for child in children.get(parent, ()):
            if len(paths[parent]) == MAX_DEPTH:
                raise ValueError(f"{child!r} lies more than {MAX_DEPTH} edges below the root")
            paths[child] = (*paths[parent], child)
            reached.append(child)
    if stranded := [name for name in parents if name not in paths]:
        raise ValueError(f"the edges hold a cycle: {_cycle_above(stranded[0], parents)}")
    if len(roots) > 1:
        raise ValueError(
            f"the edges have {len(roots):,} roots, such as {roots[0]!r} and {roots[1]!r}; "
            "give them one parent"
        )
    return [paths[name] for name in parents if name not in children]


def _cycle_above(name: str, parents: dict[str, str]) -> str:
    """The cycle that going up from `name` runs into, from parent to child, cut short if long."""
    walk: dict[str, int] = {}
    while name not in walk:
        walk[name], name = len(walk), parents[name]
    cycle = [repr(each) for each in reversed([*list(walk)[walk[name] :], name])]
    return " > ".join(cycle if len(cycle) <= 8 else [*cycle[:6], "...", cycle[-1]])


def _check_leaves(leaves: list[Path]) -> None:
    if not 0 < len(leaves) <= MAX_LEAVES:
        raise ValueError(f"a taxonomy needs from 1 to {MAX_LEAVES:,} leaves")
    # Sorting puts a path directly before any that start with it.
    ordered = sorted(leaves)
    for path, following in pairwise(ordered):
        if path == following:
            raise ValueError(f"the path {path} appears twice")
        if path == following[: len(path)]:
            raise ValueError(
                f"the path {path} is the start of {following}, so it cannot be a leaf; "
                f"give it a name of its own, such as {(*path, 'other')}"
            )
