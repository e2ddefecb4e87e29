"""Closed outlines that are circles."""

import numpy as np

from core.base.arrays import Mask
from core.tracing.edge_points import EdgePoints
from core.tracing.groups import Groups
from core.tracing.nodes import Nodes

_LARGEST_OF_FOUR_ARCS = 250  # Four cubics stray by 0.03% of the radius.


def fit_circles(edges: EdgePoints) -> tuple[Mask, Nodes]:
    """Which runs are circles, and their nodes."""
    groups = edges.groups
    means = groups.means(edges.points)
    points = edges.points - groups.spread(means)
    squares = points.real**2 + points.imag**2
    # The center that makes the squared distances most alike solves a 2×2 system.
    spread, stretch, skew = map(groups.means, (squares, points**2, squares * points))
    with np.errstate(all="ignore"):
        centers = (spread * skew - stretch * skew.conj()) / (spread**2 - np.abs(stretch) ** 2)
        distances = np.abs(points - groups.spread(centers))
        radii = groups.means(distances)
        errors = np.abs(distances - groups.spread(radii)) / edges.tolerances
        areas = groups.sums((points.conj() * groups.after(points)).imag) / 2
        is_circle = edges.is_closed & (np.abs(areas) > 0.6 * np.pi * radii**2)
        is_circle &= (groups.means(errors**2) < 0.25) & (groups.sums(errors > 2) == 0)

    chosen = np.flatnonzero(is_circle)
    arcs = np.where(radii[chosen] > _LARGEST_OF_FOUR_ARCS, 8, 4)
    nodes = Groups.of_sizes(arcs + 1)
    turns = nodes.spread(np.sign(areas[chosen]) * 2 * np.pi / arcs)
    spokes = nodes.spread(radii[chosen]) * np.exp(1j * turns * nodes.items_from(0 * chosen))
    positions = nodes.spread((means + centers)[chosen]) + spokes
    handles = 4j / 3 * np.tan(turns / 4) * spokes
    rows = np.stack([positions - handles, positions, positions + handles], axis=1)
    return is_circle, Nodes(rows, nodes.spread(chosen))
