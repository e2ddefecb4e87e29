"""Points on the real edges, which run between the pixels' sides."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Mask
from core.tracing.groups import Groups
from core.tracing.loops import NORMALS, Loops

_CLEAN, _STAIRCASE = 0.17, 0.62
"""Tolerances in pixels: of an anti-aliased edge, and of one that is only known to the pixel."""
_NOISE_FACTOR = 4.0
_LONG_RUN = 40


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
    is_diagonal = loops.groups.before(is_step) & loops.groups.after(is_step)
    # A shallow edge crosses a step at a grazing angle, which says little about where it is.
    is_kept = (is_diagonal | ~is_step)[items]
    is_kept[runs.firsts[runs.sums(is_kept) == 0]] = True
    is_hard = offsets[items] == 0
    is_staircase = 2 * runs.sums(is_hard & is_step[items]) > runs.sums(is_step[items])
    is_staircase &= runs.means(is_hard) > 0.8

    kept, groups = items[is_kept], Groups.of_sizes(runs.sums(is_kept))
    points = loops.middles(kept) + NORMALS[loops.sides[kept]] * offsets[kept]
    noisy = _CLEAN + _NOISE_FACTOR * _noise(points, groups, ~is_staircase)
    tolerances = np.where(is_staircase, _STAIRCASE, min(noisy, _STAIRCASE))
    # Or a small shape would shrink to nothing.
    tolerances = np.minimum(tolerances, np.where(is_closed, _CLEAN + groups.sizes / 100, np.inf))
    return EdgePoints(points, groups.spread(tolerances) + 0.7 * doubts[kept], groups, is_closed)


def _noise(points: Array, groups: Groups, counts: Mask) -> float:
    """How much the bend of long edges typically changes from one point to the next."""
    places = np.flatnonzero(groups.spread(counts & (groups.sizes >= _LONG_RUN)))[:-3]
    if len(places) == 0:
        return 0.0
    places = places[:: len(places) // 10_000 + 1]
    a, b, c, d = (points[places + step] for step in range(4))
    along = np.exp(-1j * np.angle(d - a))
    return float(np.median(np.abs(((b - c) * along).imag))) / 2
