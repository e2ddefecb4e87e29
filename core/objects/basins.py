"""A watershed as a graph: the pixels that climb to each peak, and the passes between those."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats, read_only
from core.base.jit import inlined, kernel
from core.base.label_maps import look_up
from core.base.parallel import checkpoint, map_bands

_DIAGONAL = np.float32(np.sqrt(0.5))
_RECENT = 1 << 14


@dataclass(frozen=True, eq=False)
class Basins:
    labels: Array
    """(height, width) int32, from 1."""
    peaks: Floats
    pixels: Floats
    """By label, with an entry for 0."""
    pairs: Array
    passes: Array
    """(N, 2) basins that touch, and the height at which they do, from the highest down."""

    @classmethod
    def of(cls, heights: Array) -> "Basins":
        """`heights` are float32, and above 0 in the objects."""
        heights, labels = read_only(heights), np.zeros(heights.shape, np.int32)
        count = sum(map_bands(lambda rows: _climb(heights, rows.start, rows.stop, labels), heights))
        peaks, pixels = np.zeros(count + 1), np.zeros(count + 1)
        _number(labels.reshape(-1), heights.reshape(-1), peaks, pixels)

        def passes_in(rows: slice) -> tuple[Array, Array]:
            room = 4 * (rows.stop - rows.start) * len(labels[0]) + 1
            pairs, passes = np.empty((room, 2), np.int32), np.empty(room, np.float32)
            recent = np.zeros(_RECENT, np.int32)
            used = _find_passes(labels, heights, rows.start, rows.stop, recent, pairs, passes)
            return pairs[1:used].copy(), passes[1:used].copy()

        pairs, passes = map(np.concatenate, zip(*map_bands(passes_in, labels), strict=True))
        order = np.argsort(-passes, kind="stable")
        return cls(labels, peaks, pixels, pairs[order], passes[order])

    def joined(self, neck: float, dip: float, usual_pixels: float = 0) -> Array:
        """Each basin's object, from 1, where only clear necks part objects.

        A neck is clear if it lies below the lower peak by `dip`, and is at most `neck` of it. With
        `usual_pixels`, parts of that size need less of a neck, and much smaller ones need more.
        """
        checkpoint()
        owners = np.arange(len(self.peaks), dtype=np.int32)
        peaks, pixels = self.peaks.copy(), self.pixels.copy()
        _join(self.pairs, self.passes, neck, dip, float(usual_pixels), owners, peaks, pixels)
        numbers = np.cumsum(owners == np.arange(len(owners)), dtype=np.int32) - 1
        return np.asarray(numbers[owners])


def renumbered(labels: Array, numbers: Array) -> Array:
    """`numbers[labels]`, as int32."""
    return look_up(numbers.astype(np.int32), labels)


@kernel
def _climb(heights: Array, top: int, bottom: int, labels: Array) -> int:
    """Gives each pixel -1 minus the place of its steepest neighbor, or of itself on a peak."""
    (height, width), peaks = heights.shape, 0
    for y in range(top, bottom):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            own = heights[y, x]
            if own <= 0:
                continue
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            best, place = np.float32(0), y * width + x
            for row, column in ((up, x), (y, left), (y, right), (down, x)):
                rise = heights[row, column] - own
                place = row * width + column if rise > best else place
                best = max(rise, best)
            for row, column in ((up, left), (up, right), (down, left), (down, right)):
                rise = (heights[row, column] - own) * _DIAGONAL
                place = row * width + column if rise > best else place
                best = max(rise, best)
            labels[y, x] = -1 - place
            peaks += best == 0
    return peaks


@kernel
def _number(labels: Array, heights: Array, peaks: Floats, pixels: Floats) -> None:
    count = 0
    for start in range(len(labels)):
        if labels[start] >= 0:
            continue
        end = start
        while labels[end] < 0 and -1 - labels[end] != end:
            end = -1 - labels[end]
        if labels[end] < 0:
            count += 1
            labels[end], peaks[count], pixels[count] = count, heights[end], 1
        label, place, steps = labels[end], start, 0
        while place != end:
            following = -1 - labels[place]
            labels[place], place, steps = label, following, steps + 1
        pixels[label] += steps


@kernel
def _find_passes(
    labels: Array, heights: Array, top: int, bottom: int, recent: Array, pairs: Array, passes: Array
) -> int:
    """`recent` remembers pairs by a hash, so that few are listed twice. Row 0 is unused."""
    (height, width), used = labels.shape, 1
    pairs[0, 0] = 0
    for y in range(top, bottom):
        down = min(y + 1, height - 1)
        for x in range(width):
            own = labels[y, x]
            if own == 0:
                continue
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            for row, column in ((y, right), (down, left), (down, x), (down, right)):
                other = labels[row, column]
                if other == own or other == 0:
                    continue
                low, high = min(own, other), max(own, other)
                level, slot = min(heights[y, x], heights[row, column]), (low * 31 + high) % _RECENT
                at = recent[slot]
                if pairs[at, 0] == low and pairs[at, 1] == high:
                    passes[at] = max(passes[at], level)
                else:
                    pairs[used, 0], pairs[used, 1], passes[used] = low, high, level
                    recent[slot], used = used, used + 1
    return used


@kernel
def _join(
    pairs: Array,
    passes: Array,
    neck: float,
    dip: float,
    usual: float,
    owners: Array,
    peaks: Floats,
    pixels: Floats,
) -> None:
    # First the ripples go, so that the parts have their whole areas when those are judged.
    for by_area in range(2 if usual else 1):
        for index in range(len(pairs)):
            one, other = _owner(owners, pairs[index, 0]), _owner(owners, pairs[index, 1])
            if one == other:
                continue
            lower, level, widest = min(peaks[one], peaks[other]), passes[index], neck
            if usual:
                widest = 0.95
            if by_area:
                smaller = min(pixels[one], pixels[other]) / usual
                both = (pixels[one] + pixels[other]) / usual
                widest = 0.95 if smaller > 0.5 and both > 1.5 else neck * min(smaller / 0.25, 1.0)
            if lower - level < dip or level > widest * lower:
                one, other = min(one, other), max(one, other)
                owners[other], peaks[one] = one, max(peaks[one], peaks[other])
                pixels[one] += pixels[other]
    for basin in range(len(owners)):
        owners[basin] = _owner(owners, basin)


@inlined
def _owner(owners: Array, basin: int) -> int:
    while owners[basin] != basin:
        owners[basin] = owners[owners[basin]]
        basin = owners[basin]
    return basin
