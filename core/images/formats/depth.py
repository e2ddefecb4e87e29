"""Samples of any type as 8 or 16 bits, with straight alpha."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import map_bands
from core.images.formats.bands import converted
from core.images.formats.stored import Stored

WHITE_16 = 65535

_DIM = WHITE_16 // 4
_GAIN_SAMPLE_SIDE = 256


def full_range(stored: Stored) -> Stored:
    """With uint8 or uint16 samples, from black at 0 to white at the type's largest value."""
    if stored.model == "palette":
        return stored
    samples, notes = _leveled(stored.samples, stored.bits)
    alpha = None if stored.alpha is None else _leveled(stored.alpha, stored.bits, (0, 1))[0]
    if stored.inverted:
        samples = ~samples
    if stored.premultiplied and alpha is not None:
        samples = _straightened(samples, alpha)
    return replace(stored, samples=samples, alpha=alpha, notes=stored.notes + notes)


def finite_pixels(samples: Array) -> Mask | None:
    """None when all are."""
    if samples.dtype.kind != "f":
        return None
    finite = np.concatenate(map_bands(lambda rows: np.isfinite(samples[rows]).all(2), samples))
    return None if finite.all() else finite


def display_gain(pixels: Array, included: Mask | None) -> float:
    """What brings a 16-bit image that uses under a quarter of its range up to white."""
    if pixels.dtype == np.uint8:
        return 1.0
    grid = tuple(slice(None, None, side // _GAIN_SAMPLE_SIDE or 1) for side in pixels.shape[:2])
    sample = pixels[grid] if included is None else pixels[grid][included[grid]]
    # A quantile, because cameras have hot pixels.
    peak = int(np.quantile(sample, 0.9999, method="higher")) if sample.size else 0
    return WHITE_16 / peak if 0 < peak <= _DIM else 1.0


def _leveled(
    samples: Array, bits: int | None, float_range: tuple[float, float] | None = None
) -> tuple[Array, tuple[str, ...]]:
    if samples.dtype in (np.uint8, np.uint16):
        return _widened(samples, bits or 8 * samples.itemsize), ()
    is_float = samples.dtype.kind == "f"
    low, high = float_range if is_float and float_range else _finite_range(samples)
    white = 1 if is_float else WHITE_16
    if low >= 0 and high <= white:
        note = f"The {samples.dtype} values are read as 16-bit values."
        return _stretched(samples, 0, white), () if is_float else (note,)
    low = min(low, 0)
    note = (
        f"The {samples.dtype} values from {low:.6g} to {high:.6g} are spread from black to white, "
        "so colors are not comparable with those of other images."
    )
    return _stretched(samples, low, high), (note,)


def _widened(samples: Array, bits: int) -> Array:
    if bits == 8 * samples.itemsize:
        return samples
    levels = np.linspace(0, np.iinfo(samples.dtype).max, 1 << bits).round().astype(samples.dtype)
    return converted(samples, lambda band: levels.take(band, mode="clip"), samples.dtype)


def _finite_range(samples: Array) -> tuple[float, float]:
    def extremes(rows: slice) -> list[float]:
        finite = samples[rows][np.isfinite(samples[rows])]
        return [float(finite.min()), float(finite.max())] if finite.size else []

    found = [value for pair in map_bands(extremes, samples) for value in pair]
    return min(found, default=0), max(found, default=0)


def _stretched(samples: Array, low: float, high: float) -> Array:
    def stretch(band: Array) -> Array:
        finite = np.where(np.isfinite(band), band.astype(np.float64), low).clip(low, high)
        return np.asarray((finite - low) / (high - low or 1) * WHITE_16 + 0.5)

    return converted(samples, stretch, np.uint16)


def _straightened(samples: Array, alpha: Array) -> Array:
    white = np.iinfo(samples.dtype).max
    result = np.empty_like(samples)

    def divide(rows: slice) -> None:
        opacity = np.maximum(alpha[rows], 1).astype(np.uint32)
        result[rows] = np.minimum(
            (samples[rows] * np.uint32(white) + opacity // 2) // opacity, white
        )

    map_bands(divide, samples)
    return result
