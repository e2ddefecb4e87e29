"""Each pixel's place in the stack of layers, and how much of it its neighbors' layers cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.artwork.blends import Blends
from core.artwork.parts import CLASS, SHARE, UNMIXED, WHOLE
from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.jit import inlined, kernel
from core.base.label_maps import look_up
from core.base.parallel import map_chunks

OUTSIDE, EMPTY, BOTTOM = range(3)
"""Ranks: the margin around the image, where no layer is, and the lowest layer."""

_LEAST_LINE = 0.3
"""Of a pixel's width: a fainter line on a transparent background is left out."""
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


def rank_map(shares: Shares) -> Bytes:
    """(height, width). A pixel that is mostly transparent is EMPTY, unless it is on a hairline."""
    ranks = look_up(shares.rank_of, shares.labels)
    if len(shares.alpha):
        map_chunks(lambda top, bottom: _clear_faint(shares, top, bottom, ranks), len(ranks), 128)
    return ranks


def edge_offsets(shares: Shares, ranks: Bytes, pixels: Array, steps: Array) -> tuple[Array, Array]:
    """How far beyond each pixel's side the real edge lies, and by how much that may be off.

    `ranks` has a margin of one pixel. `pixels` index it, and `steps` lead across the sides.
    """
    offsets, doubts = np.empty((2, len(pixels)), np.float32)

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        sides = read_only(pixels[part]), read_only(steps[part])
        _offsets(shares, ranks.reshape(-1), *sides, offsets[part], doubts[part])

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
    height, width = shares.alpha.shape
    if not (0 <= y < height and 0 <= x < width):
        return 0.0
    return float(min(shares.alpha[y, x] / shares.full_alpha[shares.labels[y, x]], 1.0))


@kernel
def _clear_faint(shares: Shares, top: int, bottom: int, ranks: Bytes) -> None:
    for y in range(top, bottom):
        for x in range(ranks.shape[1]):
            alpha = shares.alpha[y, x]
            if 2.0 * alpha < shares.full_alpha[shares.labels[y, x]] and not (
                alpha and (_is_ridge(shares, y, x, 0, 1) or _is_ridge(shares, y, x, 1, 0))
            ):
                ranks[y, x] = EMPTY


@kernel
def _is_ridge(shares: Shares, y: int, x: int, down: int, across: int) -> bool:
    own = _opacity(shares, y, x)
    before, after = _opacity(shares, y - down, x - across), _opacity(shares, y + down, x + across)
    around = _opacity(shares, y - 2 * down, x - 2 * across)
    around += _opacity(shares, y + 2 * down, x + 2 * across)
    return before <= own > after and own + before + after - 3 * around >= _LEAST_LINE


@kernel
def _share(shares: Shares, pixel: int, rank: int) -> float:
    row, column = divmod(pixel, shares.labels.shape[1] + 2)
    y, x = row - 1, column - 1
    if shares.slots[y, x] == UNMIXED:
        share = 1.0 * (shares.rank_of[shares.labels[y, x]] == rank)
    else:
        share = 0.0
        for part in shares.parts[shares.slots[y, x]]:
            share += part[SHARE] * (shares.rank_of[part[CLASS]] == rank) / WHOLE
    opacity = _opacity(shares, y, x) if len(shares.alpha) else 1.0
    return float(share * opacity + (1 - opacity) * (rank == EMPTY))


@kernel
def _intrusion(shares: Shares, ranks: Bytes, pixel: int, step: int) -> tuple[float, float]:
    """How far the rank across this side reaches into the pixel, and by how much that may be off.

    A line one pixel wide has that rank on both sides. It lies against the side that it spills over.
    """
    own, other = np.int64(ranks[pixel]), np.int64(ranks[pixel + step])
    share = _share(shares, pixel, int(other))
    if ranks[pixel - step] != other or share == 0:
        return share, 0.0
    ahead, behind = _share(shares, pixel + step, int(own)), _share(shares, pixel - step, int(own))
    faint = 0.01
    spilled = ahead + behind + 2 * faint
    return share * (behind + faint) / spilled, share * faint / spilled


@kernel
def _offsets(
    shares: Shares, ranks: Bytes, pixels: Array, steps: Array, offsets: Array, doubts: Array
) -> None:
    for i in range(len(pixels)):
        pixel, step = np.int64(pixels[i]), np.int64(steps[i])
        offsets[i] = doubts[i] = 0
        if ranks[pixel + step] != OUTSIDE:
            inward, doubt = _intrusion(shares, ranks, pixel, step)
            outward, other_doubt = _intrusion(shares, ranks, pixel + step, -step)
            offsets[i], doubts[i] = outward - inward, max(doubt, other_doubt)
