"""Superpixels as the nodes of a graph, with an edge wherever two of them touch."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.models.cut_out.grid import Grid, local_mean, squared_lengths
from core.models.cut_out.superpixels import cell_positions, neighboring_cells, superpixels

_TEXTURE_WEIGHT, _FAINTEST_TEXTURE = 0.5, 0.01
_REGION_PULL = 15.0
"""How firmly a node keeps its own features while they are evened out within regions."""
_COST_OF_DISTANCE = 3.0
"""Of crossing a plain image, where one edge of average contrast costs 1."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Lengths and areas are in a unit that gives the image an area of 1."""

    node_of_cell: Array
    areas: Floats
    """Of each node's included cells."""
    centers: Floats
    border_shares: Floats
    """How much of the image's border each node holds."""
    colors: Floats
    features: Floats
    """Color and texture. Each of the two has a row for each node, and a total variance of 1."""
    first: Array
    second: Array
    """The nodes of each edge."""
    lengths: Floats
    """Of the outline that they share."""
    spans: Floats
    """Between their centers."""
    contrasts: Floats
    """How much each edge looks like the outline of something, with a mean of 1."""

    @classmethod
    def of(cls, grid: Grid) -> "Graph":
        nodes = superpixels(grid.log_colors)
        sizes = np.bincount(nodes)

        def node_means(cells: Array) -> Floats:
            return np.array([np.bincount(nodes, column) / sizes for column in cells.T]).T

        first, second, sides, steps = _edges(grid, nodes)
        centers = node_means(cell_positions(grid.shape))
        colors = node_means(grid.log_colors.reshape(len(nodes), -1))
        areas = np.bincount(nodes, grid.included.ravel())
        placed = nodes.reshape(grid.shape)
        border = np.concatenate([placed[0], placed[-1], placed[:, 0], placed[:, -1]])
        graph = cls(
            nodes,
            areas / areas.sum(),
            centers,
            np.bincount(border, minlength=len(sizes)) / len(border),
            colors,
            np.hstack([colors, node_means(_textures(grid))]),
            first,
            second,
            sides / np.sqrt(len(nodes)),
            np.sqrt(squared_lengths(centers[first] - centers[second])),
            steps,
        )
        colors, features = _whitened(graph, colors), _whitened(graph, graph.features)
        graph = replace(graph, colors=colors, features=features)
        return replace(graph, contrasts=_contrasts(graph, steps))

    @property
    def size(self) -> int:
        return len(self.areas)

    @property
    def edge_shares(self) -> Floats:
        """Weights for an average over the edges between included nodes."""
        weights = self.lengths * (self.areas[self.first] * self.areas[self.second] > 0)
        return np.asarray(weights / (weights.sum() or 1))

    def relative(self, per_edge: Floats) -> Floats:
        """Over their mean, so that nothing depends on the image's overall contrast."""
        return np.asarray(per_edge / (np.sum(per_edge * self.edge_shares) + 1e-6))

    def differences(self, per_node: Floats) -> Floats:
        """How far the vectors on the two sides of each edge are apart, relative to the mean."""
        return self.relative(np.sqrt(squared_lengths(per_node[self.first] - per_node[self.second])))

    def matrix(self, per_edge: Array) -> Any:
        """Sparse and symmetric."""
        from scipy.sparse import csr_array

        ends = np.r_[self.first, self.second], np.r_[self.second, self.first]
        return csr_array((np.tile(per_edge, 2), ends), (self.size, self.size))

    def patches(self, labels: Array) -> Array:
        """A number for each node, which connected nodes of one label share."""
        from scipy.sparse.csgraph import connected_components

        links = self.matrix(labels[self.first] == labels[self.second])
        links.eliminate_zeros()
        return np.asarray(connected_components(links, directed=False)[1])

    def path_costs(self, contrasts: Floats) -> Any:
        """A matrix in which one strong edge costs more than several weak ones."""
        return self.matrix(contrasts**2 + _COST_OF_DISTANCE * self.spans + 1e-9)

    def distances(self, contrasts: Floats, sources: Mask) -> Floats:
        """The cost of the cheapest path to each node, from each column of `sources`."""
        from scipy.sparse.csgraph import dijkstra

        costs = self.path_costs(contrasts)
        starts = map(np.flatnonzero, sources.T)
        return np.array([dijkstra(costs, indices=nodes, min_only=True) for nodes in starts]).T

    def diffused(self, values: Array, pulls: Array, openness: Floats) -> Floats:
        """(nodes, columns) values, evened out across open edges while `pulls` hold them back."""
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import splu

        flow = self.matrix(openness * self.lengths / (self.spans + 0.005))
        system = (diags_array(flow.sum(axis=1) + pulls) - flow).tocsc()
        factors = splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return np.asarray(factors.solve(values * pulls[:, None]))


def _edges(grid: Grid, nodes: Array) -> tuple[Array, Array, Array, Floats]:
    """Each edge's nodes, its number of cell sides, and the mean step in color across those."""
    one, other = neighboring_cells(grid.shape)
    crossing = np.flatnonzero(nodes[one] != nodes[other])
    one, other = one[crossing], other[crossing]
    count = nodes.max() + 1
    keys = np.minimum(nodes[one], nodes[other]) * count + np.maximum(nodes[one], nodes[other])
    pairs, edge_of_side, sides = np.unique(keys, return_inverse=True, return_counts=True)
    colors = grid.log_colors.reshape(len(nodes), -1)
    steps = np.sqrt(squared_lengths(colors.take(one, axis=0) - colors.take(other, axis=0)))
    return pairs // count, pairs % count, sides, np.bincount(edge_of_side, steps) / sides


def _textures(grid: Grid) -> Array:
    """(cells, 2): the strength of the detail at two scales."""
    colors = grid.log_colors
    blurred = local_mean(colors, 3)
    details = colors - blurred, blurred - local_mean(colors, 7)
    strengths = np.sqrt([squared_lengths(band).ravel() for band in details])
    return np.asarray(_TEXTURE_WEIGHT * np.log(strengths + _FAINTEST_TEXTURE).T)


def _whitened(graph: Graph, features: Floats) -> Floats:
    """The features, each direction weighed by how steady it is between neighbors."""
    steps = features[graph.first] - features[graph.second]
    variances, axes = np.linalg.eigh((steps.T * graph.edge_shares) @ steps)
    features = features @ axes / np.sqrt(variances + 0.01 * variances.sum() + 1e-6)
    features -= graph.areas @ features
    return np.asarray(features / (np.sqrt(graph.areas @ squared_lengths(features)) + 1e-3))


def _contrasts(graph: Graph, steps: Floats) -> Floats:
    """An outline is sharp, and parts not only two superpixels but the regions behind them."""
    local = graph.differences(graph.features)
    pulls = _REGION_PULL * np.bincount(graph.node_of_cell) / len(graph.node_of_cell)
    regional = graph.differences(graph.diffused(graph.features, pulls, np.exp(-2 * local) + 1e-3))
    return graph.relative(graph.relative(steps) ** 0.3 * local**0.2 * regional**0.5)
