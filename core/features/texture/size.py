"""The size over which an image's texture is judged."""

import math

import numpy as np

from core.images.image import Image

CELLS_ACROSS = 8
"""How many cells the size spans."""

_MOST_CELLS = 1 << 18
_GRAINS_ACROSS = 12
_SMALLEST_FOUND = 32
_SIZES_ACROSS_IMAGE = 12
_PAIRS = 6000
_LAGS_PER_OCTAVE = 2
_LEVELED_OFF = 0.78


def usable_size(image: Image, wanted: float | None) -> float:
    """`wanted`, or else a size that suits the image, but no less than time and memory allow."""
    cell = math.ceil(math.sqrt(image.height * image.width / _MOST_CELLS))
    return float(max(wanted or _found_size(image), cell * CELLS_ACROSS if cell > 1 else 0))


def _found_size(image: Image) -> int:
    """Several grains across, and yet small enough that the image holds many such windows."""
    pixels = image.height * image.width if image.included is None else image.included.sum()
    largest = max(math.sqrt(pixels) / _SIZES_ACROSS_IMAGE, CELLS_ACROSS)
    size = _GRAINS_ACROSS * _grain(image, largest / _GRAINS_ACROSS)
    return round(min(max(size, _SMALLEST_FOUND), largest))


def _grain(image: Image, largest: float) -> float:
    """The distance at which pixels differ nearly as much as those up to four times as far apart."""
    ahead = 2 * _LAGS_PER_OCTAVE
    count = max(math.ceil(_LAGS_PER_OCTAVE * math.log2(largest)), 0) + 1
    lags = 2 ** (np.arange(count + ahead) / _LAGS_PER_OCTAVE)
    differences = np.array([_mean_difference(image, lag) for lag in lags])
    levels = np.array([differences[i : i + ahead + 1].max() for i in range(count)])
    shares = np.maximum.accumulate(differences[:count] / np.where(levels > 0, levels, np.inf))
    return float(np.interp(_LEVELED_OFF, shares, lags[:count], right=largest))


def _mean_difference(image: Image, lag: float) -> float:
    """Between pixels that are about `lag` apart, in any direction."""
    rng, shape = np.random.default_rng(0), np.array([[image.height], [image.width]])
    first, angles = rng.integers(shape, size=(2, _PAIRS)), rng.uniform(0, math.tau, _PAIRS)
    steps = np.rint(lag * np.array([np.sin(angles), np.cos(angles)])).astype(int)
    second = np.clip(first + steps, 0, shape - 1)
    if image.included is not None:
        counted = image.included[*first] & image.included[*second]
        first, second = first[:, counted], second[:, counted]
    gaps = np.abs(image.values[*first].astype(float) - image.values[*second])
    return float(gaps.mean()) if gaps.size else 0.0
