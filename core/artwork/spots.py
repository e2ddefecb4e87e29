"""Readings of a rippled picture's color, at a sample of the pixels that are on no edge."""

from typing import NamedTuple

import numpy as np

from core.artwork.luma_chroma import TO_LUMA_CHROMA
from core.artwork.mixing import dot
from core.artwork.survey import ABSENT, BLEND, Survey, spread_sample
from core.base.arrays import Array, Floats, Mask

REACH = 6
_SAMPLE = 5000
_SUBSAMPLING_BLUR = 1.1
_LEVEL_SPREAD, _LEVEL_TILT = 7, 2.0
_LUMA_NOISE = 2


class Spots(NamedTuple):
    """Colors are in luma and chroma."""

    places: Array
    weights: Floats
    """How many pixels each stands for."""
    patches: Array
    """(3, N, side, side): the colors around each."""
    points: Floats
    """The color, with its chroma made as sharp as its luma."""
    doubt: Floats
    """How far off that chroma may be."""
    blurred: Array
    """The color with its ripples blurred away."""
    spread: Floats
    """The contrast around each, with which ripples grow."""
    is_level: Mask


def read_spots(seen: Survey) -> Spots:
    places, weights = _sample(seen)
    codes, c = seen.patches(places, REACH), REACH
    at_rim = (codes == ABSENT).any(axis=(1, 2))
    codes = np.where(codes == ABSENT, codes[:, c, c, None, None], codes)
    levels = np.stack([codes >> 16, codes >> 8 & 255, codes & 255]).astype(np.float32)
    patches = np.tensordot(TO_LUMA_CHROMA.astype(np.float32), levels, 1)
    core = patches[..., c - 1 : c + 2, c - 1 : c + 2]
    down, across = ((part[..., 2] - part[..., 0]).mean(axis=2) / 2 for part in (core.mT, core))
    tilts = np.hypot(down, across)
    is_level = np.maximum(tilts[0], np.hypot(*tilts[1:])) < _LEVEL_TILT
    is_level &= core[0].std(axis=(1, 2)) < _LEVEL_SPREAD
    luma = np.where(is_level, core[0].mean(axis=(1, 2)), core[0, :, 1, 1])
    flat = patches.reshape(3, len(places), (2 * REACH + 1) ** 2)
    chroma, doubt = _sharpened(flat, luma)
    spread = np.sqrt(patches[..., 2:-2, 2:-2].var(axis=(2, 3)).sum(axis=0))
    if seen.image.alpha is not None:  # Resampling treats what is transparent as black.
        spread = np.maximum(spread, 0.6 * luma * at_rim)
    blurred = (flat @ _probes(0.6)[:, 0]).T
    return Spots(places, weights, patches, np.c_[luma, chroma], doubt, blurred, spread, is_level)


def _sample(seen: Survey) -> tuple[Array, Floats]:
    """All pixels of the rare colors, and some of the common."""
    height, width = seen.codes.shape
    places = np.r_[seen.places[seen.kinds > BLEND], seen.solid_places]
    rows, columns = np.divmod(places, width)
    is_inside = (rows > 0) & (columns > 0) & (rows < height - 1) & (columns < width - 1)
    places = places[is_inside & (seen.opacity_at(places) > 0.9)]
    codes = seen.codes_at(places)
    cells = (codes >> 9 & 0x7C00) | (codes >> 6 & 0x3E0) | (codes >> 3 & 0x1F)
    chosen, weights = spread_sample(cells, _SAMPLE)
    return places[chosen], weights


def _probes(extra_blur: float) -> Array:
    """(pixels of a patch, 9): weights for blurred readings at its center, and all around that."""
    steps = np.arange(-REACH, REACH + 1)
    lines = np.exp(-((steps - np.array([[0], [-3], [3]])) ** 2) / (2 * (1 + extra_blur**2)))
    lines /= lines.sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("av,bu->vuab", lines, lines).reshape(-1, 9), np.float32)


def _sharpened(patches: Array, luma: Array) -> tuple[Floats, Floats]:
    """The chroma that goes with `luma` in each patch, and how far off that may be.

    Between two fills, chroma follows luma along a line, which a blur leaves as it is.
    """
    chroma = patches[1:] @ _probes(0)
    centered = chroma - chroma.mean(axis=2, keepdims=True)
    fits = []
    for blur in (0, _SUBSAMPLING_BLUR):
        lumas = patches[0] @ _probes(blur)
        deviations = lumas - lumas.mean(axis=1, keepdims=True)
        variance = dot(deviations, deviations) + 9 * _LUMA_NOISE**2
        slopes = dot(centered, deviations) / variance
        misfit = np.sqrt(((centered - slopes[..., None] * deviations) ** 2).sum(axis=(0, 2)))
        lift = luma - lumas[:, 0]
        doubt = misfit * (np.abs(lift) / np.sqrt(variance) + 0.05)
        fits.append((misfit.sum(), (chroma[..., 0] + slopes * lift).T, doubt))
    return min(fits, key=lambda fit: fit[0])[1:]
