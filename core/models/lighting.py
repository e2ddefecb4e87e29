"""Finding an image's background color, so that its lighting can be balanced."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Floats
from core.base.jit import summing_kernel
from core.images.image import Image
from core.images.pixel_sample import PixelSample
from core.images.srgb import Rgb, as_rgb

DARKEST_BACKGROUND = 48
"""Below this level a background reflects no light, so it says nothing about the lighting."""
PIXELS_TO_JUDGE = 4096

_LEAST_SHARE = 0.03
_DIMMEST, _BRIGHTEST = float(np.log(0.55)), float(np.log(1.6))
_MOST_TINT = 0.2
_PEAK_WIDTH = 0.03
_SEEDS, _SHIFTS = 256, 12


@dataclass(frozen=True)
class Lighting:
    """The lighting of the learning images."""

    background: Rgb
    background_is_lightest: bool

    @classmethod
    def learned(
        cls, samples: Sequence[Array], means: Floats, pixels: Array, is_background: Array
    ) -> "Lighting | None":
        """From each image's `lighting_sample`, and each cluster's mean, size and role."""
        if not is_background.any() or means.shape[1] != 3:
            return None
        lightest = bool(is_background[np.argmax(means.sum(axis=1) * (pixels > 0))])
        rough = means[np.argmax(pixels * is_background)]
        each = [find_background(sample, rough, lightest) for sample in samples]
        return cls(as_rgb(np.median([c for c in each if c is not None] or [rough], 0)), lightest)

    def gain(self, image: Image) -> tuple[Floats | None, list[str]]:
        """What balances an image, and any reasons to check it by eye."""
        expected = np.array(self.background)
        if expected.max() <= DARKEST_BACKGROUND:
            return None, []
        actual = find_background(lighting_sample(image), expected, self.background_is_lightest)
        if actual is None:
            return None, ["too little background to balance the lighting"]
        overexposed = bool(((actual > 254) & (expected < 251)).any())
        return (expected + 1e-9) / (actual + 1e-9), ["the background is overexposed"] * overexposed


def lighting_sample(image: Image) -> Array:
    return PixelSample.of(image, PIXELS_TO_JUDGE).values


def find_background(rgb: Array, expected: Floats, lightest: bool) -> Floats | None:
    """The color that `expected` has among these (N, 3) pixels, or None if too few show it.

    Background is a sharp peak among the colors that other lighting could make of `expected`.
    Where it is the `lightest` class, as glass is, it is the lightest such peak, and otherwise
    the highest. A channel that is too dark to tell follows the brightest one.
    """
    telling = np.where(expected > DARKEST_BACKGROUND, np.arange(3), expected.argmax())
    scale = 255 / np.iinfo(rgb.dtype).max / np.maximum(expected[telling], 1)
    light = np.log(np.maximum(rgb.T[telling], 1, order="C") * scale[:, None].astype(f32))
    peak = np.empty(3, f32)
    return expected * np.exp(peak) if _find_peak(light, lightest, peak) else None


@summing_kernel
def _around(light: Array, red: f32, green: f32, blue: f32) -> tuple[f32, f32, f32, f32]:
    """How many pixels are near this one, and their mean."""
    reds, greens, blues, width = light[0], light[1], light[2], f32(_PEAK_WIDTH)
    count = sum_r = sum_g = sum_b = f32(0)
    for i in range(len(reds)):
        r, g, b = reds[i] - red, greens[i] - green, blues[i] - blue
        near = f32((abs(r) < width) & (abs(g) < width) & (abs(b) < width))
        count, sum_r, sum_g, sum_b = (
            count + near,
            sum_r + near * r,
            sum_g + near * g,
            sum_b + near * b,
        )
    share = f32(1) / (count + f32(1e-6))
    return count, red + sum_r * share, green + sum_g * share, blue + sum_b * share


@summing_kernel
def _find_peak(light: Array, lightest: bool, peak: Array) -> bool:
    """`light` is (3, N) logarithms of each channel over its expected value."""
    pixels, found, best = light.shape[1], False, f32(0)
    for seed in range(0, pixels, pixels // _SEEDS + 1):
        r, g, b = light[0, seed], light[1, seed], light[2, seed]
        brightness = (r + g + b) / f32(3)
        if max(r, g, b) - min(r, g, b) > _MOST_TINT or not _DIMMEST < brightness < _BRIGHTEST:
            continue
        if found and lightest and brightness <= best:
            continue
        count = _around(light, r, g, b)[0]
        merit = brightness if lightest else count
        if count >= _LEAST_SHARE * pixels and (not found or merit > best):
            found, best, peak[0], peak[1], peak[2] = True, merit, r, g, b
    for _ in range(_SHIFTS * found):
        peak[0], peak[1], peak[2] = _around(light, peak[0], peak[1], peak[2])[1:]
    return found
