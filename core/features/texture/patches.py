"""Patches: the groups of pixels that share their features, where texture is one.

Most are the pixels of one part of a cell, with the color that is pooled there. A pixel near the
border of two areas may join a part across it, so that the border follows an edge in color exactly.
Strays, which stand out from the texture as a line does on a flat ground, keep their own color.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, Floats, Mask, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import map_chunks
from core.features.pixel_values import ONCE_EACH, tally
from core.features.texture.areas import NO_AREA, repeated
from core.images.image import Image
from core.images.tiles import Tile

NO_PATCH = -1

_BAND_PIXELS = 1 << 17
_FAINT, _SHADE = 0.01, 0.03  # Of the image's range of values.
_ALL_PIXELS = read_only(np.empty((0, 0), np.bool_))


@dataclass(frozen=True, eq=False)
class Patches:
    """The `PixelValues` of an image with texture."""

    index: Array
    """(height, width): each pixel's patch, or NO_PATCH if it is excluded."""
    values: Array
    """(N, channels), of the image's dtype: the colors that are clustered."""
    counts: Array
    means: Floats
    """(N, channels): of the pixels themselves."""
    parts: Array
    """(N,): the part that each has its texture from, counted row by row."""
    centers: Floats
    """(2, N): the x and y of those parts."""
    typical: Mask
    """(N,): whether it has its part's color, and lies away from every border."""

    @classmethod
    def of(
        cls,
        image: Image,
        side: int,
        areas: Array,
        colors: Floats,
        ranges: Floats,
        tolerances: Floats,
        span: float,
    ) -> "Patches":
        """`areas` is by cell. By part of a cell, `colors` has the pooled values, `ranges` those of
        the pattern, and `tolerances` how far a pixel may be. `span` is the whole image's range."""
        from scipy.ndimage import maximum_filter, minimum_filter

        at_border = maximum_filter(areas, 5) != minimum_filter(areas, 5)
        split, width = len(colors) // len(areas), colors.shape[1]
        ranges, tolerances = (np.hypot(a.ravel(), _FAINT * span) for a in (ranges, tolerances))
        colors = colors.reshape(len(tolerances), -1)
        grid = tuple(map(read_only, (areas, at_border, colors, ranges, tolerances)))
        index = np.empty((image.height, image.width), np.int32)

        def group(top: int, bottom: int) -> tuple[Array, ...]:
            values, hosts = image.values[top:bottom], index[top:bottom]
            included = _ALL_PIXELS if image.included is None else image.included[top:bottom]
            strays = np.zeros(hosts.shape, np.bool_)
            _find_hosts(values, read_only(included), hosts, strays, top, side, split, *grid)
            return _group(values, hosts, strays, _SHADE * span)

        rows = side * max(_BAND_PIXELS // (side * image.width), 1)
        bands, first = map_chunks(group, image.height, rows), 0
        for top, (counts, *_) in zip(range(0, image.height, rows), bands, strict=True):
            band = index[top : top + rows]
            np.add(band, first, out=band, where=band != NO_PATCH)
            first += len(counts)
        counts, means, parts, strays = map(np.concatenate, zip(*bands, strict=True))
        values = np.where(strays[:, None], means, colors[parts])
        values = (values if image.values.dtype.kind == "f" else values.round()).astype(
            image.values.dtype
        )
        middles = (np.array(np.divmod(parts, width)[::-1]) + 0.5) * side / split - 0.5
        centers = np.minimum(middles, [[image.width - 1], [image.height - 1]])
        typical = ~strays & ~repeated(at_border, split).ravel()[parts]
        counts = counts.astype(np.uint32)
        return cls(read_only(index), read_only(values), counts, means, parts, centers, typical)

    def under(self, tile: Tile) -> Array:
        """The patch of each of a tile's pixels."""
        return self.index.take(tile.rows, axis=0).take(tile.columns, axis=1)

    def at(self, x: float, y: float) -> int:
        """NO_PATCH outside the image too."""
        height, width = self.index.shape
        return int(self.index[int(y), int(x)]) if 0 <= x < width and 0 <= y < height else NO_PATCH

    def spread_pixels(self, most: int) -> tuple[Array, Array]:
        """The x and y of included pixels from all over the image, in typical patches if any."""
        x, y = self.centers[:, self.typical].astype(int)
        if not (is_included := self.index[y, x] != NO_PATCH).any():
            y, x = np.nonzero(self.index != NO_PATCH)
        else:
            x, y = x[is_included], y[is_included]
        chosen = np.random.default_rng(0).choice(len(x), min(most, len(x)), replace=False)
        return x[chosen], y[chosen]

    def paint(self, labels: Bytes) -> Bytes:
        return np.asarray(np.r_[labels, np.uint8(EXCLUDED)][self.index])

    def painter(self, labels: Bytes) -> Callable[[Tile], Bytes]:
        table = np.r_[labels, np.uint8(EXCLUDED)]
        return lambda tile: table.take(self.under(tile))


def _group(values: Array, hosts: Array, strays: Mask, shade: float) -> tuple[Array, ...]:
    """Turns `hosts` into patch numbers from 0, and gives the patches' counts, means and parts,
    and whether they are of strays. Those of one part are grouped by their shade."""
    values, hosts, strays = values.reshape(hosts.size, -1), hosts.reshape(-1), strays.reshape(-1)
    excluded = hosts == NO_PATCH
    last = max(int(hosts.max()), 0)
    parts = np.arange(hosts.min(where=~excluded, initial=last), last + 1)
    keys = hosts[strays].astype(np.int64)
    for shades in np.floor(values[strays].T / shade).astype(np.int64):
        keys = keys * 1_000_003 + shades  # A hash, which may wrap around.
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    all_parts = np.r_[parts, hosts[strays][firsts]]
    hosts -= parts[0]
    hosts[strays], hosts[excluded] = len(parts) + groups, len(all_parts)
    counts, means = tally(values, ONCE_EACH, hosts, len(all_parts) + 1)
    used = np.flatnonzero(counts[:-1])
    numbers = np.full(len(counts), NO_PATCH, np.int32)
    numbers[used] = np.arange(len(used))
    hosts[:] = numbers.take(hosts)
    return counts[used], means[used], all_parts[used], used >= len(parts)


@kernel
def _find_hosts(
    values: Array,
    included: Mask,
    hosts: Array,
    strays: Mask,
    top: int,
    side: int,
    split: int,
    areas: Array,
    at_border: Mask,
    colors: Floats,
    ranges: Floats,
    tolerances: Floats,
) -> None:
    """The part that each pixel takes its features from, and whether it strays from its color."""
    for y in range(len(values)):
        row, down = (top + y) // side, (top + y + 0.5) / side
        for column in range(areas.shape[1]):
            for x in range(column * side, min((column + 1) * side, values.shape[1])):
                if len(included) and not included[y, x]:
                    hosts[y, x] = NO_PATCH
                    continue
                across = (x + 0.5) / side
                host = _nearest_part(row, column, down, across, split, areas.shape[1])
                gap = _squared_gap(values, y, x, colors, host)
                if at_border[row, column]:
                    its_row, its_column, odds = _rival(areas, areas[row, column], down, across)
                    other = _nearest_part(its_row, its_column, down, across, split, areas.shape[1])
                    other_gap = _squared_gap(values, y, x, colors, other)
                    variance = (ranges[host] ** 2 + ranges[other] ** 2) / 16
                    if odds > 0 and math.log(odds) + (gap - other_gap) / (2 * variance) > 0:
                        host, gap = other, other_gap
                hosts[y, x], strays[y, x] = host, gap > tolerances[host] ** 2


@inlined
def _nearest_part(row: int, column: int, down: float, across: float, split: int, width: int) -> int:
    """Of that cell, to a point that is given in cells."""
    part_row = row * split + min(max(int((down - row) * split), 0), split - 1)
    part_column = column * split + min(max(int((across - column) * split), 0), split - 1)
    return part_row * width * split + part_column


@inlined
def _squared_gap(values: Array, y: int, x: int, colors: Floats, part: int) -> float:
    total = 0.0
    for channel in range(values.shape[2]):
        total += (values[y, x, channel] - colors[part, channel]) ** 2
    return total


@inlined
def _rival(areas: Array, own: int, down: float, across: float) -> tuple[int, int, float]:
    """The nearest cell of another area among the 4×4 around a point, and the weight that other
    areas have there over that of the `own` one."""
    down, across = down - 0.5, across - 0.5
    top, left = math.floor(down) - 1, math.floor(across) - 1
    for_own, for_others, heaviest, best_row, best_column = 0.0, 0.0, 0.0, 0, 0
    for row in range(max(top, 0), min(top + 4, areas.shape[0])):
        for column in range(max(left, 0), min(left + 4, areas.shape[1])):
            weight = (2 - abs(row - down)) * (2 - abs(column - across))
            if areas[row, column] == own:
                for_own += weight
            elif areas[row, column] != NO_AREA:
                for_others += weight
                if weight > heaviest:
                    heaviest, best_row, best_column = weight, row, column
    return best_row, best_column, for_others / for_own
