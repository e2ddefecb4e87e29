"""Filters over a tile: rows of interleaved RGB values, with a margin that the result lacks.

Inner loops index slices from 0, since an index that might be negative stops them vectorizing.
"""

import numpy as np

from core.base.arrays import Array, Bytes
from core.base.jit import kernel, summing_kernel


@kernel
def _middle(a: int, b: int, c: int) -> int:
    return max(min(a, b), min(max(a, b), c))


@kernel
def median(tile: Array, keep_from: int, keep_to: int, columns: Array, result: Array) -> None:
    """The 3×3 median, in place of every value outside `keep_from` to `keep_to`."""
    low, middle, high = columns[0], columns[1], columns[2]
    first, last = tile.dtype.type(keep_from), tile.dtype.type(keep_to)
    for y in range(len(result)):
        above, row, below, out = tile[y], tile[y + 1], tile[y + 2], result[y]
        for x in range(len(row)):
            a, b, c = above[x], row[x], below[x]
            low[x], middle[x], high[x] = min(a, b, c), _middle(a, b, c), max(a, b, c)
        for x in range(len(out)):
            value = row[x + 3]
            filtered = _middle(
                max(low[x], low[x + 3], low[x + 6]),
                _middle(middle[x], middle[x + 3], middle[x + 6]),
                min(high[x], high[x + 3], high[x + 6]),
            )
            out[x] = value if (first <= value) & (value <= last) else filtered


@summing_kernel
def _blur_row(tile: Array, y: int, weights: Array, columns: Array, out: Array) -> None:
    """Convolve with symmetric `weights`, given from the center outwards."""
    row, weight = tile[y], weights[0]
    for x in range(len(row)):
        columns[x] = weight * np.float32(row[x])
    for step in range(1, len(weights)):
        above, below, weight = tile[y - step], tile[y + step], weights[step]
        for x in range(len(row)):
            columns[x] += weight * (np.float32(above[x]) + np.float32(below[x]))
    margin = (len(row) - len(out)) // 2
    out[:] = 0
    for step in range(len(weights)):
        left, right = columns[margin - 3 * step :], columns[margin + 3 * step :]
        weight = weights[step] * np.float32(1 if step else 0.5)
        for x in range(len(out)):
            out[x] += weight * (left[x] + right[x])


@summing_kernel
def blur(tile: Array, weights: Array, rows: Array, result: Array) -> None:
    columns, blurred = rows[0], rows[1, : result.shape[1]]
    for y in range(len(result)):
        _blur_row(tile, y + len(weights) - 1, weights, columns, blurred)
        out = result[y]
        for x in range(len(out)):
            out[x] = blurred[x] + np.float32(0.5)


@kernel
def spread(tile: Array, gaps: Bytes) -> None:
    """Give each pixel the color of the nearest one whose gap is 0, if that is within its gap."""
    height, width = gaps.shape
    for step in (1, -1):
        for y in range(0 if step > 0 else height - 1, height if step > 0 else -1, step):
            for x in range(0 if step > 0 else width - 1, width if step > 0 else -1, step):
                if not gaps[y, x]:
                    continue
                for v, u in ((y - step, x), (y, x - step)):
                    if 0 <= v < height and 0 <= u < width and gaps[v, u] + 1 < gaps[y, x]:
                        gaps[y, x] = gaps[v, u] + 1
                        for channel in range(3):
                            tile[y, 3 * x + channel] = tile[v, 3 * u + channel]
