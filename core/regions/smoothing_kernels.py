"""Kernels for smoothing, over a tile whose rows lie end to end, so that a neighbor is an offset.

The guide is (channels, pixels), and NaN where a pixel is excluded or pads the tile. A `span` is
the range of pixels to work on. No arithmetic is reordered, which keeps a pixel's result the same
wherever in a tile it lies. Inner loops index slices from 0, since an index that might be negative
stops them vectorizing.
"""

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, Mask
from core.base.jit import inlined, kernel

SCRATCH_ROWS, RUN = 3, 1024
"""Pixels are taken in runs, whose scratch rows stay in the fastest cache."""
RIDGE_REACH = 3

_ZERO, _ONE, _NAN = np.float32(0), np.float32(1), np.float32(np.nan)
_THIRD, _TINY, _LARGEST_GUIDE = np.float32(1 / 3), np.float32(1e-6), np.float32(1e9)

Span = tuple[int, int]
Votes = tuple[Bytes, Array]
"""Each pixel's label, and its lead over the runner-up, from 0 to 1."""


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


@kernel
def fill_guide(
    values: Array, gains: Array, labels: Bytes, width: int, start: int, guide: Array
) -> None:
    """From rows of interleaved `values`, the first of which belongs at `start`."""
    channels = len(gains)
    columns = values.shape[1] // channels
    for channel in range(channels):
        guide[channel, :start], guide[channel, start + len(values) * width :] = _NAN, _NAN
    for y in range(len(values)):
        first = start + y * width
        label = labels[first:]
        for channel in range(channels):
            row, out = values[y, channel:], guide[channel, first : first + width]
            gain = gains[channel]
            if channels == 3:  # A constant stride vectorizes.
                for x in range(columns):
                    out[x] = row[3 * x]
            else:
                for x in range(columns):
                    out[x] = row[channels * x]
            for x in range(width):
                value = _most(_least(out[x] * gain, _LARGEST_GUIDE), -_LARGEST_GUIDE)
                out[x] = _NAN if label[x] == EXCLUDED else value


@kernel
def separate_brightness(guide: Array) -> None:
    """Turn three channels into two of hue and then their sum, which keeps every distance."""
    red, green, blue = guide[0], guide[1], guide[2]
    for x in range(len(red)):
        r, g, b = red[x], green[x], blue[x]
        red[x] = (r - g) * np.float32(2**-0.5)
        green[x] = (r + g - b - b) * np.float32(6**-0.5)
        blue[x] = (r + g + b) * np.float32(3**-0.5)


@inlined
def _around(values: Array, start: int, offset: int) -> tuple[Array, Array, Array]:
    return values[start - offset :], values[start:], values[start + offset :]


@inlined
def _sum_of_three(three: tuple[Array, Array, Array], x: int) -> np.float32:
    """The middle one stands in for another that is NaN."""
    middle: np.float32 = three[1][x]
    return middle + _or_else(three[0][x], middle) + _or_else(three[2][x], middle)


@kernel
def average(values: Array, offset: int, span: Span, result: Array) -> None:
    """The mean of each value and the two at `offset`."""
    three, out = _around(values, span[0], offset), result[span[0] : span[1]]
    for x in range(len(out)):
        out[x] = _sum_of_three(three, x) * _THIRD


@kernel
def ridge_heights(guide: Array, width: int, span: Span, rows: Array, heights: Array) -> None:
    """How far three pixels in a row are from any blend of their two sides, at the best angle.

    That is about the contrast of a thin line or a dot, and 0 on an edge, however soft. The last
    row of `heights` is for all channels, and any row before it for all but the last channel.
    """
    for first in range(span[0], span[1], RUN):
        last = min(first + RUN, span[1])
        rise, overlap, gap = (
            rows[0, : last - first],
            rows[1, : last - first],
            rows[2, : last - first],
        )
        for index in range(len(heights)):
            heights[index][first:last] = 0
        for along, across in (
            (1, RIDGE_REACH * width),
            (width, RIDGE_REACH),
            (width + 1, (RIDGE_REACH - 1) * (width - 1)),
            (width - 1, (RIDGE_REACH - 1) * (width + 1)),
        ):
            rise[:], overlap[:], gap[:] = 0, 0, _TINY
            for channel in range(len(guide)):
                middle = _around(guide[channel], first, along)
                left = _around(guide[channel], first - across, along)
                right = _around(guide[channel], first + across, along)
                for x in range(len(rise)):
                    one, other = _sum_of_three(left, x), _sum_of_three(right, x)
                    one, other = _or_else(one, other), _or_else(other, one)
                    to_middle, to_other = _sum_of_three(middle, x) - one, other - one
                    rise[x] += to_middle * to_middle
                    overlap[x] += to_middle * to_other
                    gap[x] += to_other * to_other
                if channel + len(heights) >= len(guide):
                    out = heights[channel + len(heights) - len(guide)][first:]
                    for x in range(len(rise)):
                        blend = _least(_most(overlap[x] / gap[x], _ZERO), _ONE)
                        distance = rise[x] - blend * (overlap[x] + overlap[x] - blend * gap[x])
                        out[x] = _most(distance, out[x])
        for index in range(len(heights)):
            own, out = guide[0][first:], heights[index][first:last]
            for x in range(len(out)):
                out[x] = np.sqrt(out[x]) * _THIRD if own[x] == own[x] else _NAN


@inlined
def _distances(guide: Array, start: int, offset: int, to_before: Array, to_after: Array) -> None:
    """The squared distances from each pixel to the two at `offset`."""
    for channel in range(len(guide)):
        before, here, after = _around(guide[channel], start, offset)
        for x in range(len(to_before)):
            a, c = before[x] - here[x], after[x] - here[x]
            to_before[x] = a * a + (to_before[x] if channel else _ZERO)
            to_after[x] = c * c + (to_after[x] if channel else _ZERO)


@kernel
def vote(
    guide: Array,
    tolerances: Array,
    walls: Bytes,
    offset: int,
    rule: tuple[float, float, float],
    span: Span,
    rows: Array,
    old: Votes,
    new: Votes,
) -> None:
    """Let each pixel and the two at `offset` vote, by their labels' leads and their likeness.

    Between two labels this is a linear filter of their indicator, whose size is the lead. `walls`
    counts the excluded pixels so far, so it differs across one. `rule` is explained by `_Round`.
    """
    strength, loyalty, longest_lead = np.float32(rule[0]), np.float32(rule[1]), np.float32(rule[2])
    for first in range(span[0], span[1], RUN):
        last = min(first + RUN, span[1])
        before, after, tolerance = (
            rows[0, : last - first],
            rows[1, : last - first],
            tolerances[first:],
        )
        _distances(guide, first, offset, before, after)
        if loyalty:
            _weigh_against_each_other(before, after, tolerance, loyalty)
        else:
            _weigh(before, after, tolerance)
        wall_a, wall_b, wall_c = _around(walls, first, offset)
        label_a, label_b, label_c = _around(old[0], first, offset)
        lead_a, lead_b, lead_c = _around(old[1], first, offset)
        new_label, new_lead = new[0][first:], new[1][first:]
        for x in range(len(before)):
            weight_a = strength * before[x] * np.float32(wall_a[x] == wall_b[x])
            weight_c = strength * after[x] * np.float32(wall_c[x] == wall_b[x])
            one, own, other = label_a[x], label_b[x], label_c[x]
            # Three labels in a row are a slope, whose sides must not push the middle one away.
            is_between = (one != own) & (other != own) & (one != other) & (loyalty == 0)
            shared = _least(weight_a, weight_c) if is_between else _ZERO
            weight_a, weight_c = weight_a - shared, weight_c - shared
            a, b, c = lead_a[x] * weight_a, lead_b[x], lead_c[x] * weight_c
            b += (a if one == own else _ZERO) + (c if other == own else _ZERO)
            a = _ZERO if one == own else a + (c if one == other else _ZERO)
            c = _ZERO if (other == own) | (other == one) else c
            rival, third = _most(a, c), _least(a, c)
            new_label[x] = own if b >= rival else (one if a >= c else other)
            lead = _most(b, rival) - _most(_least(b, rival), third)
            new_lead[x] = _least(lead / (_ONE + weight_a + weight_c) + _TINY, longest_lead)


@inlined
def _weigh(before: Array, after: Array, tolerance: Array) -> None:
    """Turn squared distances into weights, which fall from 1 to 0 at the tolerance."""
    for x in range(len(before)):
        scale = _ONE / (tolerance[x] * tolerance[x])
        a, c = _most(_ONE - before[x] * scale, _ZERO), _most(_ONE - after[x] * scale, _ZERO)
        before[x], after[x] = a * a, c * c


@inlined
def _weigh_against_each_other(
    before: Array, after: Array, tolerance: Array, loyalty: np.float32
) -> None:
    """Turn squared distances into weights that add up to 2, unless both are below `loyalty`."""
    for x in range(len(before)):
        squared = tolerance[x] * tolerance[x]
        a, c = squared / (squared + before[x]), squared / (squared + after[x])
        a, c = _most(a * a, _ZERO), _most(c * c, _ZERO)
        scale = np.float32(2) / (a + c + loyalty)
        before[x], after[x] = a * scale, c * scale


@kernel
def weigh_evidence(
    heights: Array, grain: Array, limit: tuple[float, float], evidence: Bytes
) -> None:
    """Raise `evidence` to 5 where a height passes `limit[0] + limit[1] * grain`, and steeply on."""
    floor, slope = np.float32(limit[0]), np.float32(limit[1])
    for x in range(len(evidence)):
        ratio = heights[x] / (floor + slope * grain[x])
        weight = _least(np.float32(4) + (ratio * ratio) * (ratio * ratio), np.float32(255))
        evidence[x] = np.int32(_most(weight if ratio > _ONE else _ZERO, np.float32(evidence[x])))


@kernel
def restore(
    labels: Bytes,
    evidence: Bytes,
    width: int,
    rule: tuple[int, int, int, bool],
    seen: Mask,
    queue: Array,
    result: Bytes,
) -> None:
    """Give `labels` back to each 8-connected group of pixels with enough evidence in all.

    `rule` is explained by `_Grouping`.
    """
    least, most, enough, of_one_label = rule
    for first in range(0, len(labels), 64):
        old, new, weight = labels[first : first + 64], result[first:], evidence[first:]
        has_seed = False
        for x in range(len(old)):
            has_seed |= (new[x] != old[x]) & (weight[x] >= np.uint8(least))
        for seed in range(first, first + len(old) * has_seed):
            if result[seed] == labels[seed] or evidence[seed] < least or seen[seed]:
                continue
            queue[0], seen[seed], size, done, total = seed, True, 1, 0, 0
            while done < size:
                pixel = queue[done]
                done, total = done + 1, total + min(int(np.int64(evidence[pixel])), most)
                for row in (pixel - width, pixel + 0, pixel + width):
                    for beside in range(row - 1, row + 2):
                        may_join = not of_one_label or labels[beside] == labels[seed]
                        if evidence[beside] >= least and may_join and not seen[beside]:
                            queue[size], seen[beside], size = beside, True, size + 1
            if total >= enough:
                for pixel in queue[:size]:
                    result[pixel] = labels[pixel]
