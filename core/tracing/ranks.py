"""Each pixel's place in the stack of layers, and how much of it its neighbors' layers cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.artwork.blends import Blends
from core.artwork.parts import CLASS, SHARE, UNMIXED, WHOLE
from core.base.arrays import Array, Bytes, Floats
from core.base.jit import inlined, kernel
from core.base.label_maps import count_labels, look_up
from core.base.parallel import map_chunks

OUTSIDE, EMPTY, BOTTOM = range(3)
"""Ranks: the margin around the image, where no layer is, and the lowest layer."""

_LEAST_LINE = 0.3
"""Of a pixel's width: a fainter line is left out."""
_SOLID = 0.9
_OPACITY_ROWS = 256


class Shares(NamedTuple):
    """What it takes to tell how much of a pixel a rank covers."""

    labels: Bytes
    slots: Array
    parts: Array
    alpha: Array
    """It has no rows if the image is opaque."""
    rank_of: Bytes
    full_alpha: Floats
    """For each label, the alpha of a pixel that it covers."""


def shares_of(blends: Blends, stack: Sequence[int]) -> Shares:
    """`stack` lists labels from bottom to top."""
    rank_of = np.full(256, EMPTY, np.uint8)
    rank_of[list(stack)] = BOTTOM + np.arange(len(stack))
    mixtures, alpha = blends.mixtures, blends.alpha_rows(slice(None))
    full_alpha = _full_alpha(mixtures.labels, alpha, blends.image.white)
    return Shares(mixtures.labels, mixtures.slots, mixtures.parts, alpha, rank_of, full_alpha)


def is_photograph(blends: Blends) -> bool:
    """Then the shares were estimated from the labels, and not unmixed from known fills."""
    return np.may_share_memory(blends.mixtures.colors, blends.image.pixels)


def rank_map(shares: Shares, finds_lines: bool) -> Bytes:
    """(height, width). A pixel has the rank that covers most of it, unless it is on a hairline."""
    ranks = look_up(shares.rank_of, shares.labels)
    areas = count_labels(shares.labels[::3]) if finds_lines else np.zeros(256, np.int64)
    if finds_lines or len(shares.alpha):
        map_chunks(
            lambda top, bottom: _keep_lines(shares, areas, top, bottom, ranks), len(ranks), 128
        )
    return ranks


def edge_offsets(shares: Shares, ranks: Bytes, pixels: Array, sides: Bytes) -> tuple[Array, Array]:
    """How far beyond each pixel's side the real edge lies, and by how much that may be off.

    `ranks` has a margin of one pixel. `pixels` index it, and `sides` count clockwise from the top.
    """
    offsets, doubts = np.empty((2, len(pixels)), np.float32)

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        _offsets(shares, ranks, pixels[part], sides[part], offsets[part], doubts[part])

    map_chunks(work, len(pixels))
    return offsets, doubts


def _full_alpha(labels: Bytes, alpha: Array, white: int) -> Floats:
    """A class is translucent if nearly all of its areas of even alpha are."""
    full_alpha = np.full(256, float(white))
    if len(alpha) < 3:
        return full_alpha
    step = max(len(alpha) // _OPACITY_ROWS, 1)
    middle = alpha[1:-1:step, 1:-1]
    is_even = (middle > 0) & (middle == alpha[:-2:step, 1:-1]) & (middle == alpha[2::step, 1:-1])
    is_even &= (middle == alpha[1:-1:step, :-2]) & (middle == alpha[1:-1:step, 2:])
    sampled = labels[1:-1:step, 1:-1]
    for label in np.unique(sampled[is_even & (middle < white)]):
        own = sampled == label
        if np.count_nonzero(own & is_even) > np.count_nonzero(own & (middle > 0)) / 4:
            full_alpha[label] = np.quantile(middle[own & is_even], 0.95, method="higher")
    return full_alpha


@inlined
def _opacity(shares: Shares, y: int, x: int) -> float:
    if len(shares.alpha) == 0:
        return 1.0
    return float(min(shares.alpha[y, x] / shares.full_alpha[shares.labels[y, x]], 1.0))


@inlined
def _share(shares: Shares, y: int, x: int, rank: int) -> float:
    return _share_between(shares, y, x, rank, rank)


@inlined
def _share_between(shares: Shares, y: int, x: int, low: int, high: int) -> float:
    """How much of a pixel the ranks from `low` to `high` cover."""
    height, width = shares.labels.shape
    if not (0 <= y < height and 0 <= x < width):
        return 0.0
    if shares.slots[y, x] == UNMIXED:
        share = 1.0 * (low <= shares.rank_of[shares.labels[y, x]] <= high)
    else:
        share = 0.0
        for part in shares.parts[shares.slots[y, x]]:
            share += part[SHARE] * (low <= shares.rank_of[part[CLASS]] <= high) / WHOLE
    opacity = _opacity(shares, y, x)
    return float(share * opacity + (1 - opacity) * (low == EMPTY))


@kernel
def _share_beside(shares: Shares, y: int, x: int, down: int, steps: int, rank: int) -> float:
    """That many pixels further down, or else across."""
    return _share(shares, y + steps * down, x + steps * (1 - down), rank)


@kernel
def _is_on_line(shares: Shares, y: int, x: int, rank: int, ground: int) -> bool:
    """Whether a pixel has the most of a thin line on this ground, seen across or down."""
    own, back, on = _share(shares, y, x, rank), int(np.int64(-1)), int(np.int64(1))
    if own < _LEAST_LINE / 2:
        return False
    for down in range(2):
        before = _share_beside(shares, y, x, down, back, rank)
        after = _share_beside(shares, y, x, down, on, rank)
        if not before <= own > after:
            continue
        if (
            before + _share_beside(shares, y, x, down, back, ground) < _SOLID
            or after + _share_beside(shares, y, x, down, on, ground) < _SOLID
        ):
            continue  # It is a fringe between two shapes.
        one = _share_beside(shares, y, x, 1 - down, back, rank)
        other = _share_beside(shares, y, x, 1 - down, on, rank)
        if max(one, other) > _SOLID and min(one, other) < own / 2:
            continue  # It is the rim of a small shape.
        left = min(before, _share_beside(shares, y, x, down, 2 * back, rank))
        right = min(after, _share_beside(shares, y, x, down, 2 * on, rank))
        if before + own + after - left - right - max(left, right) >= _LEAST_LINE:
            return True
    return False


@kernel
def _keep_lines(shares: Shares, areas: Array, top: int, bottom: int, ranks: Bytes) -> None:
    """Clear the faint pixels, and give a line's pixels to it, if its class is the rarer one."""
    labels, slots, parts, alpha, rank_of, full_alpha = shares
    for y in range(top, bottom):
        for x in range(ranks.shape[1]):
            label = labels[y, x]
            if len(alpha) and 2.0 * alpha[y, x] < full_alpha[label]:
                own, empty = int(np.int64(rank_of[label])), int(np.int64(EMPTY))
                if not (alpha[y, x] and _is_on_line(shares, y, x, own, empty)):
                    ranks[y, x] = EMPTY
            elif slots[y, x] != UNMIXED:
                for part in parts[slots[y, x]]:
                    rank, own = int(np.int64(rank_of[part[CLASS]])), int(np.int64(rank_of[label]))
                    if areas[part[CLASS]] < areas[label] and _is_on_line(shares, y, x, rank, own):
                        ranks[y, x] = rank


@inlined
def _intrusion(
    shares: Shares, ranks: Bytes, y: int, x: int, down: int, across: int
) -> tuple[float, float]:
    """How far a neighbor's rank reaches into a pixel, and by how much that may be off.

    A line one pixel wide has that rank on both sides. It lies around the center of its ink.
    """
    own, other = (
        int(np.int64(ranks[y + 1, x + 1])),
        int(np.int64(ranks[y + 1 + down, x + 1 + across])),
    )
    if own > other and ranks[y + 1 - down, x + 1 - across] == own:
        # An upper shape's edge runs on unbroken where the shapes below it change.
        return _share_between(shares, y, x, int(np.int64(EMPTY)), own - 1), 0.0
    share = _share(shares, y, x, other)
    if ranks[y + 1 - down, x + 1 - across] != other or share == 0:
        return share, 0.0
    ahead = _share(shares, y + down, x + across, own)
    behind = _share(shares, y - down, x - across, own)
    width = 1 - share + ahead + behind
    edge = (ahead - behind) / min(max(width, 1e-3), 1.0) + width / 2
    return min(max(ahead + 0.5 - edge, 0.0), share + behind), max(1 - width, 0.0) / 2


@kernel
def _offsets(
    shares: Shares, ranks: Bytes, pixels: Array, sides: Bytes, offsets: Array, doubts: Array
) -> None:
    for i in range(len(pixels)):
        row, column = divmod(int(np.int64(pixels[i])), ranks.shape[1])
        side = int(np.int64(sides[i]))
        down, across = (0, 2 - side) if side & 1 else (side - 1, 0)
        offsets[i] = doubts[i] = 0
        if ranks[row + down, column + across] != OUTSIDE:
            y, x = row - 1, column - 1
            inward, doubt = _intrusion(shares, ranks, y, x, down, across)
            outward, other_doubt = _intrusion(shares, ranks, y + down, x + across, -down, -across)
            offsets[i], doubts[i] = outward - inward, max(doubt, other_doubt)
