"""How each value of a mask lies among its neighbors, which tells classes from noise."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Floats
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.truth.values import AXES

_WIDEST_BAND = 3
_CHUNKS = 4


class Neighborhoods(NamedTuple):
    """For each distinct value, how many of its pixels are of each kind."""

    pixels: Array
    solid: Array
    """All eight neighbors have the same value."""
    calm: Array
    """All eight are within the tolerance."""
    crisp: Array
    """Solid, or part of a line or a hard edge: it touches its own value and one distant value."""
    specks: Array
    """All eight have one other value."""
    fragments: Array
    """Not joined to an earlier pixel of its value: about one for each connected region."""
    passing: Array
    """On the way from one value to another, as in a soft edge."""


def count_neighborhoods(codes: Array, values: Floats, tolerance: float) -> Neighborhoods:
    def work(top: int, bottom: int) -> Array:
        counts = np.zeros((len(values), len(Neighborhoods._fields)), np.int64)
        _count_rows(codes, values, tolerance, top, bottom, counts)
        return counts

    return Neighborhoods(*np.sum(map_chunks(work, len(codes), len(codes) // _CHUNKS + 1), axis=0).T)


@kernel
def _count_rows(
    codes: Array, values: Floats, tolerance: float, top: int, bottom: int, counts: Array
) -> None:
    height, width = codes.shape
    for y in range(top, bottom):
        above, row, below = codes[max(y - 1, 0)], codes[y], codes[min(y + 1, height - 1)]
        for x in range(width):
            own, left, right = row[x], max(x - 1, 0), min(x + 1, width - 1)
            differs = (row[left] ^ own) | (row[right] ^ own) | (above[x] ^ own) | (below[x] ^ own)
            differs |= (above[left] ^ own) | (above[right] ^ own)
            differs |= (below[left] ^ own) | (below[right] ^ own)
            if differs:
                _count_edge(codes, values, tolerance, y, x, counts[own])
            else:
                for field in range(4):  # pixels, solid, calm and crisp
                    counts[own, field] += 1


@kernel
def _count_edge(
    codes: Array, values: Floats, tolerance: float, y: int, x: int, counts: Array
) -> None:
    height, width = codes.shape
    own = other = codes[y, x]
    joined = continues = varied = sloping = False
    step = 0.0
    for row in range(max(y - 1, 0), min(y + 2, height)):
        for column in range(max(x - 1, 0), min(x + 2, width)):
            code = codes[row, column]
            if code == own:
                joined |= (row, column) != (y, x)
                continues |= (row, column) < (y, x)
            elif code != other:
                varied |= other != own
                other = code
                far_row, far_column = 2 * row - y, 2 * column - x
                if 0 <= far_row < height and 0 <= far_column < width:
                    sloping |= codes[far_row, far_column] not in (own, code)
                for channel in range(values.shape[1]):
                    step = max(step, abs(values[code, channel] - values[own, channel]))
    calm, passing = step <= tolerance, _is_passing(codes, values, y, x)
    crisp, speck = joined and not (varied or sloping or calm), not (joined or varied)
    kinds = (True, False, calm, crisp, speck, not continues, passing)
    for field, applies in enumerate(kinds):
        counts[field] += applies


@kernel
def _is_passing(codes: Array, values: Floats, y: int, x: int) -> bool:
    own = values[codes[y, x]]
    for down, across in AXES:
        before = values[_next_code(codes, y, x, -down, -across)]
        after = values[_next_code(codes, y, x, down, across)]
        onward = 0.0
        for channel in range(len(own)):
            onward += (own[channel] - before[channel]) * (after[channel] - own[channel])
        if onward > 0:
            return True
    return False


@kernel
def _next_code(codes: Array, y: int, x: int, down: int, across: int) -> int:
    """The first different code close by in one direction, or else the pixel's own."""
    for distance in range(1, _WIDEST_BAND + 1):
        row, column = y + distance * down, x + distance * across
        inside = 0 <= row < codes.shape[0] and 0 <= column < codes.shape[1]
        if inside and codes[row, column] != codes[y, x]:
            return int(codes[row, column])
    return int(codes[y, x])
