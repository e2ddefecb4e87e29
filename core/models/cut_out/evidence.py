"""How likely each class is at each node of the graph, given the nodes that are marked.

The cues' weights are a logistic regression's, fitted to strokes on photographs and micrographs.
"""

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Floats, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import checkpoint
from core.models.cut_out.graph import Graph
from core.models.cut_out.seeds import Seeds

_UNLIKENESS_WEIGHT, _DISTANCE_WEIGHT, _WALK_WEIGHT = -0.76, -0.5, 0.46
_BORDER_WEIGHT, _DEPTH_WEIGHT = 1.2, -0.93
_SAME_FEATURES = 0.15
_FEATURE_BANDWIDTH, _COLOR_BANDWIDTH = 0.3, 0.2
_ODDS_OF_STAYING, _COLOR_WEIGHT, _SAME_COLOR = 2.0, -0.6, 0.3
_EXAMPLES = 100
_UNLIKE, _UNCONNECTED = 0.25, 8.0


def log_odds(graph: Graph, marked: Floats) -> Floats:
    """(nodes, classes), from the number of marked cells of each class in each node.

    A first guess, from the strokes alone, tells which colors each class has and which class lies
    around the others. The second uses both.
    """
    from scipy.special import softmax

    seeds = marked > 0
    is_marked = seeds.sum(axis=1) > 0
    walks = graph.diffused(seeds * 1.0, 100.0 * is_marked, np.exp(-3 * graph.contrasts) + 1e-4)
    lasting = _WALK_WEIGHT * np.log(np.abs(walks) + 1e-3)
    lasting += _UNLIKENESS_WEIGHT * np.log(
        _unlikeness(graph.features, seeds) ** 2 + _SAME_FEATURES**2
    )

    def guess(examples: Floats) -> Floats:
        checkpoint()
        shares = _class_shares(graph.features, examples, _FEATURE_BANDWIDTH)
        distances = graph.distances(_between_classes(graph, shares), seeds)
        return np.asarray(lasting + _DISTANCE_WEIGHT * np.log(distances + 0.5))

    members = softmax(3 * guess(marked), axis=1)
    members[is_marked] = marked[is_marked] / marked[is_marked].sum(axis=1, keepdims=True)
    depths = graph.distances(graph.contrasts, graph.border_shares[:, None] > 0)
    outside = _BORDER_WEIGHT + _DEPTH_WEIGHT * np.log(depths + 0.5)
    odds = guess(members * graph.areas[:, None]) + outside * (graph.border_shares @ members)
    return np.asarray(odds)


def odds_by_color(graph: Graph, labels: Array, seeds: Seeds) -> tuple[Floats, Floats]:
    """Log odds and contrasts that overrule `labels` only where a node's color clearly does.

    An outline looks like texture from both sides, so `log_odds` blurs narrow gaps and thin parts.
    """
    members = np.eye(seeds.marked.shape[1])[labels]
    shares = _class_shares(graph.colors, members * graph.areas[:, None], _COLOR_BANDWIDTH)
    odds = np.log(shares + 0.005) + _ODDS_OF_STAYING * members
    odds += _COLOR_WEIGHT * seeds.blended(
        lambda marked: np.log(_unlikeness(graph.colors, marked > 0) ** 2 + _SAME_COLOR**2)
    )
    return odds, _between_classes(graph, shares)


def everything_else(graph: Graph, seeds: Mask) -> Mask:
    """Nodes to set against a lone class: those on the border that are unlike it and apart from it.

    If the class fills the border, it is a background, and they are taken from within.
    """
    unlikeness = _unlikeness(graph.colors, seeds[:, None])[:, 0]
    usual_on_border = np.percentile(unlikeness[graph.border_shares > 0], 75)
    unlike = unlikeness > max(_UNLIKE, 0.4 * usual_on_border)
    others = unlike & (graph.distances(graph.contrasts, seeds[:, None])[:, 0] > _UNCONNECTED)
    if graph.border_shares @ others > 0.1:
        others &= graph.border_shares > 0
    return np.asarray(others)


def _between_classes(graph: Graph, shares: Floats) -> Floats:
    """Contrasts in which an edge counts for more if its sides look like different classes."""
    return graph.relative(graph.contrasts + graph.differences(shares))


def _unlikeness(features: Floats, seeds: Mask) -> Floats:
    """The distance from each node's features to those of each class's most similar seed."""
    features, scratch = _for_kernels(features)
    least = np.full(seeds.T.shape, np.inf, f32)
    for nodes, row in zip(seeds.T, least, strict=True):
        _lower_to_nearest(features, np.flatnonzero(nodes), scratch, row)
    return np.sqrt(least.T, dtype=float)


def _class_shares(features: Floats, weights: Floats, bandwidth: float) -> Floats:
    """Each class's probability by features alone: a kernel density of its weighted nodes."""
    features, scratch = _for_kernels(features)
    densities = np.zeros(weights.T.shape, f32)
    quantiles = (np.arange(_EXAMPLES) + 0.5) / _EXAMPLES
    for totals, row in zip(weights.cumsum(axis=0).T, densities, strict=True):
        examples = np.searchsorted(totals, quantiles * totals[-1])
        _add_densities(features, examples, f32(bandwidth**2), scratch, row)
    return np.asarray((densities / densities.sum(axis=0)).T, float)


def _for_kernels(features: Floats) -> tuple[Array, Array]:
    return read_only(features.T.astype(f32)), np.empty(len(features), f32)


@kernel
def _square_distances(features: Array, node: int, out: Array) -> None:
    out[:] = 0
    for axis in range(len(features)):
        values, own = features[axis], features[axis, node]
        for i in range(len(out)):
            out[i] += (values[i] - own) * (values[i] - own)


@kernel
def _lower_to_nearest(features: Array, nodes: Array, squares: Array, least: Array) -> None:
    for node in nodes:
        _square_distances(features, node, squares)
        for i in range(len(least)):
            least[i] = squares[i] if squares[i] < least[i] else least[i]


@kernel
def _add_densities(features: Array, nodes: Array, floor: f32, squares: Array, sums: Array) -> None:
    for node in nodes:
        _square_distances(features, node, squares)
        for i in range(len(sums)):
            likeness = f32(1) / (squares[i] + floor)
            sums[i] += likeness * likeness * likeness
