"""Giving every pixel a class, including those of soft edges and specks."""

import numpy as np

from core.base.arrays import Array, Floats
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.truth.values import AXES

_REACH = 48
_ROWS_PER_CHUNK = 128
_NONE = -1


def assign(codes: Array, values: Floats, centers: Floats, slack: float) -> Array:
    """(height, width) indices into `centers`. A value within `slack` of a center is that class."""
    from scipy.spatial import KDTree

    distance, nearest = KDTree(centers).query(values)
    exact_class = np.where(distance <= slack, nearest, _NONE)
    labels = np.empty(codes.shape, np.min_scalar_type(len(centers)))
    map_chunks(
        lambda a, b: _assign_rows(codes, values, centers, nearest, exact_class, a, b, labels),
        len(codes),
        _ROWS_PER_CHUNK,
    )
    return labels


@kernel
def _assign_rows(
    codes: Array,
    values: Floats,
    centers: Floats,
    nearest: Array,
    exact_class: Array,
    top: int,
    bottom: int,
    labels: Array,
) -> None:
    for y in range(top, bottom):
        for x in range(codes.shape[1]):
            code = codes[y, x]
            label = _surrounding(codes, exact_class, y, x)
            if label == _NONE and len(centers) > 2:
                label = _side_of_edge(
                    codes, values[code], centers, nearest[code], exact_class, y, x
                )
            elif label == _NONE or exact_class[code] != _NONE:
                label = nearest[code]
            labels[y, x] = label


@kernel
def _surrounding(codes: Array, exact_class: Array, y: int, x: int) -> int:
    """The class whose value all four neighbors have, or else _NONE."""
    height, width = codes.shape
    label = exact_class[codes[y, abs(x - 1) if width > 1 else x]]
    shared = (
        (x + 1 == width or exact_class[codes[y, x + 1]] == label)
        and (y == 0 or exact_class[codes[y - 1, x]] == label)
        and (y + 1 == height or exact_class[codes[y + 1, x]] == label)
    )
    return int(label) if shared else _NONE


@kernel
def _side_of_edge(
    codes: Array, value: Floats, centers: Floats, nearest: int, exact_class: Array, y: int, x: int
) -> int:
    """The nearer of two classes on either side, if their blend explains the value best.

    Going by value alone would line each soft edge between 0 and 255 with the class 128.
    """
    best, least = nearest, _blend(value, centers[nearest], centers[nearest])[0]
    for down, across in AXES:
        before = _class_toward(codes, exact_class, y, x, -down, -across)
        after = _class_toward(codes, exact_class, y, x, down, across)
        if before != after and min(before, after) != _NONE:
            if nearest in (before, after):
                return nearest
            error, share = _blend(value, centers[before], centers[after])
            if error <= least + 1e-9:
                best, least = after if share > 0.5 else before, error
    return best


@kernel
def _class_toward(codes: Array, exact_class: Array, y: int, x: int, down: int, across: int) -> int:
    """The first class, in one direction, that a pixel shares with its four neighbors."""
    for distance in range(1, _REACH):
        row, column = y + distance * down, x + distance * across
        if not (0 <= row < codes.shape[0] and 0 <= column < codes.shape[1]):
            break
        label = exact_class[codes[row, column]]
        if label != _NONE and _surrounding(codes, exact_class, row, column) == label:
            return int(label)
    return _NONE


@kernel
def _blend(value: Floats, start: Floats, end: Floats) -> tuple[float, float]:
    """The squared error of the closest blend of two values, and the share of `end` in it."""
    along = length = error = 0.0
    for channel in range(len(value)):
        along += (value[channel] - start[channel]) * (end[channel] - start[channel])
        length += (end[channel] - start[channel]) ** 2
    share = min(max(along / length, 0.0), 1.0) if length else 0.0
    for channel in range(len(value)):
        error += (start[channel] + share * (end[channel] - start[channel]) - value[channel]) ** 2
    return error, share
