"""Which small things are noise, and not small objects."""

import numpy as np

from core.base.arrays import Array, Floats, Mask

SPECK_SHARE = 0.15
"""Of the usual area."""
_FEWEST_PIXELS, _WELL_FORMED = 20, 0.96
_COLOR_TOLERANCE = 0.1
LEAST_SURE = 0.03
"""Of the usual area."""
_UNSURE = 0.7
"""The probability up to which a pixel counts for nothing."""


def specks(pixels: Array, ellipse_shares: Floats, colors: Floats, usual_pixels: float) -> Mask:
    """A class's small objects, unless they are well formed and colored like the rest."""
    is_small = pixels < SPECK_SHARE * usual_pixels
    if is_small.all() or not is_small.any():
        return is_small
    usual_color = np.median(colors[~is_small], axis=0)
    distances = np.linalg.norm(colors - usual_color, axis=1)
    tolerance = np.median(distances[~is_small]) + _COLOR_TOLERANCE * np.linalg.norm(usual_color)
    is_sound = (
        (pixels >= _FEWEST_PIXELS) & (ellipse_shares > _WELL_FORMED) & (distances <= tolerance)
    )
    return np.asarray(is_small & ~is_sound)


def unsure(numbers: Array, leads: Array, count: int, usual_pixels: Floats) -> Mask:
    """The objects that a model is sure of too little of, however large they are.

    Each of their pixels has its object's number, and the logarithm of its class's odds.
    """
    sureness = np.maximum(1 / (1 + np.exp(-leads)) - _UNSURE, 0) / (1 - _UNSURE)
    return np.asarray(np.bincount(numbers, sureness, count + 1)[1:] < LEAST_SURE * usual_pixels)
