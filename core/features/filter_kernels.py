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


@summing_kernel
def blur_color(
    tile: Array,
    wide_weights: Array,
    narrow_weights: Array,
    variance: tuple[float, float],
    tones: Array,
    rows: Array,
    result: Array,
) -> None:
    """Take color from a wide blur and brightness from a narrow one, then map through `tones`.

    Brightness also keeps the detail that stands out of the noise, whose `variance` at a value v
    is the first number, plus the second times v².
    """
    margin, length = len(wide_weights) - 1, result.shape[1]
    columns, wide, narrow = rows[0], rows[1, :length], rows[2, :length]
    floor, slope = np.float32(3 * variance[0] + 1), np.float32(variance[1])
    third, standing_out, white = np.float32(1 / 3), np.float32(12), np.float32(len(tones) - 1)
    for y in range(len(result)):
        _blur_row(tile, y + margin, wide_weights, columns, wide)
        _blur_row(tile, y + margin, narrow_weights, columns, narrow)
        row, out = tile[y + margin, 3 * margin :], result[y]
        for pixel in range(length // 3):
            r, g, b = 3 * pixel, 3 * pixel + 1, 3 * pixel + 2
            brightness = narrow[r] + narrow[g] + narrow[b]
            detail = np.float32(row[r] + row[g] + row[b]) - brightness
            noise = floor + slope * (wide[r] ** 2 + wide[g] ** 2 + wide[b] ** 2)
            brightness += detail**3 / (detail**2 + standing_out * noise)
            shift = third * (brightness - wide[r] - wide[g] - wide[b])
            wide[r], wide[g], wide[b] = wide[r] + shift, wide[g] + shift, wide[b] + shift
        for x in range(length):
            out[x] = min(max(wide[x] + np.float32(0.5), np.float32(0)), white)
        for x in range(length):
            out[x] = tones[out[x]]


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
