"""Telling flat artwork from photographs, by a fixed number of small blocks.

In artwork a block is calm, or else it has a sharp edge and much of a color that is calm elsewhere.
"""

import numpy as np

from core.artwork.luma_chroma import eight_bit, luma_chroma
from core.artwork.survey import decode, encode
from core.base.arrays import Array, Bytes
from core.base.jit import kernel
from core.images.image import Image

_SIDE = 8
_BLOCKS, _BUSY_BLOCKS = 2048, 200
_CALM, _STRONG = 1, 14
"""Ranges of levels within a block."""
_COMMON_COLORS = 24
PIXEL_ART_COLORS = 64


def is_artwork(image: Image) -> bool:
    blocks = _blocks(image)
    ranges, is_edge = np.empty(len(blocks), np.int64), np.empty(len(blocks), bool)
    _judge(blocks, ranges, is_edge)
    calm = _by_count(encode(blocks[ranges <= _CALM, 0, 0]))[0]
    busy = np.flatnonzero(ranges > _CALM)[:_BUSY_BLOCKS]
    if not len(busy):  # Shapes that lie on the grid of blocks, a faint gradient, or nothing.
        return len(calm) > 1 and not _is_gradient(calm)
    codes = encode(blocks[busy])
    if len(np.unique(codes)) <= PIXEL_ART_COLORS and _repeats_or_jumps(blocks[busy]):
        return True
    corner = codes[:, 1:, 1:]
    in_square = (corner == codes[:, :-1, 1:]) & (corner == codes[:, 1:, :-1])
    if (ranges <= _CALM).mean() < 0.05 and in_square.mean() < 0.3:
        return False
    repeated, counts = _by_count(corner[in_square])
    common = np.r_[calm[:_COMMON_COLORS], repeated[counts > 0.015 * corner.size]]
    is_known = _have_much_of(blocks[busy], ranges[busy], common)
    edges, foreign = (is_edge[busy] & is_known).mean(), 1 - is_known.mean()
    return bool(edges >= max(0.3, 1.4 * foreign)) and not _is_gradient(calm)


def has_scattered_colors(image: Image) -> bool:
    """Whether no few colors make up most of it, even roughly."""
    counts = _by_count(encode(_blocks(image)[:, ::2, ::2]) & 0xF8F8F8)[1]
    return bool(counts[:PIXEL_ART_COLORS].sum() < 0.8 * counts.sum())


def _blocks(image: Image) -> Bytes:
    """(N, side, side, 3) in random order, on JPEG's grid. Transparency gets a color of its own."""
    down, across = max(image.height // _SIDE, 1), max(image.width // _SIDE, 1)
    chosen = np.random.default_rng(0).choice(down * across, min(down * across, _BLOCKS), False)
    rows = np.minimum(chosen[:, None] // across * _SIDE + np.arange(_SIDE), image.height - 1)
    columns = np.minimum(chosen[:, None] % across * _SIDE + np.arange(_SIDE), image.width - 1)
    places = rows[:, :, None] * image.width + columns[:, None]
    blocks = image.pixels.reshape(-1, 3).take(places, axis=0)
    if image.alpha is not None:
        blocks[image.alpha.take(places) < image.white // 2] = image.white // 3, image.white, 0
    return eight_bit(blocks)


def _by_count(codes: Array) -> tuple[Array, Array]:
    colors, counts = np.unique(codes, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return colors[order], counts[order]


def _is_gradient(calm: Array) -> bool:
    """Whether many of the calm colors lie just beside several others."""
    levels = decode(calm[:200]).T.astype(np.int16)
    apart = np.abs(levels[:, None] - levels[..., None]).max(axis=0, initial=0)
    return bool(np.count_nonzero((apart <= 8).sum(axis=1) > 4) >= 12)


def _have_much_of(blocks: Bytes, ranges: Array, common: Array) -> Array:
    """Whether a quarter of each block is near one of these colors, allowing for ripples."""
    points = luma_chroma(blocks[:, ::2, ::2]).reshape(len(blocks), -1, 3)
    colors = luma_chroma(decode(common))
    squares = (points**2).sum(axis=2)[..., None] + (colors**2).sum(axis=1) - 2 * points @ colors.T
    is_near = squares < (4 + 0.06 * ranges[:, None, None]) ** 2
    return np.asarray(is_near.sum(axis=1).max(axis=1, initial=0) >= points.shape[1] / 4)


def _repeats_or_jumps(blocks: Bytes) -> bool:
    """Whether colors often repeat, and otherwise change a lot."""
    levels = blocks.astype(np.int16)
    steps = np.stack([np.diff(levels, axis=2), np.diff(levels, axis=1).swapaxes(1, 2)])
    steps = np.abs(steps).max(axis=4)
    return bool((steps > 0).mean() < 0.55 and np.median(steps[steps > 0]) > 32)


@kernel
def _judge(blocks: Bytes, ranges: Array, is_edge: Array) -> None:
    for i, block in enumerate(blocks):
        widest = channel = 0
        for c in range(3):
            low, high = 255, 0
            for y in range(_SIDE):
                for x in range(_SIDE):
                    low, high = min(low, block[y, x, c] + 0), max(high, block[y, x, c] + 0)
            if high - low > widest:
                widest, channel = high - low, c
        steepest = level = equal = 0
        for y in range(_SIDE - 1 if widest > _CALM else 0):
            for x in range(_SIDE - 1):
                own = block[y, x, channel] + 0
                step = max(abs(block[y + 1, x, channel] - own), abs(block[y, x + 1, channel] - own))
                steepest = max(steepest, step)
                level += step <= 0.1 * widest
                equal += step == 0
        ranges[i] = widest
        is_sharp = steepest >= 0.33 * widest and level >= 15
        is_edge[i] = is_sharp and (widest > _STRONG or (widest > 3 and equal >= 25))
