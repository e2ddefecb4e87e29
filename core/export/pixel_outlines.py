"""The outlines of labeled regions along the edges of their pixels, as valid polygons."""

from typing import Any, NamedTuple

import numpy as np

from core.base.arrays import Array, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import checkpoint


class Outlines(NamedTuple):
    """Rings in order of label. Each polygon's outer ring is followed by its holes."""

    corners: Array
    """(N, 2): x and y, ring after ring. A ring does not repeat its first corner."""
    bounds: Array
    """Ring i has the corners from `bounds[i]` to `bounds[i + 1]`."""
    labels: Array
    is_outer: Mask


def pixel_outlines(labels: Array) -> Outlines:
    """Of every label but 0. Pixels that meet only at a corner are in separate polygons."""
    from skimage.measure import label

    pieces = read_only(np.pad(label(labels, connectivity=1).astype(np.int32), 1))
    checkpoint()
    most_rings = np.count_nonzero(pieces[1:] != pieces[:-1])
    rings, unused = np.empty((most_rings, 3), np.int32), np.empty((0, 2), np.int32)
    is_traced = np.zeros(pieces.shape, np.bool_)
    rings = rings[: _find_rings(pieces, is_traced, unused, rings)]
    checkpoint()
    own_pieces, own_labels = (
        pieces[rings[:, 1], rings[:, 0]],
        labels[rings[:, 1] - 1, rings[:, 0] - 1],
    )
    order = np.lexsort((own_pieces, own_labels))  # A piece's outer ring was found first.
    bounds = np.r_[0, np.cumsum(rings[order, 2], dtype=np.int64)]
    corners = np.empty((bounds[-1], 2), np.int32)
    _trace_rings(pieces, is_traced, rings[order], bounds, corners)
    return Outlines(corners, bounds, own_labels[order], np.diff(own_pieces[order], prepend=0) != 0)


@kernel
def _find_rings(pieces: Array, is_traced: Mask, no_corners: Array, rings: Array) -> int:
    """Each ring's first pixel, of which it follows the top, and its number of corners."""
    count = 0
    for y in range(1, len(pieces) - 1):
        for x in range(1, pieces.shape[1] - 1):
            if pieces[y, x] and pieces[y, x] != pieces[y - 1, x] and not is_traced[y, x]:
                rings[count, 0], rings[count, 1] = x, y
                rings[count, 2] = _trace(pieces, is_traced, x, y, no_corners)
                count += 1
    return count


@kernel
def _trace_rings(pieces: Array, is_traced: Mask, rings: Array, bounds: Array, out: Array) -> None:
    for ring in range(len(rings)):
        x, y = np.int64(rings[ring, 0]), np.int64(rings[ring, 1])
        _trace(pieces, is_traced, x, y, out[bounds[ring] : bounds[ring + 1]])


@kernel
def _trace(pieces: Array, is_traced: Mask, first_x: Any, first_y: Any, out: Array) -> int:
    """Walks with the piece on the right, and returns the number of corners.

    Where a piece meets itself at a corner, the walk crosses over. That point is then shared by two
    rings, which is valid, where one ring that touched itself would not be.
    """
    piece, x, y, across, down, count = pieces[first_y, first_x], first_x, first_y, 1, 0, 0
    while True:
        if across == 1:
            is_traced[y, x] = True
        turns_left = pieces[y + down - across, x + across + down] == piece
        if not turns_left and pieces[y + down, x + across] == piece:
            x, y = x + across, y + down
        else:
            if len(out):
                out[count, 0], out[count, 1] = x - (across + down < 0), y - (down - across < 0)
            count += 1
            if turns_left:
                x, y, across, down = x + across + down, y + down - across, down, -across
            else:
                across, down = -down, across
        if across == 1 and x == first_x and y == first_y:
            return count
