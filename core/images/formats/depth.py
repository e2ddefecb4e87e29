"""Samples of any type as 8 or 16 bits, with straight alpha."""

from dataclasses import replace
from functools import reduce

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import map_bands
from core.images.formats.bands import converted
from core.images.formats.stored import StoredImage

WHITE_16 = 65535
LARGEST_VALUE = 1e12
"""Beyond this, a float stands for missing data, and its square would overflow."""

ValueRange = tuple[float, float]

_CAMERA_WHITES = (255, 1023, 4095, 16383, WHITE_16)
_DIM_PEAK = WHITE_16 // 4
_SAMPLE_SIDE = 256
_RANGE_MARGIN = 0.15
_MOST_HOT_SHARE = 0.001


def has_open_range(stored: StoredImage) -> bool:
    """Whether the encoding leaves open which value is white."""
    if stored.model == "palette" or stored.samples.dtype == np.uint8:
        return False
    return stored.samples.dtype != np.uint16 or (stored.bits or 16) == 16


def likely_range(stored: StoredImage, included: Mask | None) -> ValueRange:
    """Black and white, by the declared depth or else by the least usual one that holds the data."""
    samples = stored.samples
    if samples.dtype == np.uint16:
        is_picture = stored.profile or stored.inverted or stored.model not in ("gray", "rgb")
        if is_picture or not (grid_sample(samples, included) % 257).any():  # Made from 8 bits.
            return 0, WHITE_16
    low, high = data_range(samples, included)
    if low >= 0 and samples.dtype.kind in "ui" and high <= WHITE_16:
        whites = stored.declared_white or 0, *_CAMERA_WHITES
        if samples.dtype == np.uint16:
            high = _peak_without_strays(samples, included, high)
        return 0, next(white for white in whites if white >= max(high, 1))
    usual = (white for white in (1, *_CAMERA_WHITES) if low >= 0 and white / 2 < high <= white)
    if low >= 0 and 0.1 < high <= 1:
        return 0, 1
    return min(low, 0), next(usual, high if high > min(low, 0) else high + 1)


def _peak_without_strays(samples: Array, included: Mask | None, peak: float) -> float:
    """Of a bright picture, without lone hot pixels and without white that a program has added.

    A dark picture keeps its `peak`, since its few bright pixels may be all that it is about.
    """
    sample = reduce(np.maximum, grid_sample(samples, included).T)
    sample = sample[sample < WHITE_16]
    if not len(sample):
        return peak
    median, usual_peak = np.quantile(sample, (0.5, 1 - _MOST_HOT_SHARE), method="lower")
    white = next(white for white in _CAMERA_WHITES[1:] if white >= usual_peak)
    if peak <= white or median < white / 4:
        return peak
    brightest = reduce(np.maximum, np.moveaxis(samples, 2, 0))
    is_hot = (brightest > white) & (reduce(np.minimum, np.moveaxis(samples, 2, 0)) < WHITE_16)
    is_hot &= True if included is None else included
    hot = np.count_nonzero(is_hot)
    touching = np.count_nonzero(is_hot[1:] & is_hot[:-1] | np.roll(is_hot, 1, 1)[1:] & is_hot[1:])
    return white if hot <= _MOST_HOT_SHARE * is_hot.size and touching <= hot // 10 else peak


def composite_range(stored: StoredImage) -> ValueRange:
    """The type's whole range if the data fits in that, or else the data's.

    Excluded pixels count here, as they did for the saved projects that read a composite.
    """
    white = 1 if stored.samples.dtype.kind == "f" else WHITE_16
    low, high = (0, 0) if stored.samples.dtype == np.uint16 else data_range(stored.samples, None)
    if low >= 0 and high <= white:
        return 0, white
    return min(low, 0), high if high > min(low, 0) else high + 1


def full_range(stored: StoredImage, value_range: ValueRange | None) -> StoredImage:
    """With uint8 or uint16 samples, from black at 0 to white at the type's largest value."""
    if stored.model == "palette":
        return stored
    samples = _to_full_range(stored.samples, stored.bits, value_range)
    alpha = full_range_alpha(stored)
    if stored.inverted:
        samples = ~samples
    if stored.premultiplied and alpha is not None:
        samples = _unpremultiplied(samples, alpha)
    return replace(stored, samples=samples, alpha=alpha)


def full_range_alpha(stored: StoredImage) -> Array | None:
    if stored.alpha is None or stored.model == "palette":
        return stored.alpha
    is_float = stored.alpha.dtype.kind == "f"
    return _to_full_range(stored.alpha, stored.bits, (0, 1) if is_float else None)


def far_outside(samples: Array, included: Mask | None, value_range: ValueRange) -> Mask | None:
    """The included pixels that clipping would give a plainly false color, or None if none."""
    margin = _RANGE_MARGIN * (value_range[1] - value_range[0])
    low, high = value_range[0] - margin, value_range[1] + margin

    def outside(rows: slice) -> Mask:
        is_outside = ((samples[rows] < low) | (samples[rows] > high)).any(axis=2)
        if samples.dtype == np.uint16:  # Padding and lettering are white at any depth.
            is_outside &= (samples[rows] < WHITE_16).any(axis=2)
        return np.asarray(is_outside if included is None else is_outside & included[rows])

    lowest, highest = data_range(samples, included)
    return (
        None if low <= lowest and highest <= high else np.concatenate(map_bands(outside, samples))
    )


def finite_pixels(samples: Array) -> Mask | None:
    """The pixels whose samples are all usable numbers, or None when all pixels are such."""
    if samples.dtype.kind != "f":
        return None
    limit = min(LARGEST_VALUE, float(np.finfo(samples.dtype).max))
    finite = np.concatenate(map_bands(lambda rows: (abs(samples[rows]) <= limit).all(2), samples))
    return None if finite.all() else finite


def data_range(samples: Array, included: Mask | None) -> ValueRange:
    """The lowest and highest value of the included pixels."""

    def extremes(rows: slice) -> list[float]:
        band = samples[rows] if included is None else samples[rows][included[rows]]
        band = band[np.isfinite(band)] if band.dtype.kind == "f" else band
        return [float(band.min()), float(band.max())] if band.size else []

    values = [value for pair in map_bands(extremes, samples) for value in pair]
    return min(values, default=0), max(values, default=0)


def grid_sample(samples: Array, included: Mask | None) -> Array:
    """(N, samples): the included pixels on a coarse grid."""
    grid = tuple(slice(None, None, side // _SAMPLE_SIDE or 1) for side in samples.shape[:2])
    if included is None:
        return samples[grid].reshape(-1, samples.shape[2])
    # The grid can miss a small scanned area altogether.
    return np.asarray(samples[grid][included[grid]] if included[grid].any() else samples[included])


def display_gain(pixels: Array, included: Mask | None) -> float:
    """The factor that brightens a 16-bit image that uses under a quarter of its range."""
    if pixels.dtype == np.uint8:
        return 1.0
    sample = grid_sample(pixels, included)
    # A quantile, because cameras have hot pixels.
    peak = int(np.quantile(sample, 0.9999, method="higher")) if sample.size else 0
    return WHITE_16 / peak if 0 < peak <= _DIM_PEAK else 1.0


def _to_full_range(samples: Array, bits: int | None, value_range: ValueRange | None) -> Array:
    if samples.dtype in (np.uint8, np.uint16) and value_range in (None, (0, WHITE_16)):
        return _widened(samples, bits or 8 * samples.itemsize)
    low, high = value_range or (0, WHITE_16)
    if samples.dtype != np.uint16:
        return _stretched(samples, low, high)
    levels = _stretched(np.arange(WHITE_16 + 1).reshape(1, -1, 1), low, high).ravel()
    return converted(samples, levels.take, np.uint16)


def _widened(samples: Array, bits: int) -> Array:
    if bits == 8 * samples.itemsize:
        return samples
    levels = np.linspace(0, np.iinfo(samples.dtype).max, 1 << bits).round().astype(samples.dtype)
    return converted(samples, lambda band: levels.take(band, mode="clip"), samples.dtype)


def _stretched(samples: Array, low: float, high: float) -> Array:
    def stretch(band: Array) -> Array:
        finite = np.where(np.isfinite(band), band.astype(np.float64), low).clip(low, high)
        return np.asarray((finite - low) / (high - low or 1) * WHITE_16 + 0.5)

    return converted(samples, stretch, np.uint16)


def _unpremultiplied(samples: Array, alpha: Array) -> Array:
    white = np.iinfo(samples.dtype).max
    result = np.empty_like(samples)

    def divide(rows: slice) -> None:
        opacity = np.maximum(alpha[rows], 1).astype(np.uint32)
        result[rows] = np.minimum(
            (samples[rows] * np.uint32(white) + opacity // 2) // opacity, white
        )

    map_bands(divide, samples)
    return result
