"""Outlines as rows of nodes, as a vector editor shows them."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array

HANDLE_IN, POSITION, HANDLE_OUT = range(3)


class Nodes(NamedTuple):
    points: Array
    """(N, 3). From one node to the next runs a cubic, or a line if the handles have no length."""
    owners: Array
    """For each node, the index of what it is part of."""


def corner_nodes(positions: Array, owners: Array) -> Nodes:
    return Nodes(np.repeat(positions[:, None], 3, axis=1), owners)


def in_order(*parts: Nodes) -> Nodes:
    """Together, and sorted by their owners."""
    points, owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owners, kind="stable")
    return Nodes(points[order], owners[order])
