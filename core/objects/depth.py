"""How deep each pixel lies in a mask: the exact Euclidean distance transform, in linear time."""

import numpy as np

from core.base.arrays import Array, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import map_bands


def depth_of(mask: Mask) -> Array:
    """float32. The image's edge is no outline, since objects go on beyond it."""
    depth, width = np.empty(mask.shape, np.float32), mask.shape[1]
    _along_columns(read_only(mask), depth)

    def work(rows: slice) -> None:
        _along_rows(depth[rows], np.empty(width, np.int64), np.empty(width), np.empty(width))

    map_bands(work, depth)
    return depth


@kernel
def _along_columns(mask: Mask, depth: Array) -> None:
    height, width = mask.shape
    one = np.float32(1)
    for x in range(width):
        depth[0, x] = mask[0, x] * (height + width)
    for y in range(1, height):
        before, line, inside = depth[y - 1], depth[y], mask[y]
        for x in range(width):
            line[x] = (before[x] + one) * np.float32(inside[x])
    for y in range(height - 2, -1, -1):
        before, line = depth[y + 1], depth[y]
        for x in range(width):
            through, own = before[x] + one, line[x]
            line[x] = through if through < own else own


@kernel
def _along_rows(depth: Array, places: Array, squares: Array, starts: Array) -> None:
    """Felzenszwalb and Huttenlocher's lower envelope of parabolas, over each run of the mask."""
    width = depth.shape[1]
    for y in range(len(depth)):
        line, first = depth[y], 0
        while first < width:
            if line[first] == 0:
                first += 1
                continue
            stop = first
            while stop < width and line[stop] > 0:
                stop += 1
            top = -1
            for x in range(max(first - 1, 0), min(stop + 1, width)):
                square, start = np.float64(line[x]) ** 2, -np.inf
                while top >= 0:
                    start = (square - squares[top]) / (2 * (x - places[top]))
                    start += (x + places[top]) / 2
                    if start > starts[top]:
                        break
                    top -= 1
                top += 1
                places[top], squares[top], starts[top] = x, square, start
            for x in range(stop - 1, first - 1, -1):
                while starts[top] > x:
                    top -= 1
                line[x] = np.sqrt(np.float32(squares[top] + (x - places[top]) ** 2))
            first = stop
