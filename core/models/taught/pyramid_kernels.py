"""The filters that a pyramid is made with. Beyond an edge, the last value repeats."""

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array
from core.base.jit import kernel


def halved_size(size: int) -> int:
    """Every second point, up to one that lies on or beyond the last."""
    return size // 2 + 1


def halved(planes: Array) -> Array:
    """(planes, rows, columns), blurred and taken at every second row and column."""
    out, line = _room_for_half(planes)
    for plane, half in zip(planes, out, strict=True):
        _halve(plane, line, half)
    return out


def halved_peaks(planes: Array) -> Array:
    """Like `halved`, with the highest value around each point."""
    out, line = _room_for_half(planes)
    for plane, half in zip(planes, out, strict=True):
        _halve_peaks(plane, line, half)
    return out


def slope(plane: Array, out: Array) -> None:
    """The root of the gradient's length. Roots keep weak edges from vanishing beside strong."""
    _slope(plane, np.empty((3, plane.shape[1] + 2), f32), out)


def curvature(plane: Array, out: Array) -> None:
    """Two planes: the sum of the Hessian's eigenvalues, and the root of their difference."""
    _curvature(plane, np.empty((3, plane.shape[1] + 2), f32), out[0], out[1])


def _room_for_half(planes: Array) -> tuple[Array, Array]:
    count, height, width = planes.shape
    return np.empty((count, halved_size(height), halved_size(width)), f32), np.empty(width + 5, f32)


@kernel
def _halve(plane: Array, line: Array, out: Array) -> None:
    last, width = len(plane) - 1, plane.shape[1]
    inner = line[2:]
    for y in range(len(out)):
        a, b = plane[max(2 * y - 2, 0)], plane[max(2 * y - 1, 0)]
        c, d, e = plane[min(2 * y, last)], plane[min(2 * y + 1, last)], plane[min(2 * y + 2, last)]
        for x in range(width):
            inner[x] = a[x] + e[x] + f32(4) * (b[x] + d[x]) + f32(6) * c[x]
        _repeat_ends(line, width)
        row = out[y]
        for x in range(len(row)):
            outer, near = line[2 * x] + line[2 * x + 4], line[2 * x + 1] + line[2 * x + 3]
            row[x] = (outer + f32(4) * near + f32(6) * line[2 * x + 2]) * f32(1 / 256)


@kernel
def _halve_peaks(plane: Array, line: Array, out: Array) -> None:
    last, width = len(plane) - 1, plane.shape[1]
    inner = line[2:]
    for y in range(len(out)):
        a, b, c = plane[max(2 * y - 1, 0)], plane[min(2 * y, last)], plane[min(2 * y + 1, last)]
        for x in range(width):
            inner[x] = max(a[x], b[x], c[x])
        _repeat_ends(line, width)
        row = out[y]
        for x in range(len(row)):
            row[x] = max(line[2 * x + 1], line[2 * x + 2], line[2 * x + 3])


@kernel
def _repeat_ends(line: Array, width: int) -> None:
    line[0] = line[1] = line[2]
    line[width + 2] = line[width + 3] = line[width + 4] = line[width + 1]


@kernel
def _rows_around(plane: Array, y: int, lines: Array) -> None:
    width = plane.shape[1]
    for index in range(3):
        source, line = plane[min(max(y + index - 1, 0), len(plane) - 1)], lines[index]
        for x in range(width):
            line[x + 1] = source[x]
        line[0], line[width + 1] = source[0], source[width - 1]


@kernel
def _slope(plane: Array, lines: Array, out: Array) -> None:
    above, here, below = lines[0], lines[1], lines[2]
    for y in range(len(plane)):
        _rows_around(plane, y, lines)
        row = out[y]
        for x in range(len(row)):
            across, down = here[x + 2] - here[x], below[x + 1] - above[x + 1]
            row[x] = np.sqrt(np.sqrt(across * across + down * down))


@kernel
def _curvature(plane: Array, lines: Array, sums: Array, differences: Array) -> None:
    above, here, below = lines[0], lines[1], lines[2]
    for y in range(len(plane)):
        _rows_around(plane, y, lines)
        total, difference = sums[y], differences[y]
        for x in range(len(total)):
            across, down = here[x] + here[x + 2], above[x + 1] + below[x + 1]
            twist = (above[x] + below[x + 2] - above[x + 2] - below[x]) * f32(0.5)
            total[x] = across + down - f32(4) * here[x + 1]
            difference[x] = np.sqrt(np.sqrt((across - down) * (across - down) + twist * twist))
