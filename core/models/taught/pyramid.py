"""What a taught model sees of a pixel: its own value, and its surroundings at seven scales.

Level n has a point on every 2ⁿth pixel, and a pixel's features are interpolated between those.
Stored weights depend on all of this, so a change here needs a new kind of model in the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from core.base.arrays import Array, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.features.color_spaces import convert
from core.images.tiles import Box
from core.models.taught.pyramid_kernels import curvature, halved, halved_peaks, halved_size, slope

TOP_LEVEL = 7
GRID = 1 << TOP_LEVEL
"""A pyramid starts on a multiple of this, so that its points are those of any other."""
HALO = 2 * GRID

_WITH_SHAPE = range(1, 6)
_WITH_EXTREMES = range(2, 7)
_POOLED_SLOPES = {2: (0,), 3: (1,), 4: (0, 2), 5: (1, 3), 6: (2,)}
"""For a level, the finer levels whose mean slope it holds, which is their roughness."""
_STRIP_ROWS = 32


class FeatureKind(NamedTuple):
    """What a feature is, from which it follows how lighting and borders change it."""

    measure: Literal["mean", "highest", "lowest", "curvature", "roughness"]
    level: int
    plane: int | None = 0
    """None for a class's probability."""


@dataclass(frozen=True)
class Planes:
    """Turns pixel values into planes of about 0 to 100, the first of which is their lightness."""

    channel_peaks: tuple[float, ...] = ()
    """The size of each raw channel's values. Empty for colors, whose planes are L*a*b*."""

    @property
    def count(self) -> int:
        channels = len(self.channel_peaks)
        return channels + (channels > 1) or 3

    def of(self, values: Array) -> Array:
        """(..., channels) as (planes, ...)."""
        flat = values.reshape(-1, values.shape[-1])
        if not self.channel_peaks:
            return convert(flat, "lab").reshape(3, *values.shape[:-1])
        planes = np.empty((self.count, len(flat)), np.float32)
        channels = planes[-len(self.channel_peaks) :]
        np.divide(flat.T, np.array(self.channel_peaks, np.float32)[:, None] / 1e4, out=channels)
        # Counting noise grows with the root of the signal, so this makes it even.
        np.copysign(np.sqrt(np.abs(channels)), channels, out=channels)
        planes[0] = channels.mean(axis=0)
        return planes.reshape(-1, *values.shape[:-1])

    def feature_kinds(self) -> list[FeatureKind]:
        """In the order of `Pyramid.features`."""
        return [kind for level in range(TOP_LEVEL + 1) for kind in self._kinds_at(level)]

    def _kinds_at(self, level: int) -> Iterator[FeatureKind]:
        yield from (FeatureKind("mean", level, plane) for plane in range(self.count))
        if level in _WITH_EXTREMES:
            yield from (FeatureKind("highest", level), FeatureKind("lowest", level))
        rough = FeatureKind("roughness", level)
        yield from [rough] * len(_POOLED_SLOPES.get(level, ()))
        yield from [rough, FeatureKind("curvature", level), rough] * (level in _WITH_SHAPE)


class Level(NamedTuple):
    number: int
    planes: Array
    """(features, rows, columns), float32."""


@dataclass(frozen=True, eq=False)
class Pyramid:
    box: Box
    """Its place in the image."""
    planes: Planes
    values: Array
    """Level 0, which is converted when it is used, since it would take most of the memory."""
    levels: tuple[Level, ...]

    @classmethod
    def of(cls, values: Array, box: Box, planes: Planes) -> "Pyramid":
        """Within HALO of a cut edge it is wrong."""
        blurred, finest_slope = _first_level(values, planes)
        slopes, extremes, levels = {0: finest_slope}, np.stack([blurred[0], -blurred[0]]), []
        for number in range(1, TOP_LEVEL + 1):
            if number > 1:
                blurred, extremes = halved(blurred), halved_peaks(extremes)
                slopes = {source: halved(plane) for source, plane in slopes.items()}
            parts = [blurred, *[extremes[:1], -extremes[1:]] * (number in _WITH_EXTREMES)]
            parts += [slopes[source] for source in _POOLED_SLOPES.get(number, ())]
            count = sum(map(len, parts))
            level = np.empty((count + 3 * (number in _WITH_SHAPE), *blurred.shape[1:]), np.float32)
            np.concatenate(parts, out=level[:count])
            if number in _WITH_SHAPE:
                slope(blurred[0], level[count])
                curvature(blurred[0], level[count + 1 :])
                slopes[number] = level[count : count + 1]
            levels.append(Level(number, read_only(level)))
        return cls(box, planes, values, tuple(levels))

    def cropped(self, box: Box) -> "Pyramid":
        """`box` starts on the GRID."""
        if box == self.box:
            return self
        part, levels = box.within(self.box), []
        for number, planes in self.levels:
            top, left = part.top >> number, part.left >> number
            height, width = shape_at(number, box.shape)
            levels.append(
                Level(number, read_only(planes[:, top : top + height, left : left + width]))
            )
        return Pyramid(box, self.planes, read_only(self.values[part.slices]), tuple(levels))

    def features(self, rows: Array, columns: Array) -> Array:
        """(pixels, features) of single pixels, counted from its corner."""
        own = self.planes.of(self.values[rows, columns]).T
        return np.hstack([own, interpolated(self.levels, rows, columns)])


def shape_at(level: int, shape: tuple[int, int]) -> tuple[int, int]:
    for _ in range(level):
        shape = halved_size(shape[0]), halved_size(shape[1])
    return shape


def interpolated(levels: tuple[Level, ...], rows: Array, columns: Array) -> Array:
    out, first = np.empty((len(rows), sum(len(one.planes) for one in levels)), np.float32), 0
    for number, planes in levels:
        _interpolate(planes, number, read_only(rows), read_only(columns), first, out)
        first += len(planes)
    return out


def _first_level(values: Array, planes: Planes) -> tuple[Array, Array]:
    """The halved planes and slope, by strips, so that the full-size planes stay in the cache."""
    shape = shape_at(1, values.shape[:2])
    blurred, pooled = (np.empty((count, *shape), np.float32) for count in (planes.count, 1))

    def fill(top: int, bottom: int) -> None:
        first = max(top - 2, 0)
        strip = planes.of(values[2 * first : 2 * bottom + 2])
        steepness, kept = np.empty_like(strip[:1]), slice(top - first, bottom - first)
        slope(strip[0], steepness[0])
        blurred[:, top:bottom] = halved(strip)[:, kept]
        pooled[:, top:bottom] = halved(steepness)[:, kept]

    map_chunks(fill, shape[0], _STRIP_ROWS)
    return blurred, pooled


@kernel
def _interpolate(
    planes: Array, level: int, rows: Array, columns: Array, first: int, out: Array
) -> None:
    step = 1 << level
    for i in range(len(rows)):
        top, left = rows[i] >> level, columns[i] >> level
        down, across = rows[i] / step - top, columns[i] / step - left
        bottom, right = top + (down > 0), left + (across > 0)
        for index in range(len(planes)):
            plane = planes[index]
            above = plane[top, left] + across * (plane[top, right] - plane[top, left])
            below = plane[bottom, left] + across * (plane[bottom, right] - plane[bottom, left])
            out[i, first + index] = above + down * (below - above)
