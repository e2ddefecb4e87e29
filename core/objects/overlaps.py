"""Round objects that overlap too far to leave a neck, told apart by the discs that fill them."""

import numpy as np

from core.base.arrays import Array, Floats
from core.base.jit import kernel
from core.objects.basins import renumbered
from core.objects.shapes import Moments

_FEWEST, _MOST = 1.35, 8
"""A clump's size, in usual areas. A larger one is a sheet, whose objects cannot be guessed."""
_ONE_OBJECT = 0.975
"""The `ellipse_share` from which it is taken for one large object."""
_LEAST_RADIUS, _LEAST_SPACING = 0.65, 1.1
"""In usual radii."""
_MOST_DISCS = 12


def part_overlaps(labels: Array, count: int, depth: Array, usual_pixels: float) -> int:
    """Changes `labels`, and returns their new number."""
    shapes = Moments.of(labels, count)
    sizes = shapes.pixels / usual_pixels
    is_clump = (sizes > _FEWEST) & (sizes < _MOST) & (shapes.ellipse_share < _ONE_OBJECT)
    if not is_clump.any():
        return count
    flat = labels.reshape(-1)
    places = np.flatnonzero(renumbered(labels, np.r_[0, is_clump]))
    places = places[np.argsort(flat[places], kind="stable")]
    rows, columns = np.divmod(places, labels.shape[1])
    ends, numbers = np.cumsum(shapes.pixels[is_clump]), flat[places]
    radius, discs = np.sqrt(usual_pixels / np.pi), np.empty((_MOST_DISCS, 3))
    count = _fill_with_discs(
        rows, columns, depth.reshape(-1)[places], ends, radius, discs, count, numbers
    )
    flat[places] = numbers
    return count


@kernel
def _fill_with_discs(
    rows: Array,
    columns: Array,
    depths: Array,
    ends: Array,
    radius: float,
    discs: Floats,
    count: int,
    numbers: Array,
) -> int:
    """Each disc is the largest whose middle lies clear of the earlier ones."""
    start = 0
    for stop in ends:
        used = 0
        while used < len(discs):
            best, deepest = -1, _LEAST_RADIUS * radius
            for i in range(start, stop):
                is_clear = depths[i] > deepest
                for disc in range(used if is_clear else 0):
                    apart = np.hypot(rows[i] - discs[disc, 0], columns[i] - discs[disc, 1])
                    is_clear &= apart > max(_LEAST_SPACING * radius, discs[disc, 2])
                if is_clear:
                    best, deepest = i, depths[i]
            if best < 0:
                break
            discs[used, 0], discs[used, 1], discs[used, 2] = rows[best], columns[best], deepest
            used += 1
        for i in range(start, stop if used > 1 else start):
            nearest, least = 0, np.inf
            for disc in range(used):
                power = (rows[i] - discs[disc, 0]) ** 2 + (columns[i] - discs[disc, 1]) ** 2
                if (power := power - discs[disc, 2] ** 2) < least:
                    nearest, least = disc, power
            numbers[i] = count + nearest if nearest else numbers[i]
        count, start = count + max(used - 1, 0), stop
    return count
