"""Kernels for smoothing, over a tile whose rows lie end to end, so that a neighbor is an offset.

The guide is (channels, pixels), and NaN where a pixel is excluded. No arithmetic is reordered,
which keeps a pixel's result the same wherever in a tile it lies. Inner loops index slices from 0,
since an index that might be negative stops them vectorizing.
"""

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, Mask
from core.base.jit import inlined, kernel

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_TINY, _HUGE = np.float32(1e-6), np.float32(1e12)
RUN = 1024
"""The length of scratch rows: pixels are taken in runs that stay in the fastest cache."""


@kernel
def fill_guide(values: Array, labels: Bytes, gains: Array, guide: Array) -> None:
    """One row of interleaved `values`, as planes."""
    channels = len(gains)
    for channel in range(channels):
        gain, out, source = gains[channel], guide[channel], values[channel:]
        if channels == 3:  # A constant stride vectorizes.
            for x in range(len(labels)):
                out[x] = np.float32(source[3 * x]) * gain
        else:
            for x in range(len(labels)):
                out[x] = np.float32(source[channels * x]) * gain
        for x in range(len(labels)):
            out[x] = np.float32(np.nan) if labels[x] == EXCLUDED else out[x]


@inlined
def _or_else(value: np.float32, fallback: np.float32) -> np.float32:
    return value if value == value else fallback


@inlined
def _least(a: np.float32, b: np.float32) -> np.float32:
    """`b` if `a` is NaN."""
    return a if a < b else b


@inlined
def _most(a: np.float32, b: np.float32) -> np.float32:
    """`b` if `a` is NaN."""
    return a if a > b else b


@inlined
def _distances(guide: Array, start: int, offset: int, out: Array) -> None:
    """The squared distance from each pixel to the one at `offset`."""
    out[:] = 0
    for channel in range(len(guide)):
        here, there = guide[channel, start:], guide[channel, start + offset :]
        for x in range(len(out)):
            out[x] += (here[x] - there[x]) * (here[x] - there[x])


@kernel
def roughness(guide: Array, width: int, start: int, stop: int, rows: Array, out: Array) -> None:
    """How far each pixel is from its neighbors, in the direction in which they are most alike.

    Along a line or an edge they are alike, so only noise and grain are rough.
    """
    for first in range(start, stop, RUN):
        least = out[first : min(first + RUN, stop)]
        before, after = rows[0, : len(least)], rows[1, : len(least)]
        least[:] = _HUGE
        for offset in (1, width - 1, width, width + 1):
            _distances(guide, first, -offset, before)
            _distances(guide, first, offset, after)
            for x in range(len(least)):
                least[x] = _least(before[x] + after[x], least[x])
        for x in range(len(least)):
            least[x] = np.sqrt(_HALF * least[x]) if least[x] < _HUGE else np.float32(np.nan)


@kernel
def average(values: Array, offset: int, start: int, stop: int, result: Array) -> None:
    """The mean of each value and the two at `offset`, without those that are NaN."""
    before, here, after = values[start - offset :], values[start:], values[start + offset :]
    out = result[start:stop]
    for x in range(len(out)):
        a, b, c = before[x], here[x], after[x]
        count = np.float32(a == a) + np.float32(b == b) + np.float32(c == c)
        out[x] = (_or_else(a, _ZERO) + _or_else(b, _ZERO) + _or_else(c, _ZERO)) / count


@inlined
def _along(plane: Array, start: int, offset: int, out: Array) -> None:
    before, here, after = plane[start - offset :], plane[start:], plane[start + offset :]
    for x in range(len(out)):
        out[x] = here[x] + _or_else(before[x], here[x]) + _or_else(after[x], here[x])


@kernel
def mark_distinct(
    guide: Array, limits: Array, width: int, start: int, stop: int, rows: Array, marks: Mask
) -> None:
    """Mark where three pixels in a row are beyond their limit from any blend of their two sides."""
    for first in range(start, stop, RUN):
        out, limit = marks[first : min(first + RUN, stop)], limits[first:]
        count = len(out)
        middle, left, right = rows[0, :count], rows[1, :count], rows[2, :count]
        rise, overlap, span = rows[3, :count], rows[4, :count], rows[5, :count]
        for along, across in (
            (1, 2 * width),
            (width, 2),
            (width + 1, 2 * width - 2),
            (width - 1, 2 * width + 2),
        ):
            rise[:], overlap[:], span[:] = 0, 0, _TINY
            for channel in range(len(guide)):
                _along(guide[channel], first, along, middle)
                _along(guide[channel], first - across, along, left)
                _along(guide[channel], first + across, along, right)
                for x in range(count):
                    one, other = _or_else(left[x], right[x]), _or_else(right[x], left[x])
                    up, over = middle[x] - one, other - one
                    rise[x] += up * up
                    overlap[x] += up * over
                    span[x] += over * over
            for x in range(count):
                share = _least(_most(overlap[x] / span[x], _ZERO), _ONE)
                distance = rise[x] - share * (overlap[x] + overlap[x] - share * span[x])
                out[x] |= distance > np.float32(9) * limit[x] * limit[x]


@kernel
def vote(
    guide: Array,
    tolerances: Array,
    walls: Bytes,
    offset: int,
    weights: tuple[float, float, float],
    start: int,
    stop: int,
    rows: Array,
    old: tuple[Bytes, Array],
    new: tuple[Bytes, Array],
) -> None:
    """Let each pixel and the two at `offset` vote, each by its label's lead and its likeness.

    Between two labels, this is a linear filter of their indicator, with the lead as its size.
    """
    strength, blending, cap = np.float32(weights[0]), np.float32(weights[1]), np.float32(weights[2])
    labels, leads = old
    for first in range(start, stop, RUN):
        last = min(first + RUN, stop)
        count = last - first
        to_before, to_after = rows[0, :count], rows[1, :count]
        _distances(guide, first, -offset, to_before)
        _distances(guide, first, offset, to_after)
        tolerance = tolerances[first:]
        wall_a, wall_b, wall_c = walls[first - offset :], walls[first:], walls[first + offset :]
        for x in range(count):
            a, c = to_before[x], to_after[x]
            scale = _ONE / (tolerance[x] * tolerance[x] + blending * _most(_least(a, c), _ZERO))
            a, c = _most(_ONE - a * scale, _ZERO), _most(_ONE - c * scale, _ZERO)
            to_before[x] = strength * a * a * np.float32(wall_a[x] == wall_b[x])
            to_after[x] = strength * c * c * np.float32(wall_c[x] == wall_b[x])
        label_a, label_b, label_c = (
            labels[first - offset :],
            labels[first:],
            labels[first + offset :],
        )
        lead_a, lead_b, lead_c = leads[first - offset :], leads[first:], leads[first + offset :]
        new_label, new_lead = new[0][first:last], new[1][first:last]
        for x in range(count):
            one, own, other = label_a[x], label_b[x], label_c[x]
            a, b, c = lead_a[x] * to_before[x], lead_b[x], lead_c[x] * to_after[x]
            b += (a if one == own else _ZERO) + (c if other == own else _ZERO)
            a = _ZERO if one == own else a + (c if one == other else _ZERO)
            c = _ZERO if (other == own) | (other == one) else c
            rival, third = _most(a, c), _least(a, c)
            new_label[x] = own if b >= rival else (one if a >= c else other)
            lead = _most(b, rival) - _most(_least(b, rival), third)
            new_lead[x] = _least(lead / (_ONE + to_before[x] + to_after[x]) + _TINY, cap)
