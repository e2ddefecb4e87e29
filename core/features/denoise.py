"""Filters that remove noise before clustering, and the choice between them."""

from collections.abc import Callable
from math import sqrt
from statistics import NormalDist

import numpy as np

from core.base.arrays import Array, Mask, aligned_rows, whole_pixels
from core.base.parallel import map_chunks
from core.errors import UserError
from core.features import filter_kernels, grain_kernels

FILTERS = ("off", "auto", "median", "gaussian")

_BAND_ROWS, _BLOCK_COLUMNS = 96, 208
_BAND_MARGINS = 10  # A band is at least this many margins high, since they are filtered twice.
_BLUR_REACH = 3.0  # In standard deviations.

_PATCH = 8
_INDEX = np.arange(_PATCH)
_FREQUENCY = np.add.outer(_INDEX, _INDEX)
_FINE, _COARSE = _FREQUENCY >= 11, (_FREQUENCY >= 5) & (_FREQUENCY < 8)
_MIN_PATCHES, _MAX_PATCHES = 9, 1024
_MIN_SPECKS, _MIN_SPECK_SHARE = 12, 0.001
# Standard deviations, on values from 0 to 1. Clean photographs have up to half of the first, and
# mending specks leaves a roughness of its own, below the second.
_MIN_GRAIN, _MIN_GRAIN_AFTER_SPECKS = 0.014, 0.05
_HEAVY_GRAIN = 0.045  # It leaves no fine detail of hue that is worth the time to look for.


def denoise(pixels: Array, method: str, included: Mask | None = None) -> tuple[Array, str]:
    """The filtered pixels, or `pixels` itself when nothing is done, and what was done, in words.

    Pixels outside `included` stay as they are, and have no effect on those inside.
    """
    match method:
        case "off":
            return pixels, "not filtered"
        case "auto":
            return _auto(pixels, included)
        case "median":
            return _median(pixels, included), "median 3×3"
        case "gaussian":
            return _blur(pixels, included, 1.0), "Gaussian blur, σ 1"
    raise UserError(f"Unknown filter '{method}'. Choose from {', '.join(FILTERS)}.")


def _auto(pixels: Array, included: Mask | None) -> tuple[Array, str]:
    """Mend any specks, then filter as much as any grain calls for."""
    patches = _patches(pixels, included)
    done, least = [], _MIN_GRAIN
    if share := _speck_share(patches):
        pixels = _median(pixels, included, passes=2 + int(8 * share**2), specks=True)
        patches, least = _patches(pixels, included), _MIN_GRAIN_AFTER_SPECKS
        done.append("median 3×3 on specks")
    patches = patches[patches.any(axis=(1, 2, 3))]  # Speckle leaves black as it is.
    if len(patches) >= _MIN_PATCHES:
        color, gray = _spectra(patches)
        if (grain := _color_grain(patches, color)) > least:
            pixels = _remove_grain(pixels, included, grain, _variance_law(patches, color))
            done.append(f"wavelet filter on grain of {grain:.1%}")
        elif (grain := _grain(gray)) > least:
            sigma = 3.5 * grain**0.5
            pixels = _blur(pixels, included, sigma)
            done.append(f"Gaussian blur, σ {sigma:.1f}")
    return pixels, ", then ".join(done) or "no noise found"


def _patches(pixels: Array, included: Mask | None) -> Array:
    """Scattered squares that lie wholly in `included`: (count, 3, side, side), from 0 to 1."""
    rows, columns = len(pixels) // _PATCH, pixels.shape[1] // _PATCH
    covered, grid = np.s_[: rows * _PATCH, : columns * _PATCH], (rows, _PATCH, columns, _PATCH)
    usable = np.arange(rows * columns)
    if included is not None:
        whole_columns = np.asarray(included[covered].reshape(grid).all(axis=1))
        usable = np.flatnonzero(whole_columns.all(axis=2))
    chosen = np.random.default_rng(0).choice(usable, min(len(usable), _MAX_PATCHES), replace=False)
    patches = pixels[covered].reshape(*grid, 3)[chosen // columns, :, chosen % columns]
    return np.moveaxis(patches, 3, 1) / np.float32(np.iinfo(pixels.dtype).max)


def _speck_share(patches: Array) -> float:
    """The share of values that are salt or pepper, or 0 where no such noise shows."""
    if len(patches) < _MIN_PATCHES:
        return 0.0
    windows = np.stack(
        [patches[..., y : y + _PATCH - 2, x : x + _PATCH - 2] for y, x in np.ndindex(3, 3)], axis=-1
    )
    values = windows[..., 4]
    # Whatever the true value, either salt or pepper is this far from it: so half of the specks are.
    outlying = np.abs(values - np.sort(windows)[..., 4]) >= 0.5
    specks = outlying & ((values == 0) | (values == 1))
    lone = specks & ((windows == values[..., None]).sum(axis=-1) == 1)
    per_patch = lone.sum(axis=(2, 3))
    rate = float(specks.mean())

    many = lone.sum() >= max(_MIN_SPECKS, _MIN_SPECK_SHARE * lone.size)
    not_clipped_grain = specks.sum() > 0.75 * outlying.sum()
    not_lines = lone.mean() > 0.3 * rate * (1 - rate) ** 8
    # Random counts have a variance equal to their mean; dots in a drawing are bunched or regular.
    random = 0.5 * per_patch.mean() < per_patch.var() < 1.5 * per_patch.mean()
    return 2 * rate if many and not_clipped_grain and not_lines and random else 0.0


def _spectra(patches: Array) -> tuple[Array, Array]:
    """Cosine transforms of the patches' color and of their brightness; zero for drawn patches."""
    cosines = np.sqrt(2 / _PATCH) * np.cos(np.pi / _PATCH * np.outer(_INDEX, _INDEX + 0.5))
    cosines[0] /= np.sqrt(2)
    spectra = cosines @ patches @ cosines.T
    steps = np.diff(np.sort(patches.reshape(len(patches), 3, -1)))
    spectra[np.count_nonzero(steps, axis=2).max(axis=1) < 8] = 0  # Noise has many levels.
    gray = spectra.mean(axis=1, keepdims=True)
    # Taking out the mean of three channels takes a third of their variance with it.
    return (spectra - gray) * np.sqrt(3 / 2), gray


def _power(spectra: Array, band: Mask) -> Array:
    return np.asarray(np.mean(spectra[..., band] ** 2, axis=(1, 2)))


def _grain(spectra: Array) -> float:
    """The standard deviation of the noise in a typical patch."""
    fine, coarse = (float(np.median(_power(spectra, band))) for band in (_FINE, _COARSE))
    # Noise is equally strong at every scale, while texture fades toward the finest.
    return sqrt(fine) if fine > coarse / 2 else 0.0


def _color_grain(patches: Array, spectra: Array) -> float:
    """As `_grain` or, if heavy, that of the brightest patches, since speckle spares dark ones."""
    brightest = np.argsort(patches.mean(axis=(1, 2, 3)))[-max(len(patches) // 8, _MIN_PATCHES) :]
    typical, bright = _grain(spectra), _grain(spectra[brightest])
    return bright if typical <= _MIN_GRAIN and bright > _HEAVY_GRAIN else typical


def _variance_law(patches: Array, spectra: Array) -> tuple[float, float]:
    """Fit the noise's variance at a value v as floor + slope·v²: Gaussian noise plus speckle."""
    squares, variances = np.mean(patches.mean(axis=(2, 3)) ** 2, axis=1), _power(spectra, _FINE)
    fitted = np.cov(squares, variances)[0, 1] / (squares.var() + 1e-4)
    slope = float(np.clip(fitted, 0, variances.mean() / squares.mean()))
    return max(float(variances.mean() - slope * squares.mean()), 0.0), slope


def _median(pixels: Array, included: Mask | None, passes: int = 1, specks: bool = False) -> Array:
    """The 3×3 median of all values or, with `specks`, of the black and white ones only."""
    keep = (1, int(np.iinfo(pixels.dtype).max) - 1 if specks else 0)

    def filter_tile(tile: Array, result: Array) -> None:
        columns = np.empty((3, tile.shape[1]), tile.dtype)
        for _ in range(passes - 1):
            inner = np.empty((len(tile) - 2, tile.shape[1] - 6), tile.dtype)
            filter_kernels.median(tile, *keep, columns, inner)
            tile = inner
        filter_kernels.median(tile, *keep, columns, result)

    return _in_bands(pixels, included, passes, filter_tile)


def _blur(pixels: Array, included: Mask | None, sigma: float) -> Array:
    weights = _bell(sigma)

    def filter_tile(tile: Array, result: Array) -> None:
        filter_kernels.blur(tile, weights, aligned_rows(2, -(-tile.shape[1] // 16) * 16), result)

    return _in_bands(pixels, included, len(weights) - 1, filter_tile)


def _remove_grain(
    pixels: Array, included: Mask | None, grain: float, law: tuple[float, float]
) -> Array:
    """Keep, at each scale, only the detail that stands out of noise that follows `law`."""
    white, (floor, slope) = int(np.iinfo(pixels.dtype).max), law
    variance, margin = (floor * white**2, slope), grain_kernels.MARGIN
    tones = np.rint(_unclipped(np.linspace(0, 1, white + 1), floor, slope) * white)
    tones, finest_hue = tones.astype(pixels.dtype), 2 if grain > _HEAVY_GRAIN else 1

    def filter_tile(tile: Array, result: Array) -> None:
        height, width = len(tile), _BLOCK_COLUMNS + 2 * margin
        planes = aligned_rows(grain_kernels.PLANES, height * width)
        halves = aligned_rows(grain_kernels.PLANES, (height + 1) // 2 * width // 2)
        planes[:], halves[:] = 0, 0  # Stray bits in the margins could be slow to compute with.
        for left in range(0, pixels.shape[1], _BLOCK_COLUMNS):
            grain_kernels.remove_grain(
                tile, left, variance, finest_hue, tones, planes, halves, result
            )

    return _in_bands(pixels, included, margin, filter_tile)


def _unclipped(means: Array, floor: float, slope: float) -> Array:
    """The true values behind `means` of noisy ones, which clipping has pulled toward gray."""
    values = np.linspace(0, 1, 64)
    draws = [NormalDist().inv_cdf(share) for share in (np.arange(100) + 0.5) / 100]
    noisy = values + np.outer(draws, np.sqrt(floor + slope * values**2))
    return np.asarray(np.interp(means, noisy.clip(0, 1).mean(axis=0), values))


def _bell(sigma: float) -> Array:
    """Gaussian weights, from the center outwards."""
    weights = np.exp(-0.5 * (np.arange(int(_BLUR_REACH * sigma + 0.5) + 1) / sigma) ** 2)
    return np.asarray(weights / (2 * weights.sum() - 1), np.float32)


def _in_bands(
    pixels: Array, included: Mask | None, margin: int, filter_tile: Callable[[Array, Array], None]
) -> Array:
    """Filter band by band. Past the edge of the image or of `included`, the nearest color holds."""
    height = len(pixels)
    result = np.empty(pixels.shape, pixels.dtype)

    def filter_band(start: int, stop: int) -> None:
        top, bottom = max(start - margin, 0), min(stop + margin, height)
        padding = (top - start + margin, stop + margin - bottom), (margin, margin)
        tile = _rows(np.pad(pixels[top:bottom], (*padding, (0, 0)), "edge"))
        if included is not None:
            excluded = np.pad(~included[top:bottom], padding, "edge")
            filter_kernels.spread(tile, np.multiply(excluded, np.uint8(2 * margin + 1), order="C"))
        filter_tile(tile, _rows(result[start:stop]))
        if included is not None:
            original = whole_pixels(pixels[start:stop])
            np.copyto(whole_pixels(result[start:stop]), original, where=~included[start:stop])

    map_chunks(filter_band, height, max(_BAND_ROWS, _BAND_MARGINS * margin))
    return result


def _rows(pixels: Array) -> Array:
    return np.ascontiguousarray(pixels).reshape(len(pixels), -1)
