"""Points on the real edges, which run between the pixels' sides."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Mask
from core.tracing.groups import Groups
from core.tracing.loops import NORMALS, Loops

_CLEAN, _NOISIEST, _STAIRCASE = 0.17, 0.5, 0.62
"""Tolerances in pixels: of an anti-aliased edge, a noisy one, and one only known to the pixel."""
_AT_CORNER = 0.09
_CLEAN_NOISE, _NOISE_FACTOR = 0.02, 10.0
_LONG_RUN, _NOISE_SAMPLE = 40, 10_000


class EdgePoints(NamedTuple):
    points: Array
    tolerances: Array
    """How far a line may pass from each point."""
    groups: Groups
    """The points of each run."""
    is_closed: Mask

    def select(self, chosen: Array) -> "EdgePoints":
        items, groups = self.groups.select(chosen)
        closed = self.is_closed[chosen]
        return EdgePoints(self.points[items], self.tolerances[items], groups, closed)


def stair_steps(loops: Loops) -> Mask:
    """The sides that are a step of one pixel between two that run the same way."""
    before, after = loops.groups.before(loops.sides), loops.groups.after(loops.sides)
    return np.asarray((before == after) & (before != loops.sides))


def edge_points(
    loops: Loops, items: Array, runs: Groups, is_closed: Mask, offsets: Array, doubts: Array
) -> EdgePoints:
    """For runs of these sides of the loops. `offsets` and `doubts` are those of all sides."""
    is_step = stair_steps(loops)
    is_hard = offsets[items] == 0
    is_staircase = 2 * runs.sums(is_hard & is_step[items]) > runs.sums(is_step[items])
    is_staircase &= runs.means(is_hard) > 0.8
    offsets, is_at_corner = _with_square_corners(loops, offsets)
    points = loops.middles(items) + NORMALS[loops.sides[items]] * offsets[items]

    # A shallow edge crosses a step at a grazing angle, which says little about where it is.
    rings = loops.groups
    is_turn = loops.sides != rings.before(loops.sides)
    is_kept = (~is_step | rings.before(is_turn) | rings.after(rings.after(is_turn)))[items]
    # A third color is mixed into the pixels next to a junction.
    has_spare = ~is_closed & (runs.sums(is_kept) >= 6)
    is_kept[runs.firsts[has_spare]] = is_kept[runs.lasts[has_spare]] = False
    # Two points that nearly coincide would give a direction at random, so they become one.
    is_repeat = (np.abs(points - runs.before(points)) < 0.3) & ~is_at_corner[items]
    is_repeat &= is_kept & runs.before(is_kept)
    points = np.where(runs.after(is_repeat), (points + runs.after(points)) / 2, points)
    is_kept &= ~is_repeat
    is_kept[runs.firsts[runs.sums(is_kept) == 0]] = True
    kept, points, groups = items[is_kept], points[is_kept], Groups.of_sizes(runs.sums(is_kept))

    noise = _noise(loops, kept, points, groups.spread(~is_staircase & (groups.sizes >= _LONG_RUN)))
    smooth = np.clip(_CLEAN + _NOISE_FACTOR * (noise - _CLEAN_NOISE), _CLEAN, _NOISIEST)
    # With a large tolerance, a small shape would shrink to nothing.
    largest = _CLEAN + groups.sizes / np.where(is_closed, 100, 40)
    tolerances = groups.spread(np.minimum(np.where(is_staircase, _STAIRCASE, smooth), largest))
    is_exact = is_at_corner[kept] & (tolerances < 2 * _CLEAN)
    tolerances = np.where(is_exact, _AT_CORNER, tolerances + 0.7 * doubts[kept])
    return EdgePoints(points, tolerances, groups, is_closed)


def _with_square_corners(loops: Loops, offsets: Array) -> tuple[Array, Mask]:
    """Undo the rounding of upright right angles, and mark the two sides at each.

    Such a corner's pixel is covered by the product of what the two edges cover. Nothing else tells
    the square end of a thin stem from a round one.
    """
    rings, sides = loops.groups, loops.sides
    is_turn = sides != rings.before(sides)
    is_inner = ~is_turn & ~rings.after(is_turn)
    second = np.flatnonzero(is_turn & rings.before(rings.before(is_inner)) & rings.after(is_inner))
    first = rings.moved(second, -1)
    sign = np.where((sides[second] - sides[first]) & 3 == 1, 1, -1)  # Outer or inner corner.
    one, other = sign * offsets[rings.moved(second, -2)], sign * offsets[rings.moved(second, 1)]
    misses = np.maximum(
        np.abs((1 + one) * (1 + np.minimum(other, 0)) - 1 - sign * offsets[first]),
        np.abs((1 + other) * (1 + np.minimum(one, 0)) - 1 - sign * offsets[second]),
    )
    is_square = misses < _AT_CORNER
    corners = np.concatenate([first[is_square], second[is_square]])
    offsets, is_at_corner = offsets.copy(), np.zeros(len(sides), bool)
    offsets[corners] = np.concatenate([(sign * one)[is_square], (sign * other)[is_square]])
    is_at_corner[corners] = True
    return offsets, is_at_corner


def _noise(loops: Loops, items: Array, points: Array, is_measured: Mask) -> float:
    """How much the bend of an edge typically changes from one point to the next.

    Only edges between broad areas count, since small text is not noise.
    """
    places = np.flatnonzero(is_measured[:-3])
    places = places[:: len(places) // _NOISE_SAMPLE + 1]
    enough = max(len(places) / 10, _LONG_RUN)
    for step in (0, 3):
        pixels, steps = loops.pixels[items[places + step]], loops.steps[items[places + step]]
        line = loops.ranks.take(pixels + np.arange(-3, 5)[:, None] * steps, mode="clip")
        places = places[(line[:4] == line[3]).all(axis=0) & (line[4:] == line[4]).all(axis=0)]
    if len(places) < enough:
        return 0.0
    a, b, c, d = (points[places + step] for step in range(4))
    return float(np.median(np.abs(((b - c) * np.exp(-1j * np.angle(d - a))).imag))) / 2
