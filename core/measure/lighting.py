"""Finding an image's background color, so that its lighting can be balanced."""

import numpy as np

from core.arrays import Array, Floats

DARKEST_BACKGROUND = 48
"""Below this level a background reflects no light, so it says nothing about the lighting."""

_LEAST_SHARE = 0.03
_DIMMEST, _BRIGHTEST = 0.55, 1.6
_MOST_TINT = 0.2
_PEAK_WIDTH = 0.03
_PEAKS = 4
_MOST_PIXELS = 5000


def find_background(rgb: Array, expected: Floats, lightest: bool) -> Floats | None:
    """The color that `expected` has among these (N, 3) pixels, or None if too few show it.

    Background is a sharp peak among the colors that other lighting could make of `expected`.
    Where it is the `lightest` class, as glass is, it is the lightest such peak.
    """
    rgb = rgb[:: -(-len(rgb) // _MOST_PIXELS)]
    expected = np.maximum(expected, DARKEST_BACKGROUND)
    levels = np.ascontiguousarray(rgb.T) * (255 / np.iinfo(rgb.dtype).max)
    light = np.log(np.maximum(levels, DARKEST_BACKGROUND / 2) / expected[:, None])
    light[expected == DARKEST_BACKGROUND] = light[expected.argmax()]  # Too dark to tell by itself.
    brightness = light.mean(axis=0)
    open_to_it = (np.ptp(light, axis=0) < _MOST_TINT) & (brightness > np.log(_DIMMEST))
    open_to_it &= brightness < np.log(_BRIGHTEST)
    light, levels, brightness = light[:, open_to_it], levels[:, open_to_it], brightness[open_to_it]
    least = _LEAST_SHARE * len(rgb)
    peaks: list[tuple[float, Floats]] = []
    left = np.ones(len(brightness), np.bool_)
    while len(peaks) < _PEAKS and left.sum() >= least:
        near = _densest(light, brightness, left)
        if near.sum() < least:
            break
        peaks.append((brightness[near].mean(), levels[:, near].mean(axis=1)))
        left &= np.abs(brightness - peaks[-1][0]) > 2.5 * _PEAK_WIDTH
    if not peaks:
        return None
    return max(peaks, key=lambda peak: peak[0])[1] if lightest else peaks[0][1]


def _densest(light: Floats, brightness: Floats, among: Array) -> Array:
    """The pixels around the mode that mean shift reaches from the commonest brightness."""
    ordered = np.sort(brightness[among])
    within = np.searchsorted(ordered, ordered + _PEAK_WIDTH) - np.arange(len(ordered))
    near = among & (np.abs(brightness - ordered[within.argmax()] - _PEAK_WIDTH / 2) <= _PEAK_WIDTH)
    center = np.median(light[:, near], axis=1)
    for _ in range(4):
        near = np.abs(light - center[:, None]).max(axis=0) < _PEAK_WIDTH
        if not near.any():
            break
        center = light[:, near].mean(axis=1)
    return np.asarray(near)
