"""One pass over a picture, which sorts its pixels into solid areas, slopes and crests."""

from typing import NamedTuple

import numpy as np

from core.artwork.luma_chroma import eight_bit
from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import map_bands
from core.images.image import Image

ABSENT = -1
SOLID, SLOPE, BLEND, CREST, RIPPLE = range(5)
"""A solid pixel equals its eight neighbors. A slope lies between two opposite ones, and a blend
exactly so. Any other is a crest, or a ripple if it stands just a little out of level ground."""

_RIPPLE = 24
_BAND_PIXELS = 1 << 19


class Survey(NamedTuple):
    image: Image
    codes: Array
    """(height, width): each color as 0xRRGGBB, or ABSENT."""
    solid_places: Array
    """Where each color that is solid somewhere is, the commonest first. Places are flat indices."""
    solid_counts: Array
    places: Array
    """Of the pixels that are not solid."""
    kinds: Bytes

    def codes_at(self, places: Array) -> Array:
        return self.codes.reshape(-1)[places]

    def colors_at(self, places: Array) -> Floats:
        """From 0 to 255, with all of the image's depth."""
        return np.asarray(self.image.pixels.reshape(-1, 3)[places] / (self.image.white / 255))

    def opacity_at(self, places: Array) -> Floats:
        alpha = self.image.alpha
        return np.ones(len(places)) if alpha is None else alpha.take(places) / self.image.white

    def patches(self, places: Array, reach: int) -> Array:
        """(N, side, side): the codes around these places, ABSENT beyond the picture."""
        patches = np.empty((len(places), 2 * reach + 1, 2 * reach + 1), np.int32)
        _gather(self.codes, places, patches)
        return patches


def survey(image: Image) -> Survey:
    codes = np.empty((image.height, image.width), np.int32)

    def encode_band(rows: slice) -> None:
        _encode(eight_bit(image.pixels[rows]).reshape(-1), codes[rows].reshape(-1))
        if image.included is not None:
            codes[rows] |= -(~image.included[rows]).view(np.int8)

    def sort(rows: slice) -> tuple[Array, ...]:
        size = codes[rows].size
        places, runs, kinds = (
            np.empty(size, int),
            np.empty((size, 2), int),
            np.empty(size, np.uint8),
        )
        differs = np.empty(image.width, np.int32)
        others, solid = _sort(codes, rows.start, rows.stop, differs, places, kinds, runs)
        return places[:others].copy(), kinds[:others].copy(), runs[:solid].copy()

    map_bands(encode_band, codes, _BAND_PIXELS)
    places, kinds, runs = map(np.concatenate, zip(*map_bands(sort, codes), strict=True))
    _, first, which = np.unique(codes.reshape(-1)[runs[:, 0]], True, True)
    counts = np.bincount(which, runs[:, 1])
    order = np.argsort(-counts, kind="stable")
    return Survey(image, codes, runs[first[order], 0], counts[order], places, kinds)


def encode(colors: Bytes) -> Array:
    codes = np.empty(colors.shape[:-1], np.int32)
    _encode(read_only(colors).reshape(-1), codes.reshape(-1))
    return codes


def decode(codes: Array) -> Bytes:
    """With a last axis of red, green and blue."""
    return read_only(codes.astype("<i4", copy=False))[..., None].view(np.uint8)[..., 2::-1]


def spread_sample(groups: Array, size: int) -> tuple[Array, Floats]:
    """About `size` items, with all of the rare groups, and how many items each stands for."""
    counts = np.bincount(groups)
    sizes = np.sort(counts[counts > 0])
    taken = np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1]
    whole = np.searchsorted(taken, size, "right")
    most = (size - sizes[:whole].sum()) / (len(sizes) - whole) if whole < len(sizes) else np.inf
    weights = np.maximum(counts[groups] / most, 1)
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(groups)) * weights < 1)
    return chosen, weights[chosen]


@kernel
def _encode(levels: Bytes, codes: Array) -> None:
    for i in range(len(codes)):
        red, green, blue = levels[3 * i], levels[3 * i + 1], levels[3 * i + 2]
        codes[i] = np.int32(red) << 16 | np.int32(green) << 8 | np.int32(blue)


@kernel
def _gather(codes: Array, places: Array, patches: Array) -> None:
    (height, width), side = codes.shape, patches.shape[1]
    for i in range(len(places)):
        top, left = places[i] // width - side // 2, places[i] % width - side // 2
        for v in range(side):
            for u in range(side):
                is_inside = 0 <= top + v < height and 0 <= left + u < width
                patches[i, v, u] = codes[top + v, left + u] if is_inside else ABSENT


@inlined
def _steps(own: int, before: int, after: int) -> tuple[int, int, int]:
    """The squares of the steps to two neighbors, and their dot product."""
    first = second = dot = 0
    for shift in (0, 8, 16):
        level = own >> shift & 255
        a = ((before >> shift & 255) - level) * (before != ABSENT)
        b = ((after >> shift & 255) - level) * (after != ABSENT)
        first, second, dot = first + a * a, second + b * b, dot + a * b
    return first, second, dot


@inlined
def _kind(own: int, left: int, right: int, above: int, below: int) -> int:
    kind, largest, stands_out = CREST, 0, False
    for first, second, dot in (_steps(own, left, right), _steps(own, above, below)):
        largest = max(largest, first, second)
        stands_out |= dot > 0
        # Along a crest the color drifts a little, but across a slope it changes most.
        if dot < 0 and first * second - dot * dot <= 2 * (first + second - 2 * dot):
            kind = BLEND if first + second > 16 else kind
        elif dot < -100 and kind != BLEND:
            kind = SLOPE
    return RIPPLE if stands_out and largest <= _RIPPLE**2 and kind == CREST else kind


@kernel
def _sort(
    codes: Array, top: int, bottom: int, differs: Array, places: Array, kinds: Bytes, runs: Array
) -> tuple[int, int]:
    """List the pixels that are not solid, and the place and length of each solid run."""
    height, width = codes.shape
    others = solid = 0
    for y in range(top, bottom):
        above, row, below = codes[max(y - 1, 0)], codes[y], codes[min(y + 1, height - 1)]
        differs[:] = 1
        if 0 < y < height - 1:
            for x in range(width - 2):
                own = row[x + 1]
                bits = (above[x] ^ own) | (above[x + 1] ^ own) | (above[x + 2] ^ own)
                bits |= (below[x] ^ own) | (below[x + 1] ^ own) | (below[x + 2] ^ own)
                differs[x + 1] = bits | (row[x] ^ own) | (row[x + 2] ^ own)
        x = 0
        while x < width:
            start, own = x, row[x]
            while not differs[np.uint64(x)]:
                x += 1
            if x > start and own != ABSENT:
                runs[solid, 0], runs[solid, 1] = y * width + start, x - start
                solid += 1
            if row[x] != ABSENT:
                left, right = row[max(x - 1, 0)], row[min(x + 1, width - 1)]
                places[others] = y * width + x
                kinds[others] = _kind(row[x], left, right, above[x], below[x])
                others += 1
            x += 1
    return others, solid
