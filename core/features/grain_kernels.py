"""Removing grain scale by scale, with an undecimated wavelet transform of brightness and hue.

A plane is a block of pixels whose rows lie end to end, so that a neighbor is an offset. Whatever
wraps around at the end of a row stays within the margin. Inner loops index slices from 0, since an
index that might be negative stops them vectorizing.

Two scales are worked at full size, and two more at half size. Each size has these planes: three
of the color, three of its blur and three of that one's blur, three of the result, and scratch.
"""

import numpy as np

from core.base.arrays import Array
from core.base.jit import fused_kernel, inlined

MARGIN = 24
"""The reach of the four blurs, of pooling at the last scale, and of enlarging."""
PLANES = 15
_RESULT, _NOISE, _POWER, _POOLED = 9, 12, 13, 14

_NOISE_SHARES = 0.639, 0.0745, 0.0146, 0.0034
"""Of the variance of white noise, what falls in each scale's detail."""
# At each scale, half of the detail is kept where its power is this many times the noise's.
_BRIGHTNESS_LIMITS = 2.7, 2.2, 1.9, 2.0
_HUE_LIMITS = 4.0, 4.0, 2.4, 3.0
# Scaled so that noise is as strong in brightness and in each axis of hue as in one channel.
_GRAY, _RED_BLUE, _GREEN = np.float32(3**-0.5), np.float32(2**-0.5), np.float32(6**-0.5)


@inlined
def _three_rows(plane: Array, start: int, stride: int, width: int) -> tuple[Array, ...]:
    """The 3×3 neighbors at `stride` of the pixels from `start`."""
    above, below = start - stride * width, start + stride * width
    return (
        plane[above - stride :],
        plane[above:],
        plane[above + stride :],
        plane[start - stride :],
        plane[start:],
        plane[start + stride :],
        plane[below - stride :],
        plane[below:],
        plane[below + stride :],
    )


@fused_kernel
def _blur(plane: Array, stride: int, width: int, reach: int, middle: float, result: Array) -> None:
    """By weights of 1, `middle`, 1 each way. It leaves out the `reach` nearest to the border."""
    start = reach * (width + 1)
    a, b, c, d, e, f, g, h, i = _three_rows(plane, start, stride, width)
    out, weight = result[start : len(result) - start], np.float32(middle)
    scale = np.float32(1 / (middle + 2) ** 2)
    for x in range(len(out)):
        sides = b[x] + d[x] + f[x] + h[x] + weight * e[x]
        out[x] = scale * (a[x] + c[x] + g[x] + i[x] + weight * sides)


@fused_kernel
def _add_detail(
    planes: Array, first: int, count: int, limit: float, width: int, margin: int
) -> None:
    """Add the detail that `count` planes have over their blurs, where its power passes the noise's.

    Half of it is added at `limit` times the variance of the noise.
    """
    start, last = (margin - 3) * (width + 1), first + count - 1
    power = planes[_POWER][start : planes.shape[1] - start]
    a, b = planes[first][start:], planes[first + 3][start:]
    c, d = planes[last][start:], planes[last + 3][start:]
    for x in range(len(power)):
        power[x] = np.float32(0.5) * ((a[x] - b[x]) ** 2 + (c[x] - d[x]) ** 2)
    _blur(planes[_POWER], 1, width, margin - 2, 1.0, planes[_POOLED])
    _blur(planes[_POOLED], 2, width, margin, 1.0, planes[_POWER])
    start, factor = margin * (width + 1), np.float32(limit)
    power, noise = planes[_POWER][start : planes.shape[1] - start], planes[_NOISE][start:]
    for plane in range(first, last + 1):
        sharp, blurred = planes[plane][start:], planes[plane + 3][start:]
        out = planes[_RESULT + plane % 3][start:]
        for x in range(len(power)):
            cubed = (factor * noise[x]) ** 3
            out[x] += (sharp[x] - blurred[x]) * (np.float32(1) - cubed / (cubed + power[x] ** 3))


@fused_kernel
def _add_two_scales(planes: Array, finer: int, finest_hue: int, width: int, margin: int) -> None:
    for step in range(2):
        share, hue_limit = _NOISE_SHARES[finer + step], _HUE_LIMITS[finer + step]
        _add_detail(planes, 3 * step, 1, share * _BRIGHTNESS_LIMITS[finer + step], width, margin)
        if finer + step >= finest_hue:
            _add_detail(planes, 3 * step + 1, 2, share * hue_limit, width, margin)


@fused_kernel
def _blur_twice(planes: Array, stride: int, width: int, reach: int) -> None:
    for plane in range(3):
        _blur(planes[plane], stride, width, reach + stride, 2.0, planes[plane + 3])
        _blur(planes[plane + 3], 2 * stride, width, reach + 3 * stride, 2.0, planes[plane + 6])


@fused_kernel
def _expect_noise(color: Array, variance: tuple[float, float], noise: Array) -> None:
    gray, red_blue, green = color[0], color[1], color[2]
    floor, slope = np.float32(variance[0] + 0.1), np.float32(variance[1] / 3)
    for x in range(len(noise)):
        noise[x] = floor + slope * (gray[x] ** 2 + red_blue[x] ** 2 + green[x] ** 2)


@fused_kernel
def _halve(plane: Array, width: int, half: Array) -> None:
    for y in range(len(half) // (width // 2)):
        row, out = plane[2 * y * width :], half[y * (width // 2) :]
        for x in range(width // 2):
            out[x] = row[2 * x]


@fused_kernel
def _add_enlarged(plane: Array, half: Array, width: int, result: Array) -> None:
    for y in range(MARGIN, len(plane) // width - MARGIN):
        above, below = half[y // 2 * (width // 2) :], half[(y + 1) // 2 * (width // 2) :]
        row, out = plane[y * width :], result[y * width :]
        for x in range(width // 2):
            left, right = above[x] + below[x], above[x + 1] + below[x + 1]
            out[2 * x] = row[2 * x] + np.float32(0.5) * left
            out[2 * x + 1] = row[2 * x + 1] + np.float32(0.25) * (left + right)


@fused_kernel
def remove_grain(
    tile: Array,
    left: int,
    variance: tuple[float, float],
    finest_hue: int,
    tones: Array,
    planes: Array,
    halves: Array,
    result: Array,
) -> None:
    """Filter the block of `tile` that starts at column `left`, then map it through `tones`.

    `tile` and `result` are rows of interleaved RGB values, and `result` lacks the margin. The
    noise's `variance` at a value v is the first number, plus the second times v². Hue keeps no
    detail at scales below `finest_hue`.
    """
    width = planes.shape[1] // len(tile)
    columns = min(width, tile.shape[1] // 3 - left)
    _read_colors(tile, left, columns, width, planes)
    _blur_twice(planes, 1, width, 0)
    for plane in range(3):
        _halve(planes[plane + 6], width, halves[plane])
    _blur_twice(halves, 2, width // 2, 2)
    for plane in range(3):  # At half size, the result is only what must change.
        sharp, blurred, change = halves[plane], halves[plane + 6], halves[_RESULT + plane]
        for x in range(len(change)):
            change[x] = blurred[x] - sharp[x]
    _expect_noise(halves[:3], variance, halves[_NOISE])
    _add_two_scales(halves, 2, finest_hue, width // 2, MARGIN // 2 - 1)
    for plane in range(3):
        _add_enlarged(planes[plane + 6], halves[_RESULT + plane], width, planes[_RESULT + plane])
    _expect_noise(planes[6:9], variance, planes[_NOISE])
    _add_two_scales(planes, 0, finest_hue, width, MARGIN)
    _write_colors(planes[_RESULT:], width, columns - 2 * MARGIN, tones, left, result)


@fused_kernel
def _read_colors(tile: Array, left: int, columns: int, width: int, planes: Array) -> None:
    for y in range(len(tile)):
        row, start = tile[y, 3 * left :], y * width
        gray, red_blue, green = planes[0][start:], planes[1][start:], planes[2][start:]
        for x in range(columns):
            r, g, b = np.float32(row[3 * x]), np.float32(row[3 * x + 1]), np.float32(row[3 * x + 2])
            gray[x], red_blue[x] = _GRAY * (r + g + b), _RED_BLUE * (r - b)
            green[x] = _GREEN * (g + g - r - b)


@inlined
def _level(value: np.float32, white: np.float32) -> np.int32:
    return np.int32(min(max(value + np.float32(0.5), np.float32(0)), white))


@fused_kernel
def _write_colors(
    planes: Array, width: int, columns: int, tones: Array, left: int, result: Array
) -> None:
    white = np.float32(len(tones) - 1)
    for y in range(len(result)):
        start, out = (y + MARGIN) * width + MARGIN, result[y, 3 * left :]
        gray, red_blue, green = planes[0][start:], planes[1][start:], planes[2][start:]
        for x in range(columns):
            level, warmth, tint = _GRAY * gray[x], _RED_BLUE * red_blue[x], _GREEN * green[x]
            out[3 * x] = _level(level + warmth - tint, white)
            out[3 * x + 1] = _level(level + tint + tint, white)
            out[3 * x + 2] = _level(level - warmth - tint, white)
        for x in range(3 * columns):
            out[x] = tones[out[x]]
