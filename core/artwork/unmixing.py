"""Explaining each pixel of flat artwork as a mixture of the fills around it.

A mixture costs its squared error, plus a price for each fill in it. A fill is the cheaper the
nearer it is seen solid, and all prices rise with the noise around the pixel.
"""

from typing import NamedTuple

import numpy as np

from core.artwork.luma_chroma import TO_LUMA_CHROMA, eight_bit, luma_chroma
from core.base.arrays import Array, Bytes, Floats, Mask, read_only
from core.base.jit import inlined, kernel

_REACH = 4
HALO = _REACH + 1
NO_FILL = 255

_EXACT, _CLOSE, _SOLID, _NOISE = 1, 8, 48, 96  # Distances from a fill, in quarter levels.
_MIXED, _AROUND_SOLID, _PURE = range(3)
_MOST_CANDIDATES = 7
_INK_PRICE, _LOOK_ALIKE_PRICE, _OUTLINE_PRICE, _THIRD_PRICE = 10.0, 30.0, 40.0, 6.0
_NOISY = 4.0
_LEAST_LINE = 0.3
"""Of a pixel's width. A renderer's seams let up to a quarter of the background through."""

Point = tuple[float, float, float]
Mixture = tuple[float, int, int, int, float, float]
"""The cost, three fills, and the shares of the last two."""


class Unmixed(NamedTuple):
    labels: Bytes
    """Each pixel's fill, or NO_FILL where it is not included."""
    places: Array
    """(N, 2): the rows and columns of the pixels that are not plainly one fill."""
    fills: Bytes
    """(N, 3): what those are mixed from."""
    shares: Array
    """(N, 3), adding up to 1."""


def unmix(pixels: Array, included: Mask | None, fills: Floats) -> Unmixed:
    pixels, points = eight_bit(pixels), read_only(luma_chroma(fills))
    nearest, distance, state = np.empty((3, *pixels.shape[:2]), np.uint8)
    _match(pixels, read_only(luma_chroma(np.rint(fills))), nearest, distance)
    if included is not None:
        nearest |= ~included * np.uint8(NO_FILL)
    _find_solid(nearest, distance, state)
    places = np.stack(np.divmod(np.flatnonzero(state != _PURE), state.shape[1]), axis=1)
    mixed = Unmixed(
        nearest.copy(),
        places,
        np.empty((len(places), 3), np.uint8),
        np.empty((len(places), 3), np.float32),
    )
    scratch = np.empty(len(fills)), np.empty(_MOST_CANDIDATES, np.int64)
    _unmix(pixels, points, nearest, distance, state, *scratch, *mixed)
    return mixed


@inlined
def _point(pixels: Bytes, y: int, x: int) -> Point:
    red, green, blue, to = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2], TO_LUMA_CHROMA
    return (
        to[0, 0] * red + to[0, 1] * green + to[0, 2] * blue,
        to[1, 0] * red + to[1, 1] * green + to[1, 2] * blue,
        to[2, 0] * red + to[2, 1] * green + to[2, 2] * blue,
    )


@inlined
def _from(fills: Floats, fill: int, point: Point) -> Point:
    return point[0] - fills[fill, 0], point[1] - fills[fill, 1], point[2] - fills[fill, 2]


@inlined
def _between(fills: Floats, start: int, end: int) -> Point:
    return _from(fills, start, (fills[end, 0], fills[end, 1], fills[end, 2]))


@inlined
def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _match(pixels: Bytes, fills: Floats, nearest: Bytes, distance: Bytes) -> None:
    last, best, quarters = -1, 0, 0
    for y in range(len(pixels)):
        row = pixels[y]
        for x in range(len(row)):
            color = np.int64(row[x, 0]) | np.int64(row[x, 1]) << 8 | np.int64(row[x, 2]) << 16
            if color != last:
                last, least, point = int(color), np.inf, _point(pixels, y, x)
                for fill in range(len(fills)):
                    offset = _from(fills, fill, point)
                    if _dot(offset, offset) < least:
                        least, best = _dot(offset, offset), fill
                quarters = min(int(4 * np.sqrt(least) + 0.9), 255)
            nearest[y, x], distance[y, x] = best, quarters


@kernel
def _find_solid(nearest: Bytes, distance: Bytes, state: Bytes) -> None:
    """A fill is solid in 3×3 pixels that resemble it, or in 2×2 that equal it."""
    height, width = nearest.shape
    for y in range(height):
        above, row, below = nearest[max(y - 1, 0)], nearest[y], nearest[min(y + 1, height - 1)]
        far, out = distance[y], state[y]
        out[0] = out[width - 1] = _MIXED
        for x in range(width - 2):
            own = row[x + 1]
            others = (above[x] ^ own) | (above[x + 1] ^ own) | (above[x + 2] ^ own)
            others |= (below[x] ^ own) | (below[x + 1] ^ own) | (below[x + 2] ^ own)
            others |= (row[x] ^ own) | (row[x + 2] ^ own)
            level = np.uint8(far[x + 1] <= _SOLID) + np.uint8(far[x + 1] <= _CLOSE)
            out[x + 1] = _PURE if own == NO_FILL else level * np.uint8(others == 0)
        for x in range(width):
            if out[x] != _PURE and (row[x] == NO_FILL or _in_square(nearest, distance, y, x)):
                out[x] = _PURE


@kernel
def _in_square(nearest: Bytes, distance: Bytes, y: int, x: int) -> bool:
    height, width = nearest.shape
    own = nearest[y, x]
    if distance[y, x] > _EXACT:
        return False
    for v in (y - 1, y + 1):
        for u in (x - 1, x + 1):
            if (
                0 <= v < height
                and 0 <= u < width
                and nearest[v, x] == own
                and nearest[y, u] == own
                and nearest[v, u] == own
                and max(distance[v, x], distance[y, u], distance[v, u]) <= _EXACT
            ):
                return True
    return False


@kernel
def _survey(nearest: Bytes, distance: Bytes, state: Bytes, y: int, x: int, prices: Floats) -> float:
    """Price the fills that are solid around a pixel, and return the unit of those prices.

    It is 0 where every pixel is exactly a fill, as in pixel art.
    """
    height, width = nearest.shape
    prices[:] = np.inf
    inexact = near = noisy = squares = 0
    at_rim = False
    for v in range(max(y - _REACH, 0), min(y + _REACH + 1, height)):
        for u in range(max(x - _REACH, 0), min(x + _REACH + 1, width)):
            column = np.uint64(u)
            fill, far = nearest[v, column], distance[v, column] + 0
            apart = (v - y) ** 2 + (u - x) ** 2
            if fill == NO_FILL:
                at_rim |= apart <= 2
                continue
            inexact += far > 0
            near += far < _NOISE
            noisy += (far > _EXACT) & (far < _SOLID)
            squares += far * far * (far < _NOISE)
            if state[v, column] != _MIXED:
                prices[fill] = min(prices[fill], max(apart, 0.5))
    if inexact == 0:
        return 0.0
    # Clean edges have a few pixels that just miss a fill. Noise has many.
    noise = squares / 16 / max(near, 1) * min(max(5 * noisy / max(near, 1) - 1.25, 0), 1)
    return 0.4 + noise + 2.0 * at_rim  # Colors that are nearly transparent are stored coarsely.


@inlined
def _along(offset: Point, line: Point) -> tuple[float, float]:
    """The squared error of the nearest point on a line segment, and how far along it that is."""
    length, dot = _dot(line, line) + 1e-9, _dot(offset, line)
    share = min(max(dot / length, 0.0), 1.0)
    return _dot(offset, offset) - share * (2 * dot - share * length), share


@kernel
def _within(point: Point, fills: Floats, a: int, b: int, c: int) -> tuple[float, float, float]:
    """The same for a triangle, with the shares of `b` and `c`. Outside it the error is infinite."""
    offset, first, second = _from(fills, a, point), _between(fills, a, b), _between(fills, a, c)
    bb, bc, cc = _dot(first, first), _dot(first, second), _dot(second, second)
    on_b, on_c, area = _dot(offset, first), _dot(offset, second), bb * cc - bc * bc + 1e-9
    of_b, of_c = (on_b * cc - on_c * bc) / area, (on_c * bb - on_b * bc) / area
    if area < 1 or min(of_b, of_c, 1 - of_b - of_c) <= 0:
        return np.inf, 0.0, 0.0
    return _dot(offset, offset) - of_b * on_b - of_c * on_c, of_b, of_c


@kernel
def _cheapest(
    point: Point, fills: Floats, candidates: Array, prices: Floats, unit: float
) -> Mixture:
    best = np.inf, 0, 0, 0, 0.0, 0.0
    for i, a in enumerate(candidates):
        offset = _from(fills, a, point)
        cost = _dot(offset, offset) + unit * prices[a]
        if cost < best[0]:
            best = cost, a, a, a, 0.0, 0.0
        for j, b in enumerate(candidates[:i]):
            price = unit * (prices[a] + prices[b])
            error, share = _along(offset, _between(fills, a, b))
            if error + price < best[0]:
                best = error + price, a, b, b, share, 0.0
            for c in candidates[:j]:
                price_of_three = price + unit * (prices[c] + _THIRD_PRICE)
                if price_of_three < best[0]:
                    error, of_b, of_c = _within(point, fills, a, b, c)
                    if error + price_of_three < best[0]:
                        best = error + price_of_three, a, b, c, of_b, of_c
    return best


@kernel
def _ink(
    pixels: Bytes,
    fills: Floats,
    nearest: Bytes,
    y: int,
    x: int,
    ground: int,
    unit: float,
    is_smeared: bool,
) -> int:
    """The fill of a stroke that is too thin to be solid, judged where it is strongest."""
    height, width = nearest.shape
    own = _from(fills, ground, _point(pixels, y, x))
    strongest, most = own, _dot(own, own)
    for v in range(max(y - 3, 0), min(y + 4, height)):
        for u in range(max(x - 3, 0), min(x + 4, width)):
            if nearest[v, u] != NO_FILL:
                other = _from(fills, ground, _point(pixels, v, u))
                dot = _dot(own, other)
                if dot > most and dot * dot > 0.97 * _dot(own, own) * _dot(other, other):
                    strongest, most = other, dot
    if is_smeared:
        strongest = _with_gathered_chroma(pixels, fills, nearest, y, x, ground, strongest)
    best, least = ground, np.inf
    for fill in range(len(fills)):
        error, share = _along(strongest, _between(fills, ground, fill))
        if fill != ground and error + 4 * unit * (1 - share) < least:
            best, least = fill, error + 4 * unit * (1 - share)
    return best


@kernel
def _with_gathered_chroma(
    pixels: Bytes, fills: Floats, nearest: Bytes, y: int, x: int, ground: int, offset: Point
) -> Point:
    """JPEG smears a stroke's chroma over its ground, but keeps its proportion to luma there."""
    height, width = nearest.shape
    luma = blue = red = peak = 0.0
    for v in range(max(y - HALO, 0), min(y + HALO + 1, height)):
        for u in range(max(x - HALO, 0), min(x + HALO + 1, width)):
            if nearest[v, u] != NO_FILL:
                other = _from(fills, ground, _point(pixels, v, u))
                luma, blue, red = luma + other[0], blue + other[1], red + other[2]
                peak = other[0] if other[0] * offset[0] > peak * offset[0] else peak
    if luma * peak <= 2 * peak * peak or abs(peak) < 20:
        return offset
    return peak, blue * peak / luma, red * peak / luma


@kernel
def _add(candidates: Array, count: int, prices: Floats, fill: int, price: float) -> int:
    prices[fill] = min(prices[fill], price)
    for other in candidates[:count]:
        if other == fill:
            return count
    candidates[count] = fill
    return count + 1


@kernel
def _solid_candidates(prices: Floats, candidates: Array) -> int:
    """List the cheapest fills in order, leaving room for three more."""
    count = 0
    for fill in range(len(prices)):
        if prices[fill] < np.inf:
            at = count
            while at > 0 and prices[candidates[at - 1]] > prices[fill]:
                candidates[at] = candidates[at - 1]
                at -= 1
            candidates[at] = fill
            count = min(count + 1, _MOST_CANDIDATES - 3)
    return count


@kernel
def _with_outline(
    point: Point, fills: Floats, a: int, b: int, unit: float, best: Mixture
) -> Mixture:
    """Try every fill as a hairline along the border of two others."""
    for c in range(len(fills)):
        error, of_b, of_c = _within(point, fills, a, b, c)
        if of_c >= _LEAST_LINE and error + unit * _OUTLINE_PRICE < best[0]:
            best = error + unit * _OUTLINE_PRICE, a, b, c, of_b, of_c
    return best


@kernel
def _is_ridge(
    pixels: Bytes, fills: Floats, nearest: Bytes, y: int, x: int, ground: int, ink: int
) -> bool:
    """Whether a pixel has the most of a line that is too thin to have most of any."""
    height, width = nearest.shape
    line = _between(fills, ground, ink)
    for down, across in ((1, 0), (0, 1)):
        if not (2 * down <= y < height - 2 * down and 2 * across <= x < width - 2 * across):
            continue
        own = _along(_from(fills, ground, _point(pixels, y, x)), line)[1]
        total = own
        for step in (-2, -1, 1, 2):
            v, u = y + step * down, x + step * across
            error, share = _along(_from(fills, ground, _point(pixels, v, u)), line)
            is_lower = share < own / 2 if abs(step) == 2 else share < own + 1e-6 * step
            if nearest[v, u] == NO_FILL or not is_lower or error > 0.02 * _dot(line, line):
                total = -np.inf
            total += share * (abs(step) == 1)
        if total >= _LEAST_LINE:
            return True
    return False


@kernel
def _unmix(
    pixels: Bytes,
    fills: Floats,
    nearest: Bytes,
    distance: Bytes,
    state: Bytes,
    prices: Floats,
    candidates: Array,
    labels: Bytes,
    places: Array,
    parts: Bytes,
    shares: Array,
) -> None:
    for i in range(len(places)):
        y, x = places[i, 0], places[i, 1]
        point, alike = _point(pixels, y, x), np.int64(nearest[y, x])
        unit = _survey(nearest, distance, state, y, x, prices)
        best = 0.0, int(alike), int(alike), int(alike), 0.0, 0.0
        if unit > 0:
            count = solid = _solid_candidates(prices, candidates)
            best = _cheapest(point, fills, candidates[:count], prices, unit)
            if best[0] > unit * _INK_PRICE:
                if solid == 0 or unit <= _NOISY:
                    count = _add(candidates, count, prices, int(alike), _LOOK_ALIKE_PRICE)
                for ground in candidates[: min(max(solid, 1), 2)]:
                    ink = _ink(
                        pixels, fills, nearest, y, x, ground, unit, unit > _NOISY and solid == 1
                    )
                    count = _add(candidates, count, prices, ink, _INK_PRICE)
                best = _cheapest(point, fills, candidates[:count], prices, unit)
            if solid > 1 and best[0] > unit * _OUTLINE_PRICE:
                best = _with_outline(point, fills, candidates[0], candidates[1], unit, best)
        _, a, b, c, of_b, of_c = best
        of_a = 1 - of_b - of_c
        parts[i, 0], parts[i, 1], parts[i, 2] = a, b, c
        shares[i, 0], shares[i, 1], shares[i, 2] = of_a, of_b, of_c
        most = a if of_a >= max(of_b, of_c) else b if of_b >= of_c else c
        if of_c == 0 and min(of_a, of_b) >= _LEAST_LINE / 2:
            lesser = a + b - most
            if prices[lesser] > 2 and _is_ridge(pixels, fills, nearest, y, x, most, lesser):
                most = lesser
        labels[y, x] = most
