"""Filling many polygons at once. Work goes with their outlines and areas, not with the image."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Floats, read_only
from core.base.jit import kernel
from core.base.parallel import checkpoint


class Rings(NamedTuple):
    points: Floats
    """(N, 2): x and y, ring after ring."""
    sizes: Array
    polygons: Array
    """Each ring's polygon, which is what an odd number of its rings enclose."""

    def edges(self) -> tuple[Array, Array]:
        """For each point, the index of the next one in its ring, and its polygon."""
        following, ends = np.arange(1, len(self.points) + 1), np.cumsum(self.sizes)
        following[ends - 1] = ends - self.sizes
        return following, np.repeat(self.polygons, self.sizes)

    def boxes(self) -> tuple[Floats, Floats]:
        """The lowest and the highest x and y of each ring."""
        starts = np.cumsum(self.sizes) - self.sizes
        return np.minimum.reduceat(self.points, starts), np.maximum.reduceat(self.points, starts)


class Runs(NamedTuple):
    """Stretches of pixels, each on one line of a picture."""

    owners: Array
    lines: Array
    starts: Array
    stops: Array

    def areas(self, count: int) -> Array:
        return np.bincount(self.owners, self.stops - self.starts, count)

    def where(self, chosen: Array) -> "Runs":
        return Runs(*(values[chosen] for values in self))


def spans(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every whole number of these ranges, and the index of the range that each is from."""
    sizes = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners], owners


def runs_between(polygons: Array, lines: Array, places: Array, shape: tuple[int, int]) -> Runs:
    """From each odd crossing of a line by a polygon's outline to the next."""
    count, length = shape[0], shape[1] + 1
    keys = (polygons * count + lines) * length + places.clip(0, length - 1).astype(np.int64)
    keys.sort()
    checkpoint()
    polygon_lines, starts = np.divmod(keys[::2], length)
    owners, lines = np.divmod(polygon_lines, count)
    return Runs(owners, lines, starts, keys[1::2] % length)


def runs_by_centers(rings: Rings, height: int, width: int, ties_go_right: bool = True) -> Runs:
    """The pixels whose centers are inside, where a pixel's corners are whole numbers.

    A center on the outline goes to the side that is right of it and below, or else left and above.
    """

    def first_pixel(places: Floats) -> Floats:
        return np.ceil(places - 0.5) if ties_go_right else np.floor(places + 0.5)

    (x, y), (following, polygons) = rings.points.T, rings.edges()
    row = first_pixel(y).clip(0, height).astype(np.int64)
    crossing = np.flatnonzero(row != row[following])
    ends = following[crossing]
    # Always from the top, so that two shapes agree on an edge that they share.
    upper, lower = np.where(y[crossing] < y[ends], (crossing, ends), (ends, crossing))
    rows, edges = spans(row[upper], row[lower])
    checkpoint()
    across, down = (x[lower] - x[upper])[edges], (y[lower] - y[upper])[edges]
    places = x[upper][edges] + (rows + 0.5 - y[upper][edges]) * across / down
    return runs_between(polygons[crossing][edges], rows, first_pixel(places), (height, width))


def small_on_top(areas: Array, layers: Array) -> Array:
    """Each shape's place from the bottom: by layer, and then the larger below the smaller."""
    return np.argsort(np.lexsort((-areas, layers)))


def paint(runs: Runs, places: Array, out: Array) -> Array:
    """Give each pixel the number, from 1, of the highest shape on it."""
    checkpoint()
    owners, lines, starts, stops = (read_only(one.astype(np.int64, copy=False)) for one in runs)
    _paint(owners, lines, starts, stops, np.r_[-1, places], out)
    return out


@kernel
def _paint(
    owners: Array, lines: Array, starts: Array, stops: Array, places: Array, out: Array
) -> None:
    for run in range(len(owners)):
        number, line = owners[run] + 1, out[lines[run], starts[run] : stops[run]]
        for x in range(len(line)):
            if places[line[x]] < places[number]:
                line[x] = number
