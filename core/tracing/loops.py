"""The loops of pixel sides that surround each patch of a rank map, and how they nest."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.base.jit import inlined, kernel
from core.base.lazy import lazy
from core.base.parallel import map_chunks
from core.tracing.groups import Groups
from core.tracing.ranks import BOTTOM, OUTSIDE

NORMALS = np.array([-1j, 1, 1j, -1])
"""Of a pixel's top, right, bottom and left. On screen, a loop has its patch on its right."""
_RIGHT, _LEFT = 1, 3


@dataclass(frozen=True, eq=False)
class Loops:
    """Each border is here twice, once from either side. Arrays have an item for each pixel side."""

    ranks: Bytes
    """The rank map, with a margin of one pixel that is OUTSIDE."""
    pixels: Array
    """Flat indices into `ranks`."""
    sides: Bytes
    groups: Groups
    """The sides of each loop."""

    @lazy
    def steps(self) -> Array:
        """From each pixel to the one across its side."""
        width = self.ranks.shape[1]
        return np.array([-width, 1, width, -1], np.int32)[self.sides]

    @lazy
    def own(self) -> Bytes:
        return self.ranks.reshape(-1)[self.pixels]

    @lazy
    def neighbor(self) -> Bytes:
        return np.asarray(self.ranks.reshape(-1)[self.pixels + self.steps])

    def hidden_sides(self, must_show: Mask) -> Mask:
        return np.asarray(~must_show[self.own, self.neighbor] & (self.neighbor != OUTSIDE))

    def middles(self, chosen: Array) -> Array:
        rows, columns = np.divmod(self.pixels[chosen], self.ranks.shape[1])
        middles: Array = (NORMALS / 2 - 0.5 - 0.5j)[self.sides[chosen]]
        middles.real += columns
        middles.imag += rows
        return middles

    def starts(self, chosen: Array) -> Array:
        """The pixel corners at which these sides start."""
        return np.asarray(self.middles(chosen) - 0.5j * NORMALS[self.sides[chosen]])

    def ends(self, chosen: Array) -> Array:
        return np.asarray(self.middles(chosen) + 0.5j * NORMALS[self.sides[chosen]])

    @lazy
    def _upright(self) -> Array:
        """The left and right sides, in reading order."""
        upright = np.flatnonzero(self.sides & 1)
        return upright[np.argsort(2 * self.pixels[upright] + (self.sides[upright] == _RIGHT))]

    @lazy
    def areas(self) -> Array:
        """Of each loop. A hole's is negative."""
        is_right = self.sides[self._upright] == _RIGHT
        places = self.pixels[self._upright]
        signed = np.where(is_right, places + 1, -places)
        return np.bincount(self.groups.owners[self._upright], signed, len(self.groups))

    @lazy
    def _earlier(self) -> Array:
        """For each loop, the one of its rank that lies just left of its first row, or -1."""
        upright = self._upright[np.argsort(self.own[self._upright], kind="stable")]
        loop_of = self.groups.owners[upright]
        first = np.full(len(self.groups), len(upright))
        np.minimum.at(first, loop_of, np.arange(len(upright)))
        here, before = upright[first], upright[first - 1]
        width = self.ranks.shape[1]
        is_beside = (first > 0) & (self.own[here] == self.own[before])
        is_beside &= self.pixels[here] // width == self.pixels[before] // width
        return np.where(is_beside, loop_of[first - 1], -1)

    def outer_loops(self) -> Array:
        """For each loop, the one around its patch."""
        return self._leftward_until(self.areas > 0)

    def surrounding_holes(self) -> Array:
        """For each loop, the innermost hole of its rank that it is or lies in, or else no hole."""
        return self._leftward_until((self.areas < 0) | (self._earlier < 0))

    def _leftward_until(self, stops: Mask) -> Array:
        reached = np.where(stops, np.arange(len(stops)), self._earlier)
        while not stops[reached].all():
            reached = reached[reached]
        return reached

    def holes_without(self, rank: int, is_unwanted: Mask) -> Array:
        """The holes of a rank in which no pixel has an unwanted rank."""
        upright = self._upright
        is_marked = is_unwanted[self.neighbor[upright]]
        mine = np.flatnonzero(self.own[upright] == rank)
        marks = np.cumsum(is_marked, dtype=np.int32)[mine]
        is_left = self.sides[upright[mine]] == _LEFT
        signed = np.where(is_left, marks, is_marked[mine] - marks)
        loops, loop_of = np.unique(self.groups.owners[upright[mine]], return_inverse=True)
        return np.asarray(loops[(np.bincount(loop_of, signed) == 0) & (self.areas[loops] < 0)])


def count_edges(ranks: Bytes) -> int:
    """The pixel sides between different ranks."""

    def count(top: int, bottom: int) -> int:
        band, with_next = ranks[top:bottom], ranks[top : bottom + 1]
        across = np.count_nonzero(band[:, 1:] != band[:, :-1])
        return int(across + np.count_nonzero(with_next[1:] != with_next[:-1]))

    return sum(map_chunks(count, len(ranks), 256))


def find_loops(ranks: Bytes) -> Loops:
    room = 2 * (count_edges(ranks) + sum(ranks.shape))
    padded = np.pad(ranks, 1, constant_values=OUTSIDE)
    flat = padded.reshape(-1)
    seeds = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    pixels, sides = np.empty(room, np.int32), np.empty(room, np.uint8)
    bounds, is_done = np.zeros(room // 4 + 2, np.int64), np.zeros(flat.size, bool)
    count = _follow_all(flat, padded.shape[1], seeds, is_done, pixels, sides, bounds)
    total = bounds[count]
    return Loops(padded, pixels[:total], sides[:total], Groups(bounds[: count + 1].copy()))


@inlined
def _step(side: int, width: int) -> int:
    return (side - 1) * width if side % 2 == 0 else 2 - side


@kernel
def _joins_diagonally(ranks: Bytes, pixel: int, ahead: int, across: int) -> bool:
    """Where two diagonals cross, the rank that is rarer nearby is a line, and stays connected."""
    own, other = ranks[pixel], ranks[pixel + across]
    if other != ranks[pixel + ahead]:
        return True
    excess = 0
    for i in range(-1, 3):
        for j in range(-1, 3):
            nearby = ranks[pixel + i * ahead + j * across]
            excess += int(nearby == own) - int(nearby == other)
    return bool(excess < 0 or (excess == 0 and own > other))


@kernel
def _follow(ranks: Bytes, width: int, first: int, pixels: Array, sides: Bytes) -> int:
    pixel, side, count = first, _LEFT, 0
    while count == 0 or pixel != first or side != _LEFT:
        pixels[count], sides[count] = pixel, side
        count += 1
        across, ahead = _step(side, width), _step((side + 1) & 3, width)
        goes_on = ranks[pixel + ahead] == ranks[pixel]
        if ranks[pixel + ahead + across] == ranks[pixel] and (
            goes_on or _joins_diagonally(ranks, pixel, ahead, across)
        ):
            pixel, side = pixel + ahead + across, (side + 3) & 3
        elif goes_on:
            pixel += ahead
        else:
            side = (side + 1) & 3
    return count


@kernel
def _follow_all(
    ranks: Bytes,
    width: int,
    seeds: Array,
    is_done: Mask,
    pixels: Array,
    sides: Bytes,
    bounds: Array,
) -> int:
    """Every loop has a left side, so those are the seeds."""
    count = 0
    for seed in seeds:
        if is_done[seed] or ranks[seed] < BOTTOM:
            continue
        start = bounds[count]
        stop = start + _follow(ranks, width, seed, pixels[start:], sides[start:])
        for i in range(start, stop):
            is_done[pixels[i]] |= sides[i] == _LEFT
        count += 1
        bounds[count] = stop
    return count
