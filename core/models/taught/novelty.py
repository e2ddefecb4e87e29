"""Which values a taught model classifies: those like its examples, under any usual lighting."""

from collections.abc import Sequence

import numpy as np

from core.base.arrays import Array
from core.clustering.kernels import nearest_squared
from core.features.color_spaces import convert
from core.images.image import Image
from core.images.srgb import Rgb, as_rgb
from core.models.known_values import KnownValues, cell_corners, seen_cells
from core.models.lighting_sample import included_values

_UNEVEN_GAINS = 0.75, 1.3, 1.7
_REACH = 25
"""How far from any example, in L*a*b*, a learning image's color still counts as taught."""
_LIGHTNESS_WEIGHT = np.array([[0.4], [1], [1]], np.float32)
"""Strokes seldom cover a thing's highlights and shadows."""
_BRIGHT_PERCENTILE, _SAMPLED = 80, 2000
_MOST_GAIN, _MOST_TINT = 2.0, 1.8


def taught_values(examples: Array, seen: Sequence[Array], are_channels: bool) -> KnownValues:
    """`seen` is each learning image's `seen_cells`, or the extremes of its channels."""
    if are_channels:
        known = KnownValues.of_channels(seen)
    else:
        lab, blends = convert(cell_corners() + 4, "lab") * _LIGHTNESS_WEIGHT, _blends(examples)
        marked = seen_cells(examples.astype(np.uint8))
        is_near = nearest_squared(lab, lab[:, marked].T.astype(float)) <= _REACH**2
        known = KnownValues.of_colors([np.logical_or.reduce(seen) & is_near, blends])
    return known.or_known_after([np.array(gain) for gain in _UNEVEN_GAINS])


def _blends(examples: Array) -> Array:
    """The `seen_cells` of mixtures of two examples, as the pixels on a border are."""
    rng = np.random.default_rng(0)
    first, second = examples[rng.integers(len(examples), size=(2, _SAMPLED))]
    return seen_cells((first + rng.random((_SAMPLED, 1)) * (second - first)).astype(np.uint8))


def white_of(values: Array) -> Rgb:
    """The usual color among the brightest of (N, 3) colors."""
    brightness = values.sum(axis=1)
    bright = values[brightness >= np.percentile(brightness, _BRIGHT_PERCENTILE)]
    return as_rgb(np.maximum(np.median(bright, axis=0), 1))


def known_in(image: Image, known: KnownValues, whites: Sequence[Rgb]) -> KnownValues:
    """Also what would be known if the image's white were the most similar one learned.

    This guess changes no class. If it is wrong, fewer pixels are left unclassified.
    """
    if not whites:
        return known
    gains = np.divide(whites, white_of(image.on_common_scale(included_values(image, _SAMPLED))))
    gain = gains[np.abs(np.log(gains)).sum(axis=1).argmin()]
    is_lighting = (
        np.abs(np.log(gain)).max() <= np.log(_MOST_GAIN) and gain.max() <= _MOST_TINT * gain.min()
    )
    return known.or_known_after([gain]) if is_lighting else known
