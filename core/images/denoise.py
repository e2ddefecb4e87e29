"""Filters that remove noise before clustering, and the choice between them."""

from collections.abc import Callable

import numpy as np

from core.arrays import Array, Mask, aligned_rows
from core.errors import UserError
from core.images import filter_kernels
from core.parallel import map_chunks

FILTERS = ("off", "auto", "median", "gaussian")

_BAND_ROWS = 96
_BLUR_REACH = 3.0  # In standard deviations.


def denoise(pixels: Array, method: str, included: Mask | None = None) -> tuple[Array, str]:
    """The filtered pixels, or `pixels` itself when nothing is done, and what was done, in words.

    Pixels outside `included` stay as they are, and have no effect on those inside.
    """
    match method:
        case "off":
            return pixels, "not filtered"
        case "auto":
            return pixels, "no noise found"
        case "median":
            return _median(pixels, included), "median 3×3"
        case "gaussian":
            return _blur(pixels, included, 1.0), "Gaussian blur, σ 1"
    raise UserError(f"Unknown filter '{method}'. Choose from {', '.join(FILTERS)}.")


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


def _blur(
    pixels: Array, included: Mask | None, sigma: float, gray_sigma: float | None = None
) -> Array:
    """A Gaussian blur, in which brightness may have a smaller sigma of its own."""
    weights = _bell(sigma)
    gray_weights = _bell(gray_sigma) if gray_sigma else weights[:0]
    white = int(np.iinfo(pixels.dtype).max)

    def filter_tile(tile: Array, result: Array) -> None:
        rows = aligned_rows(3, -(-tile.shape[1] // 16) * 16)
        filter_kernels.blur(tile, weights, gray_weights, white, rows, result)

    return _in_bands(pixels, included, len(weights) - 1, filter_tile)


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
            original = _whole_pixels(pixels[start:stop])
            np.copyto(_whole_pixels(result[start:stop]), original, where=~included[start:stop])

    map_chunks(filter_band, height, _BAND_ROWS)
    return result


def _rows(pixels: Array) -> Array:
    return np.ascontiguousarray(pixels).reshape(len(pixels), -1)


def _whole_pixels(pixels: Array) -> Array:
    """One item for each pixel, which a mask copies far faster than three."""
    return _rows(pixels).view(f"V{3 * pixels.itemsize}")
