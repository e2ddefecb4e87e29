"""A mask as a table of its distinct values, and an index into that table per pixel."""

import numpy as np

from core.base.arrays import Array, Floats, read_only
from core.base.jit import kernel
from core.images.truth.truth import Classes

AXES = ((0, 1), (1, 0), (1, 1), (1, -1))
"""The four lines through a pixel, as steps down and across."""

_SAMPLED_ROWS = 256


def index_values(pixels: Array) -> tuple[Array, Floats]:
    """(height, width) codes and the (distinct, 1 or 3) values that they stand for, ascending."""
    keys = (_packed(pixels) if pixels.ndim == 3 else pixels).reshape(-1)
    # Masks are made of long runs, so sorting one pixel of each run is far less work.
    starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    distinct = np.unique(keys[starts])
    code_of_run = np.searchsorted(distinct, keys[starts])
    example = np.empty(len(distinct), np.intp)
    example[code_of_run] = starts
    narrow = code_of_run.astype(np.uint16 if len(distinct) <= 1 << 16 else np.uint32)
    codes = np.empty(pixels.shape[:2], narrow.dtype)
    _fill_runs(np.append(starts, keys.size), narrow, codes.reshape(-1))
    values = pixels[np.unravel_index(example, codes.shape)].reshape(len(distinct), -1)
    return read_only(codes), values.astype(np.float64)


def sampled(pixels: Array) -> Array:
    """Some whole rows, evenly spread."""
    return pixels[:: len(pixels) // _SAMPLED_ROWS + 1]


def exact_classes(pixels: Array) -> Classes:
    """One class for each distinct value."""
    return Classes.named_by_value(*index_values(pixels))


@kernel
def _fill_runs(bounds: Array, values: Array, out: Array) -> None:
    """`np.repeat` is slower, and holds the GIL throughout, which would freeze the window."""
    for run in range(len(values)):
        for i in range(bounds[run], bounds[run + 1]):
            out[i] = values[run]


def _packed(pixels: Array) -> Array:
    keys: Array = pixels[..., 0].astype(np.uint32 if pixels.itemsize == 1 else np.uint64)
    for channel in (1, 2):
        keys <<= 8 * pixels.itemsize
        keys |= pixels[..., channel]
    return keys
