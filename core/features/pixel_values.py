"""The values that stand for an image's pixels, with their counts, and the way back to pixels."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.base import parallel
from core.base.arrays import EXCLUDED, Array, Bytes, Floats, Mask, read_only, whole_pixels
from core.base.jit import kernel
from core.base.parallel import checkpoint, map_chunks
from core.images.image import Image
from core.images.tiles import Tile

ONCE_EACH = np.empty(0, np.uint32)
"""Stands for counts that are all 1, which would only cost memory and bandwidth."""

_KEY_BYTES = 3
_WORDS = 1 << 18  # One bit for each of the 2²⁴ keys.
_ALL_PIXELS = read_only(np.empty(0, np.bool_))
_BAND = 1 << 22


class PixelValues(Protocol):
    @property
    def values(self) -> Array:
        """(N, channels), of the image's dtype."""

    @property
    def means(self) -> Array:
        """Of each entry's pixels. They differ from `values` only where those are pooled."""

    @property
    def counts(self) -> Array:
        """(N,) uint32, or ONCE_EACH."""

    def paint(self, labels: Bytes) -> Bytes:
        """The full-size map that gives each pixel its entry's label, or EXCLUDED."""

    def painter(self, labels: Bytes) -> Callable[[Tile], Bytes]:
        """`paint`, for the image's tiles."""


def fewest_values(image: Image) -> PixelValues:
    fits_in_key = image.values.shape[2] * image.values.itemsize <= _KEY_BYTES
    return DistinctValues(image) if fits_in_key else EveryPixel(image)


class EveryPixel:
    """One entry per included pixel, for deep images and for features of place."""

    def __init__(self, image: Image) -> None:
        self._shape = image.height, image.width
        self._included = image.included
        self.values = image.values.reshape(-1, image.values.shape[2])
        self.counts = ONCE_EACH
        if image.included is not None:
            kept = whole_pixels(image.values)[image.included]
            self.values = read_only(kept.view(self.values.dtype).reshape(-1, self.values.shape[1]))
        self.means = self.values

    def paint(self, labels: Bytes) -> Bytes:
        if self._included is None:
            return labels.reshape(self._shape)
        painted = np.full(self._shape, EXCLUDED, np.uint8)
        painted[self._included] = labels
        return painted

    def painter(self, labels: Bytes) -> Callable[[Tile], Bytes]:
        painted = self.paint(labels)
        return lambda tile: painted[tile.rows[0] :, tile.columns[0] :][
            tuple(map(slice, tile.shape))
        ]


class DistinctValues:
    """The distinct values of an image with up to three bytes a pixel, such as 8-bit colors.

    A bit set marks the values that occur, and a value's index is the number of marks before it.
    That is 3 MB, which stays in cache and is quick to clear even for a small image.
    """

    def __init__(self, image: Image) -> None:
        self._shape = image.height, image.width
        self._keys, self._included = _keys(image.values), _flat_mask(image.included)
        total = image.height * image.width
        # These sums are exact, so the shares may follow the threads; each share costs a table.
        share = max(-(-total // min(parallel.THREADS, 4)), 1 << 18)
        self._marks, *other_marks = map_chunks(self._mark, total, share)
        for marks in other_marks:
            self._marks |= marks
        self._ranks = np.empty(_WORDS, np.uint32)
        keys = np.empty((_rank(self._marks, self._ranks), _KEY_BYTES), np.uint8)
        _list(self._marks, keys)
        size = image.values.shape[2] * image.values.itemsize
        self.means = self.values = read_only(keys[:, :size]).view(image.values.dtype)
        self.counts, *other_counts = map_chunks(self._count, total, share)
        for counts in other_counts:
            self.counts += counts

    def paint(self, labels: Bytes) -> Bytes:
        painted = np.empty(self._shape, np.uint8)
        flat, labels = painted.reshape(-1), read_only(labels)
        map_chunks(
            lambda start, stop: _paint(
                *self._span(start, stop), self._marks, self._ranks, labels, flat[start:stop]
            ),
            flat.size,
        )
        return painted

    def painter(self, labels: Bytes) -> Callable[[Tile], Bytes]:
        def paint_tile(tile: Tile) -> Bytes:
            painted = np.empty(tile.shape, np.uint8)
            pixels = _keys(tile.values), _flat_mask(tile.included)
            _paint(*pixels, self._marks, self._ranks, read_only(labels), painted.reshape(-1))
            return painted

        return paint_tile

    def _span(self, start: int, stop: int) -> tuple[Array, Mask]:
        return self._keys[3 * start : 3 * stop], self._included[start:stop]

    def _mark(self, start: int, stop: int) -> Array:
        marks = np.zeros(_WORDS, np.uint64)
        for band in range(start, stop, _BAND):
            checkpoint()
            _mark(*self._span(band, min(band + _BAND, stop)), marks)
        return marks

    def _count(self, start: int, stop: int) -> Array:
        counts = np.zeros(len(self.values), np.uint32)
        for band in range(start, stop, _BAND):
            checkpoint()
            _count(*self._span(band, min(band + _BAND, stop)), self._marks, self._ranks, counts)
        return counts


def tally(values: Array, counts: Array, labels: Bytes, k: int) -> tuple[Array, Floats]:
    """Each label's number of pixels, and their mean value (0 without pixels)."""
    values, labels = read_only(values), read_only(labels)
    shape, exact = (k, values.shape[1] + 1), np.float64 if values.dtype.kind == "f" else np.int64

    def work(start: int, stop: int) -> Array:
        sums = np.zeros(shape, exact)
        _tally(values[start:stop], counts[start:stop], labels[start:stop], sums)
        return sums

    sums = sum(map_chunks(work, len(labels)), np.zeros(shape, exact))
    pixels = sums[:, -1].astype(np.int64)
    return pixels, sums[:, :-1] / np.maximum(pixels, 1)[:, None]


def _keys(values: Array) -> Bytes:
    """Three bytes for each pixel, one pixel after another."""
    own = values.view(np.uint8)
    if own.shape[2] == _KEY_BYTES:
        return own.reshape(-1)
    keys = np.zeros((*own.shape[:2], _KEY_BYTES), np.uint8)
    for index in range(own.shape[2]):
        keys[..., index] = own[..., index]
    return read_only(keys).reshape(-1)


def _flat_mask(included: Mask | None) -> Mask:
    return _ALL_PIXELS if included is None else read_only(included).reshape(-1)


@kernel
def _word_and_bit(pixels: Array, index: int) -> tuple[np.uint64, np.uint64]:
    # Unsigned indices spare numba's check for negative ones.
    at = np.uint64(3 * index)
    red, green, blue = pixels[at], pixels[at + np.uint64(1)], pixels[at + np.uint64(2)]
    return np.uint64(red << 10 | green << 2 | blue >> 6), np.uint64(1) << np.uint64(blue & 63)


@kernel
def _ones(word: np.uint64) -> np.uint64:
    """The number of set bits. The compiler knows this idiom and emits one instruction."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + (word >> np.uint64(2) & pairs)
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return word * np.uint64(0x0101010101010101) >> np.uint64(56)


@kernel
def _index(pixels: Array, index: int, marks: Array, ranks: Array) -> np.uint64:
    word, bit = _word_and_bit(pixels, index)
    return np.uint64(ranks[word] + _ones(marks[word] & bit - np.uint64(1)))


@kernel
def _mark(pixels: Array, included: Mask, marks: Array) -> None:
    for i in range(len(pixels) // 3):
        if len(included) == 0 or included[i]:
            word, bit = _word_and_bit(pixels, i)
            if not marks[word] & bit:  # Seldom true, and cheaper than storing every time.
                marks[word] |= bit


@kernel
def _rank(marks: Array, ranks: Array) -> int:
    total = 0
    for word in range(len(marks)):
        ranks[word] = total
        total += np.int64(_ones(marks[word]))  # type: ignore[assignment]
    return total


@kernel
def _list(marks: Array, rgb: Array) -> None:
    index = 0
    for word in range(len(marks)):
        bits = marks[word]
        while bits:
            rest = bits & bits - np.uint64(1)
            blue = (word & 3) << 6 | np.int64(_ones((bits ^ rest) - np.uint64(1)))
            rgb[index, 0], rgb[index, 1], rgb[index, 2] = word >> 10, word >> 2 & 255, blue
            bits = rest
            index += 1


@kernel
def _count(pixels: Array, included: Mask, marks: Array, ranks: Array, counts: Array) -> None:
    for i in range(len(pixels) // 3):
        if len(included) == 0 or included[i]:
            counts[_index(pixels, i, marks, ranks)] += 1


@kernel
def _paint(
    pixels: Array, included: Mask, marks: Array, ranks: Array, values: Bytes, out: Bytes
) -> None:
    for i in range(len(out)):
        counted = len(included) == 0 or included[i]
        out[i] = values[_index(pixels, i, marks, ranks)] if counted else EXCLUDED


@kernel
def _tally(values: Array, counts: Array, labels: Bytes, sums: Array) -> None:
    channels = values.shape[1]
    for i in range(len(labels)):
        count = np.int64(counts[i]) if len(counts) else np.int64(1)
        row = sums[labels[i]]
        if channels == 3:  # A loop of known length is unrolled.
            for channel in range(3):
                row[channel] += count * sums.dtype.type(values[i, channel])
        else:
            for channel in range(channels):
                row[channel] += count * sums.dtype.type(values[i, channel])
        row[channels] += count
