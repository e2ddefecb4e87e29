"""The hidden part of a stacked shape's outline, which runs under the shapes above it.

Two shapes that only touch would let the background through along their anti-aliased border.
"""

import math

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.base.jit import inlined, kernel
from core.base.parallel import map_chunks
from core.tracing.groups import Groups
from core.tracing.knots import RUNS_AT_ONCE
from core.tracing.loops import NORMALS, Loops
from core.tracing.nodes import Nodes, corner_nodes

_DEPTH = 4.0
"""In pixels, where there is room."""
_CLEARANCE = 0.7
"""From the center of a pixel in which the shape must not show."""
_LEEWAY = 0.55
"""The share of its depth by which the polygon may miss a point."""
_LEAST_LEEWAY = 0.15


def underlap_nodes(
    loops: Loops, items: Array, runs: Groups, offsets: Array, must_show: Mask
) -> Nodes:
    """A polygon for each run of these sides. `must_show[a, b]` if rank a may not lie under b."""
    normals = NORMALS[loops.sides[items]]
    points = loops.middles(items) + normals * offsets[items]
    leeways, is_kept = np.zeros(len(items)), np.zeros(len(items), bool)
    own = loops.own[items[runs.firsts]]

    def work(start: int, stop: int) -> None:
        bounds = runs.bounds[start : stop + 1]
        arrays = points, normals, leeways, is_kept
        _underlap_all(loops.ranks, must_show, own[start:stop], bounds, *arrays)

    map_chunks(work, len(runs), RUNS_AT_ONCE)
    return corner_nodes(points[is_kept], runs.owners[is_kept])


@kernel
def _depth(ranks: Bytes, must_show: Mask, point: complex, normal: complex) -> float:
    """The radius of the largest free disk that touches the outline here."""
    depth, center = _DEPTH, point + normal * _DEPTH
    height, width = ranks.shape
    top, left = int(center.imag - _DEPTH + 0.8), int(center.real - _DEPTH + 0.8)
    span = int(2 * _DEPTH) + 2
    for row in range(max(top, 0), min(top + span, height)):
        for column in range(max(left, 0), min(left + span, width)):
            if must_show[ranks[row, column]]:
                x, y = column - 0.5 - point.real, row - 0.5 - point.imag
                ahead = x * normal.real + y * normal.imag + _CLEARANCE
                if ahead > 0:
                    depth = min(depth, (x * x + y * y - _CLEARANCE**2) / (2 * ahead))
    return max(depth, 0.0)


@inlined
def _onto_border(place: float, size: float) -> float:
    if min(place, size - place) > 1:
        return place
    return 0.0 if 2 * place < size else size


@kernel
def _push_under(
    ranks: Bytes, must_show: Mask, points: Array, normals: Array, leeways: Array
) -> None:
    """Points that are skipped keep a leeway of 0."""
    count, i = len(points), 0
    height, width = ranks.shape[0] - 2.0, ranks.shape[1] - 2.0
    while i < count:
        normal = 2.5 * normals[i]
        for step in (-2, -1, 1, 2):
            normal += normals[min(max(i + step, 0), count - 1)] * (1.5 / abs(step) - 0.3)
        normal *= 1 / max(math.sqrt(normal.real**2 + normal.imag**2), 1e-9)
        depth = _depth(ranks, must_show, points[i], normal)
        point, leeways[i] = points[i] + normal * depth, max(_LEEWAY * depth, _LEAST_LEEWAY)
        x, y = point.real, point.imag
        if depth > 1.5:
            x, y = _onto_border(x, width), _onto_border(y, height)
        if depth > 2:  # Whole numbers are shorter to write.
            x, y = np.rint(x), np.rint(y)
            leeways[i] -= 0.3
        points[i] = complex(min(max(x, 0.0), width), min(max(y, 0.0), height))
        i = min(i + 1 + int(depth / 3), count - 1) if i < count - 1 else count


@kernel
def _passes(points: Array, leeways: Array, start: int, end: int) -> bool:
    chord = points[end] - points[start]
    scale = 1 / max(chord.real**2 + chord.imag**2, 1e-9)
    for i in range(start + 1, end):
        if leeways[i]:
            offset = points[i] - points[start]
            along = (offset.real * chord.real + offset.imag * chord.imag) * scale
            miss = offset - chord * min(max(along, 0.0), 1.0)
            if miss.real**2 + miss.imag**2 > leeways[i] ** 2:
                return False
    return True


@kernel
def _simplify(points: Array, leeways: Array, is_kept: Mask) -> None:
    here, last = int(np.int64(0)), len(points) - 1
    is_kept[0] = True
    while here < last:
        good, bad = here, last + 1
        while bad - good > 1:
            guess = min(2 * good - here + 4, last) if bad > last else (good + bad) // 2
            there = guess + (leeways[guess] == 0)
            if there < bad and _passes(points, leeways, here, there):
                good = there
            else:
                bad = guess
        here = good if good > here else here + 1 + (leeways[here + 1] == 0)
        is_kept[here] = True


@kernel
def _underlap_all(
    ranks: Bytes,
    must_show: Mask,
    own: Bytes,
    bounds: Array,
    points: Array,
    normals: Array,
    leeways: Array,
    is_kept: Mask,
) -> None:
    for run in range(len(own)):
        part = slice(bounds[run], bounds[run + 1])
        _push_under(ranks, must_show[own[run]], points[part], normals[part], leeways[part])
        start, stop = bounds[run], bounds[run + 1]
        if stop - start >= 4:  # At a junction, the visible edge has already gone further under.
            start += leeways[start] < _LEEWAY and leeways[start + 1] > 0
            stop -= leeways[stop - 1] < _LEEWAY and leeways[stop - 2] > 0
        _simplify(points[start:stop], leeways[start:stop], is_kept[start:stop])
