"""Array types, and the label values that are not clusters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

UNCLASSIFIED = 254
EXCLUDED = 255

_CACHE_LINE = 64


def read_only(array: Array) -> Array:
    """A contiguous, read-only view. Kernels compile once per layout, so inputs all get this one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def aligned_rows(rows: int, columns: int) -> NDArray[np.float32]:
    """Uninitialized rows that start on a cache line, where wide vector loads are fastest."""
    spare = np.empty(rows * columns + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + rows * columns].reshape(rows, columns)


def whole_pixels(image: Array) -> Array:
    """(height, width), with one item for each pixel, which a mask copies far faster."""
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    return rows.view(f"V{image.shape[2] * image.itemsize}")
