"""Tracing a stack of classes into shapes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.artwork.blends import Blends
from core.base.arrays import Array, Floats, Mask
from core.tracing.limits import loops_within_limits
from core.tracing.loops import Loops
from core.tracing.nodes import Nodes, corner_nodes, in_order
from core.tracing.outlines import Outliner
from core.tracing.pixel_art import has_hard_edges, is_pixel_art, square_nodes
from core.tracing.ranks import (
    BOTTOM,
    EMPTY,
    OUTSIDE,
    edge_offsets,
    is_photograph,
    rank_map,
    shares_of,
)

_NEARLY_OPAQUE = 0.98


class Tracing(NamedTuple):
    nodes: Nodes
    """Their owners are closed outlines. Holes run the other way round."""
    shape_of: Array
    """For each outline, the outer one of its shape."""
    layer_of: Array
    """For each outline, its place in the stack."""
    opacities: Floats
    """Of each layer."""
    least_area: int
    """In pixels: smaller patches were absorbed, to keep within the limits. Else 1."""


def trace(blends: Blends, stack: Sequence[int], cut_out: bool = False) -> Tracing:
    """`stack` lists labels from bottom to top. Other labels stay empty.

    Shapes continue under those above them, unless they are cut out: then neighbors share a curve.
    """
    shares = shares_of(blends, stack)
    opacities = shares.full_alpha[list(stack)] / blends.image.white
    opacities[opacities > _NEARLY_OPAQUE] = 1
    loops, cell, least_area = loops_within_limits(rank_map(shares, not is_photograph(blends)))
    if cell > 1 or (is_photograph(blends) and has_hard_edges(blends.image, loops)):
        offsets = doubts = np.zeros(len(loops.pixels), np.float32)
    else:
        offsets, doubts = edge_offsets(shares, loops.ranks, loops.pixels, loops.sides)

    must_show = _must_show(opacities, cut_out)
    ranks = loops.own[loops.groups.firsts]
    is_wanted = np.ones(len(ranks), bool) if cut_out else ~_needless(loops, must_show)
    backdrop = _backdrop(loops, must_show)
    is_wanted &= ~np.isin(ranks, ranks[backdrop])
    if cell == 1 and is_pixel_art(loops, offsets):
        nodes = square_nodes(loops, must_show)
        nodes = Nodes(*(array[is_wanted[nodes.owners]] for array in nodes))
    else:
        nodes = Outliner(loops, offsets, doubts, must_show, cut_out).nodes(is_wanted)

    width, height = blends.image.width, blends.image.height
    points = nodes.points
    if cell > 1:  # The last cells reach past the image, by less than one.
        rows, columns = loops.ranks.shape
        points = points.real * (width / (columns - 2)) + 1j * points.imag * (height / (rows - 2))
    frame = np.tile([0, width, complex(width, height), 1j * height], len(backdrop))
    nodes = in_order(Nodes(points, nodes.owners), corner_nodes(frame, backdrop.repeat(4)))
    return Tracing(nodes, loops.outer_loops(), ranks - BOTTOM, opacities, least_area)


def _must_show(opacities: Floats, cut_out: bool) -> Mask:
    """(256, 256): whether a shape of the first rank has to keep out of pixels of the second."""
    ranks = np.arange(256)
    covers = np.zeros(256, bool)
    covers[BOTTOM : BOTTOM + len(opacities)] = (opacities == 1) & (not cut_out)
    must_show: Mask = ~(covers & (ranks > ranks[:, None])) & (ranks != ranks[:, None])
    must_show[:, OUTSIDE] = False
    return must_show


def _needless(loops: Loops, must_show: Mask) -> Mask:
    """The holes that upper shapes cover completely, and the shapes inside those."""
    is_covered = np.zeros(len(loops.groups), bool)
    for rank in np.unique(loops.own[loops.groups.firsts][loops.areas < 0]):
        is_covered[loops.holes_without(rank, must_show[rank])] = True
    return np.asarray(is_covered[loops.surrounding_holes()])


def _backdrop(loops: Loops, must_show: Mask) -> Array:
    """One loop of the lowest layer if that can be a rectangle under everything, or else none."""
    ranks = loops.own[loops.groups.firsts]
    if len(ranks) == 0 or (loops.neighbor == EMPTY).any() or must_show[ranks.min(), ranks].any():
        return np.empty(0, np.int64)
    return np.flatnonzero((ranks == ranks.min()) & (loops.areas > 0))[:1]
