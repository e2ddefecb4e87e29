"""The pixels of COCO's polygons and run lengths, which both go down the columns."""

import numpy as np

from core.base.arrays import Array
from core.errors import UserError
from core.images.truth.shapes.filling import Rings, Runs, runs_between, spans

_FINE = 5
"""COCO walks an outline in steps of a fifth of a pixel, and rounds each to that grid."""


def polygon_runs(rings: Rings, height: int, width: int) -> Runs:
    """The same pixels as pycocotools, from only those steps that cross the middle of a column."""
    x, y = np.trunc(rings.points.clip(-(2**24), 2**24).T * _FINE + 0.5)
    following, polygons = rings.edges()
    column = np.ceil((x - _FINE // 2) / _FINE).clip(0, width).astype(np.int64)
    starts = np.flatnonzero(column != column[following])
    ends = following[starts]
    columns, edges = spans(*np.sort([column[starts], column[ends]], axis=0))
    is_steep = np.abs(y[ends] - y[starts]) > np.abs(x[ends] - x[starts])
    is_forward = np.where(is_steep, y[starts] < y[ends], x[starts] < x[ends])
    first, last = np.where(is_forward, (starts, ends), (ends, starts))
    before, rows = columns * _FINE + _FINE // 2, np.empty(len(columns))
    for chosen, crossed in ((is_steep[edges], _steep_rows), (~is_steep[edges], _flat_rows)):
        a, b = first[edges[chosen]], last[edges[chosen]]
        rows[chosen] = crossed(x[a], y[a], x[b] - x[a], y[b] - y[a], before[chosen])
    rows = np.ceil((rows - _FINE // 2) / _FINE)
    return runs_between(polygons[starts][edges], columns, rows, (width, height))


def _flat_rows(x: Array, y: Array, across: Array, down: Array, before: Array) -> Array:
    """The upper end of the step from the fine column `before` to the next."""
    rows: Array = np.trunc(y + down / across * (before - x + (down < 0)) + 0.5)
    return rows


def _steep_rows(x: Array, y: Array, across: Array, down: Array, before: Array) -> Array:
    slope = across / down
    nearest = np.rint((before + 0.5 - x) / slope)
    has_crossed = (np.trunc(x + slope * nearest + 0.5) > before) == (slope > 0)
    rows: Array = y + nearest - has_crossed
    return rows


def length_runs(counts: list[int] | str, size: tuple[int, int], height: int, width: int) -> Runs:
    """Run lengths for a picture of `size`, at the pixels of one of `height` and `width`."""
    lengths = _unpacked(counts) if isinstance(counts, str) else np.array(counts, np.int64)
    if lengths.sum() != size[0] * size[1] or (lengths < 0).any():
        raise UserError("the run lengths of a mask are damaged: they do not add up to its size.")
    bounds = np.cumsum(lengths)
    starts, stops = bounds[:-1:2], bounds[1::2]
    columns, runs = spans(
        _first_pixel(starts // size[0], size[1], width),
        _first_pixel(-(-stops // size[0]), size[1], width),
    )
    tops = (2 * columns + 1) * size[1] // (2 * width) * size[0]
    rows = (
        _first_pixel((ends[runs] - tops).clip(0, size[0]), size[0], height)
        for ends in (starts, stops)
    )
    return Runs(np.zeros_like(columns), columns, *rows)


def _first_pixel(places: Array, own_side: int, side: int) -> Array:
    """On a side of another length, the first pixel whose center is at or after each place."""
    pixels: Array = -((own_side - 2 * places * side) // (2 * own_side))
    return pixels


def _unpacked(text: str) -> Array:
    """Each character has five bits of a signed number, and a sixth if more follow."""
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(codes & 32 == 0) + 1
    if not len(ends):
        return ends
    sizes = np.diff(ends, prepend=0)
    digits, _ = spans(np.zeros_like(sizes), sizes)
    lengths: Array = np.add.reduceat((codes[: ends[-1]] & 31) << 5 * digits, ends - sizes)
    lengths -= (codes[ends - 1] >> 4 & 1) << 5 * sizes
    for first in (1, 2):  # From the fourth on, each is a difference from the last of its kind.
        lengths[first::2] = np.cumsum(lengths[first::2])
    return lengths
