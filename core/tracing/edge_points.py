"""Points on the real edges, which run between the pixels' sides."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Mask
from core.tracing.groups import Groups
from core.tracing.loops import NORMALS, Loops

_CLEAN, _NOISIEST, _STAIRCASE = 0.17, 0.5, 0.62
"""Tolerances in pixels: of an anti-aliased edge, a noisy one, and one only known to the pixel."""
_AT_CORNER = 0.09
_NOISE_FACTOR = 10.0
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
    is_turn = loops.sides != loops.groups.before(loops.sides)
    is_diagonal = loops.groups.before(is_turn) | loops.groups.after(loops.groups.after(is_turn))
    # A shallow edge crosses a step at a grazing angle, which says little about where it is.
    is_kept = (is_diagonal | ~is_step)[items]
    # A third color is mixed into the pixels next to a junction.
    has_spare = ~is_closed & (runs.sums(is_kept) >= 6)
    is_kept[runs.firsts[has_spare]] = is_kept[runs.lasts[has_spare]] = False
    is_kept[runs.firsts[runs.sums(is_kept) == 0]] = True
    is_hard = offsets[items] == 0
    is_staircase = 2 * runs.sums(is_hard & is_step[items]) > runs.sums(is_step[items])
    is_staircase &= runs.means(is_hard) > 0.8

    kept, groups = items[is_kept], Groups.of_sizes(runs.sums(is_kept))
    offsets, is_at_corner = _with_square_corners(loops, offsets)
    points = loops.middles(kept) + NORMALS[loops.sides[kept]] * offsets[kept]
    is_measured = groups.spread(~is_staircase & (groups.sizes >= _LONG_RUN))
    noisy = max(_CLEAN, _NOISE_FACTOR * _noise(loops, kept[is_measured], points[is_measured]))
    tolerances = np.where(is_staircase, _STAIRCASE, min(noisy, _NOISIEST))
    # Or a small shape would shrink to nothing.
    tolerances = np.minimum(tolerances, _CLEAN + groups.sizes / np.where(is_closed, 100, 40))
    is_exact = is_at_corner[kept] & groups.spread(tolerances < 2 * _CLEAN)
    tolerances = np.where(is_exact, _AT_CORNER, groups.spread(tolerances) + 0.7 * doubts[kept])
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


def _noise(loops: Loops, items: Array, points: Array) -> float:
    """How much the bend of an edge typically changes from one point to the next.

    Only edges between broad areas count, since small text is not noise.
    """
    places = np.arange(0, len(items) - 3, len(items) // _NOISE_SAMPLE + 1)
    pixels, steps = loops.pixels[items[places + 1]], loops.steps[items[places + 1]]
    line = loops.ranks.take(pixels + np.arange(-3, 5)[:, None] * steps, mode="clip")
    places = places[(line[:4] == line[3]).all(axis=0) & (line[4:] == line[4]).all(axis=0)]
    if len(places) < max(min(len(items), _NOISE_SAMPLE) / 10, 1):
        return 0.0
    a, b, c, d = (points[places + step] for step in range(4))
    along = np.exp(-1j * np.angle(d - a))
    return float(np.median(np.abs(((b - c) * along).imag))) / 2
