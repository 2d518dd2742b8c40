"""Costs that decompose over a taxonomy's layers (the paper's Lemmas 1 and 2).

Each node k but the root has an abstaining cost 0 < α_k < 1. Predicting v for the leaf y costs

    C(v, y) = Σ { α_k : k on y's path, layer(k) < layer(v) } + [v is not on y's path]

All costs are float64.
"""

from typing import Any

import torch
from torch import Tensor

from lam.arrays import Array, as_indices, as_tensor
from lam.taxonomy import Taxonomy

# 2 GiB of float64, which is twice what the 8,142-leaf iNaturalist tree needs.
MAX_MATRIX_ENTRIES = 2**28


def cost_of(alpha: Any, layers: Any, wrong: Any) -> Any:
    """C with one α along the path, for tensors or NumPy arrays. It is linear, so sums will do."""
    return alpha * layers + wrong


def check_alpha(alpha: Array, classes: int | None = None) -> float | Tensor:
    """One α as a float, or several as a float64 vector on the CPU, of length `classes` if given."""
    if isinstance(alpha, float) and 0 < alpha < 1:
        return float(alpha)
    alphas = as_tensor(alpha, "alpha").detach().cpu().double()
    if alphas.ndim > 1:
        raise ValueError(f"alpha must be a number or a vector, got shape {tuple(alphas.shape)}")
    inside = (alphas > 0) & (alphas < 1)
    if not torch.compiler.is_compiling() and not inside.all():
        raise ValueError(f"alpha must lie strictly between 0 and 1, got {alphas[~inside][0]:g}")
    if alphas.ndim == 0:
        return float(alphas)
    if classes not in (None, len(alphas)):
        raise ValueError(
            f"alpha must be one number or one per class ({classes}), got {len(alphas)}"
        )
    return alphas


def node_alphas(taxonomy: Taxonomy, alpha: Array) -> Tensor:
    """The α of each node but the root, (n_nodes − 1,), from one, one per layer or one per node."""
    alpha = check_alpha(alpha)
    if isinstance(alpha, float):
        return torch.full((taxonomy.root,), alpha, dtype=torch.float64)
    if len(alpha) == taxonomy.root:
        return alpha
    if len(alpha) == taxonomy.depth:
        return alpha[taxonomy.layer[:-1]]
    raise ValueError(
        f"alpha must be one number, one per layer ({taxonomy.depth}) "
        f"or one per node but the root ({taxonomy.root}), got {len(alpha)}"
    )


def prediction_costs(taxonomy: Taxonomy, alpha: Array, nodes: Array, leaves: Array) -> Tensor:
    """C(nodes, leaves) without the matrix. The two broadcast."""
    nodes = as_indices(nodes, "nodes", taxonomy.n_nodes)
    leaves = as_indices(leaves, "leaves", taxonomy.n_leaves)
    climbing = _climbing_costs(taxonomy, alpha).to(nodes.device)
    layers = taxonomy.layer.to(nodes.device)[nodes]
    return climbing[layers, leaves] + ~taxonomy.is_right(nodes, leaves)


def cost_matrix(taxonomy: Taxonomy, alpha: Array) -> Tensor:
    """C as (n_nodes, n_leaves), up to `MAX_MATRIX_ENTRIES`. `alpha` is as in `node_alphas`."""
    if taxonomy.n_nodes * taxonomy.n_leaves > MAX_MATRIX_ENTRIES:
        raise ValueError(
            f"a cost matrix of {taxonomy.n_nodes:,} × {taxonomy.n_leaves:,} is past the limit of "
            f"{MAX_MATRIX_ENTRIES:,} entries; prediction_costs works without the matrix"
        )
    climbing = _climbing_costs(taxonomy, alpha)
    ancestors = taxonomy.ancestors.to(climbing.device)
    return (climbing + 1)[taxonomy.layer].scatter_(0, ancestors, climbing)


def decompose_costs(taxonomy: Taxonomy, costs: Array) -> Tensor:
    """The α of each node but the root whose `cost_matrix` is `costs` (n_nodes, n_leaves).

    α_k = C(parent(k), y) − C(k, y) for any leaf y under k. If those α leave (0, 1) or do not
    rebuild the matrix, to within rounding in its dtype, a ValueError names an entry at fault.
    """
    costs = as_tensor(costs, "costs").detach()
    shape = (taxonomy.n_nodes, taxonomy.n_leaves)
    if costs.shape != shape:
        raise ValueError(f"costs must be (nodes, leaves) = {shape}, got {tuple(costs.shape)}")
    rounding = torch.finfo(costs.dtype).eps if costs.is_floating_point() else 0.0
    costs = costs.double()

    def entry(node: int, leaf: int) -> str:
        predicted, true = ("/".join(taxonomy.paths[i]) or "the root" for i in (node, leaf))
        return f"costs[{node}, {leaf}] = {costs[node, leaf]:.10g} ({predicted} for {true})"

    if not costs.isfinite().all():
        raise ValueError(f"{entry(*_first(~costs.isfinite()))} is not finite")

    leaves = torch.arange(taxonomy.n_leaves).repeat(taxonomy.depth)
    first_leaf = torch.full((taxonomy.root,), taxonomy.n_leaves)
    first_leaf.scatter_reduce_(0, taxonomy.ancestors[:-1].flatten(), leaves, "amin")
    alphas = costs[taxonomy.parent[:-1], first_leaf] - costs[range(taxonomy.root), first_leaf]
    outside = (alphas <= 0) | (alphas >= 1)
    if outside.any():
        (node,) = _first(outside)
        leaf, parent = int(first_leaf[node]), int(taxonomy.parent[node])
        raise ValueError(
            f"{entry(parent, leaf)} must exceed {entry(node, leaf)} by an α between 0 and 1"
        )

    # An entry sums up to T differences of entries, each of them rounded and at most T + 1.
    tolerance = max(1e-9, rounding * taxonomy.depth * (taxonomy.depth + 1))
    wrong = cost_matrix(taxonomy, alphas).sub_(costs).abs_() > tolerance
    if wrong.any():
        node, leaf = _first(wrong)
        expected = prediction_costs(taxonomy, alphas, node, leaf)
        raise ValueError(f"{entry(node, leaf)} does not decompose: it should be {expected:.10g}")
    return alphas


def abstention_costs(alpha: Array, classes: int) -> Tensor:
    """One layer's game C_a, (classes + 1, classes): the 0-1 loss with a last row α."""
    return cost_matrix(Taxonomy.flat(classes), check_alpha(alpha, classes))


def _climbing_costs(taxonomy: Taxonomy, alpha: Array) -> Tensor:
    """What each leaf pays for abstaining up to each layer, (T + 1, n_leaves)."""
    steps = node_alphas(taxonomy, alpha)[taxonomy.ancestors[:-1]]
    return torch.nn.functional.pad(steps.cumsum(0), (0, 0, 1, 0))


def _first(mask: Tensor) -> tuple[int, ...]:
    """The index of the first true entry."""
    return tuple(map(int, torch.unravel_index(mask.byte().argmax(), mask.shape)))
