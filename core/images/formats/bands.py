"""Whole-image work in bands of rows, which keeps temporaries small and every core busy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from core.base.arrays import Array
from core.base.parallel import BAND_PIXELS, map_bands


def converted(
    image: Array,
    convert: Callable[[Array], Array],
    dtype: DTypeLike,
    samples: int | None = None,
    pixels: int = BAND_PIXELS,
) -> Array:
    """`convert` of each band, cast to `dtype`, with as many samples as before unless told."""
    result = np.empty((*image.shape[:2], samples or image.shape[2]), dtype)

    def fill(rows: slice) -> None:
        result[rows] = convert(image[rows])

    map_bands(fill, image, pixels)
    return result


def packed(view: Array) -> Array:
    """`np.ascontiguousarray`, which is several times slower when the last axis is short."""
    if view.flags.c_contiguous:
        return view
    result = np.empty(view.shape, view.dtype)

    def fill(rows: slice) -> None:
        for sample in range(view.shape[2]):
            result[rows, :, sample] = view[rows, :, sample]

    map_bands(fill, view)
    return result


def looked_up(indices: Array, table: Array) -> Array:
    """The row of `table` for each pixel. Indices past its end take the last."""
    return converted(
        indices, lambda band: table.take(band[..., 0], 0, mode="clip"), table.dtype, table.shape[1]
    )
