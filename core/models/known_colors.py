"""Which colors learning has seen, on a grid of 32 levels of red, green and blue."""

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import map_chunks
from core.clustering.kernels import nearest_squared
from core.features.color_spaces import convert

CELLS = 32**3
MARGIN = 15.0
"""How far beyond every seen color, in L*a*b*, a color is still known."""


def cells(rgb: Array) -> Array:
    """The cell of each of (N, 3) colors: red · 1024 + green · 32 + blue."""
    levels = (rgb >> 8 * rgb.itemsize - 5).astype(np.uint16)
    return np.asarray(levels[:, 0] << 10 | levels[:, 1] << 5 | levels[:, 2])


def cell_corners() -> Array:
    """The darkest 8-bit color of each cell."""
    return np.indices((32, 32, 32), np.uint8).reshape(3, -1).T * np.uint8(8)


def seen_cells(rgb: Array) -> Mask:
    seen = np.zeros(CELLS, np.bool_)
    map_chunks(lambda start, stop: seen.put(cells(rgb[start:stop]), True), len(rgb))
    return seen


def known_cells(seen: Mask) -> Mask:
    lab = convert(cell_corners() + 4, "lab")
    return np.asarray(nearest_squared(lab, lab[:, seen].T) <= MARGIN**2)
