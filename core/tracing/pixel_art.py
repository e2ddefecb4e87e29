"""Recognizing pixel art, and outlines that keep its square pixels."""

import numpy as np

from core.base.arrays import Array, Mask
from core.images.image import Image
from core.tracing.edge_points import stair_steps
from core.tracing.loops import NORMALS, Loops
from core.tracing.nodes import Nodes, corner_nodes

_LARGEST_SCREEN = 320 * 256
_SAMPLE, _FEW_COLORS = 2000, 12


def has_hard_edges(image: Image, loops: Loops) -> bool:
    """Whether the pixels along the borders have few colors, or those of the pixels behind."""
    chosen = np.arange(0, len(loops.pixels), len(loops.pixels) // _SAMPLE + 1)
    middles, normals = loops.middles(chosen), NORMALS[loops.sides[chosen]]

    def colors_at(depth: float) -> Array:
        points = middles - depth * normals
        rows = np.clip(points.imag.astype(int), 0, image.height - 1)
        columns = np.clip(points.real.astype(int), 0, image.width - 1)
        alpha = [] if image.alpha is None else [image.alpha[rows, columns]]
        return np.column_stack([image.pixels[rows, columns], *alpha])

    colors = colors_at(0.5)
    return len(np.unique(colors, axis=0)) <= _FEW_COLORS or np.array_equal(colors, colors_at(1.5))


def is_pixel_art(loops: Loops, offsets: Array) -> bool:
    """It has no anti-aliasing, and is small, enlarged or dithered. In a large drawing that merely
    lacks anti-aliasing, the steps of one pixel are meant as slopes."""
    if np.count_nonzero(offsets) > 0.01 * len(offsets):
        return False
    height, width = loops.ranks.shape
    if (height - 2) * (width - 2) <= _LARGEST_SCREEN or np.mean(loops.areas == 1) > 0.25:
        return True
    turns = np.count_nonzero(loops.sides != loops.groups.before(loops.sides))
    return bool(np.count_nonzero(stair_steps(loops)) <= 0.02 * turns)


def square_nodes(loops: Loops, must_show: Mask) -> Nodes:
    """Of each loop. Sides that are hidden move half a pixel under their neighbor."""
    is_hidden = loops.hidden_sides(must_show)
    side_before, was_hidden = map(loops.groups.before, (loops.sides, is_hidden))
    items = np.flatnonzero((side_before != loops.sides) | (was_hidden != is_hidden))
    corners, turns = loops.starts(items), (loops.sides[items] - side_before[items]) & 3
    earlier = NORMALS[side_before[items]] * was_hidden[items] / 2
    later = NORMALS[loops.sides[items]] * is_hidden[items] / 2
    # Around an outer corner, the pixel that touches it diagonally may have to stay uncovered.
    across = loops.pixels[items] + loops.steps[items] + loops.groups.before(loops.steps)[items]
    diagonal = loops.ranks.reshape(-1)[np.where(turns == 1, across, 0)]
    is_notched = was_hidden[items] & is_hidden[items] & must_show[loops.own[items], diagonal]
    is_single = (turns != 0) & ~is_notched
    shifts = np.stack([earlier, (earlier + later) * is_single, later], axis=1)
    is_used = np.stack([~is_single, turns != 0, ~is_single], axis=1)
    owners = np.repeat(loops.groups.owners[items], is_used.sum(axis=1))
    return corner_nodes((corners[:, None] + shifts)[is_used], owners)
