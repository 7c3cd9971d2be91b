"""The connected components of a growing spanning tree, for searches that must leave them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import inline, kernel
from ..engine.lanes import LANES, Lanes, greatest, least, load, to_bits
from ..engine.terms import Floats
from .tree import Tree


class Components(NamedTuple):
    """Each array is indexed [COMPONENT or CORE, place or node].

    No edge counts as shorter than the core distance at either end. A node has the least of its
    rows' core distances, and their component if they share one, or else NaN.
    """

    of_queries: Floats
    of_rows: Floats
    of_nodes: Floats
    limits: Floats  # a query finds only shorter edges; afterwards, it has none shorter than this


COMPONENT, CORE = range(2)
NO_COMPONENTS = Components(np.empty((2, 0)), np.empty((2, 0)), np.empty((2, 0)), np.empty(0))


def describe_nodes(tree: Tree, of_rows: Floats) -> Floats:
    """Spare lanes must have NaN."""
    nodes = tree.nodes
    of_nodes = np.empty((2, len(nodes)))
    children_first = np.argsort(nodes["last_leaf"] - nodes["first_leaf"], kind="stable")
    _describe_nodes(tree.nodes, children_first, of_rows, of_nodes)
    return of_nodes


@kernel
def _describe_nodes(
    nodes: NDArray[Any], order: NDArray[np.int64], of_rows: Floats, out: Floats
) -> None:
    for at in order:
        node = nodes[at]
        if node.first_leaf == node.last_leaf:
            components = load(of_rows[COMPONENT], at * LANES)
            low, high = least(components), greatest(components)
            core = least(load(of_rows[CORE], at * LANES))
        else:
            low, high = out[COMPONENT, node.left], out[COMPONENT, node.right]
            core = min(out[CORE, node.left], out[CORE, node.right])
        out[COMPONENT, at], out[CORE, at] = low if low == high else np.nan, core


@inline
def outgoing_edges(
    components: Components, place: int, leaf: int, distances: Lanes, limit: float
) -> tuple[Lanes, int]:
    """The lengths of a query's edges to a leaf, and which leave its component within the limit."""
    own, theirs = components.of_queries, components.of_rows
    lengths = max(max(distances, own[CORE, place]), load(theirs[CORE], leaf * LANES))
    leaving = load(theirs[COMPONENT], leaf * LANES) != own[COMPONENT, place]
    return lengths, to_bits(leaving & (lengths < limit))


@inline
def root(parents: NDArray[np.int64], node: int) -> int:
    """The node's representative in a union-find forest, with path halving."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
