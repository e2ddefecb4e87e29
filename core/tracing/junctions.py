"""The points at which three or four shapes meet."""

import numpy as np

from core.base.arrays import Array

_HOLD = 0.1
"""The weight of the pixel corner. A line has the number of points that it was fitted to."""
_MOST_SUPPORT, _FARTHEST = 30, 1.5
_FIXED = 1e6


def junction_points(corners: Array, ends: Array, reaches: Array, size: complex) -> Array:
    """For each end of a run, where the lines of all the ends at its pixel corner best cross.

    `ends` are knots. None moves further than its reach, and one on the border of an image of this
    size stays on it.
    """
    places, junction = np.unique(corners, return_inverse=True)
    # One point gives a line no direction.
    weights = np.minimum(ends["support"] - 1, _MOST_SUPPORT)
    normals = 1j * ends["direction"]
    distances = ((ends["position"] - corners) * normals.conj()).real

    def total(values: Array) -> Array:
        return np.bincount(junction, weights * values, len(places))

    x, y = normals.real, normals.imag
    xx = total(x * x) + np.where(places.real % size.real == 0, _FIXED, _HOLD)
    yy = total(y * y) + np.where(places.imag % size.imag == 0, _FIXED, _HOLD)
    xy, pull_x, pull_y = total(x * y), total(x * distances), total(y * distances)
    shifts = (yy * pull_x - xy * pull_y + 1j * (xx * pull_y - xy * pull_x)) / (xx * yy - xy**2)
    farthest = np.full(len(places), _FARTHEST)
    np.minimum.at(farthest, junction, reaches)
    shifts /= np.maximum(np.abs(shifts) / farthest, 1)
    return np.asarray((places + shifts)[junction])
