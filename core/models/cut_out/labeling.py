"""Gives each node of the graph one class, so that outlines are short and lie on strong edges."""

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.base.parallel import checkpoint
from core.models.cut_out.graph import Graph

_OUTLINE_COST, _CONTRAST_DISCOUNT = 0.1, 0.8
_HOPELESS = 4.0
"""A class whose log odds are this far below the best is not tried, which saves most of the time."""
_CAPACITY_UNITS = 1e6


def cheapest_labels(graph: Graph, odds: Floats, contrasts: Floats, marked: Floats) -> Array:
    """One round of alpha expansion (Boykov, Veksler and Zabih). Marked nodes keep their class."""
    is_marked = marked.sum(axis=1) > 0
    labels: Array = np.where(is_marked, marked.argmax(axis=1), odds.argmax(axis=1))
    hopeful = (odds > odds.max(axis=1, keepdims=True) - _HOPELESS) & ~is_marked[:, None]
    outline_costs = _OUTLINE_COST * graph.lengths * np.exp(-_CONTRAST_DISCOUNT * contrasts)
    for label in range(odds.shape[1]):
        checkpoint()
        losses = graph.areas * (odds[np.arange(graph.size), labels] - odds[:, label])
        free = hopeful[:, label] & (labels != label)
        labels[_expansion(graph, labels, label, free, losses, outline_costs)] = label
    return labels


def without_islands(graph: Graph, labels: Array, marked: Floats, has_rest: bool) -> Array:
    """Hands patches without a stroke to their neighbors: they only look like what was marked.

    The class around the others keeps its patches, since it shows through their gaps. So does the
    last class if it is the rest, which nobody marked.
    """
    from scipy.sparse.csgraph import dijkstra

    patches = graph.patches(labels)
    kept = (np.bincount(patches, marked.any(axis=1)) > 0)[patches]
    surrounding = np.bincount(labels, graph.border_shares).argmax()
    kept |= labels == (marked.shape[1] - 1 if has_rest else surrounding)
    costs, sources = graph.path_costs(graph.contrasts), np.flatnonzero(kept)
    nearest = dijkstra(costs, indices=sources, return_predecessors=True, min_only=True)[2]
    return np.asarray(labels[nearest])


def _expansion(
    graph: Graph, labels: Array, label: int, free: Mask, losses: Floats, outline_costs: Floats
) -> Array:
    """Those of the `free` nodes that, by taking `label` together, lower the total cost the most."""
    touching = free[graph.first] | free[graph.second]
    first, second, costs = graph.first[touching], graph.second[touching], outline_costs[touching]
    now = costs * (labels[first] != labels[second])
    if_first, if_second = costs * (labels[second] != label), costs * (labels[first] != label)
    # Between two free nodes, a part of the cost is paid only if exactly one of them changes.
    both = free[first] & free[second]
    parting = both * (if_first + if_second - now) / 2
    losses = losses + np.bincount(first, if_first - now - parting, graph.size)
    losses += np.bincount(second, if_second - now - parting, graph.size)
    numbers = np.cumsum(free) - 1
    changed = _minimum_cut(losses[free], numbers[first[both]], numbers[second[both]], parting[both])
    return np.flatnonzero(free)[changed]


def _minimum_cut(losses: Floats, first: Array, second: Array, parting: Floats) -> Array:
    """The nodes for which the sum of their losses, and of the edges that leave them, is least."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    nodes, source, sink = np.arange(len(losses)), len(losses), len(losses) + 1
    tails = np.concatenate([first, second, np.where(losses < 0, source, nodes)])
    heads = np.concatenate([second, first, np.where(losses < 0, nodes, sink)])
    capacities = np.concatenate([parting, parting, np.abs(losses)]) * _CAPACITY_UNITS
    network = csr_array((capacities.astype(np.int32), (tails, heads)), (sink + 1, sink + 1))
    unsaturated = network - maximum_flow(network, source, sink).flow > 0
    return np.asarray(breadth_first_order(unsaturated, source, return_predecessors=False)[1:])
