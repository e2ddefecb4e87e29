"""An image's colors with their pixel counts, and the way back from colors to pixels."""

from typing import Protocol

import numpy as np

from core.base import parallel
from core.base.arrays import EXCLUDED, Array, Bytes, Floats, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import checkpoint, map_chunks
from core.images.image import Image

ONCE_EACH = np.empty(0, np.uint32)
"""Stands for counts that are all 1, which would only cost memory and bandwidth."""

_WORDS = 1 << 18  # One bit for each of the 2²⁴ colors.
_ALL_PIXELS = read_only(np.empty(0, np.bool_))
_BAND = 1 << 22


class Colors(Protocol):
    rgb: Array
    """(N, 3), of the image's dtype."""
    counts: Array
    """(N,) uint32, or ONCE_EACH."""

    def paint(self, values: Bytes) -> Bytes:
        """The full-size map that gives each pixel its color's value, or EXCLUDED."""


def colors_of(image: Image) -> Colors:
    return DistinctColors(image) if image.pixels.dtype == np.uint8 else EveryPixel(image)


class EveryPixel:
    """One entry per included pixel, for deep images and for position features."""

    def __init__(self, image: Image) -> None:
        self._shape = image.height, image.width
        self._included = image.included
        self.rgb = image.pixels.reshape(-1, 3)
        self.counts = ONCE_EACH
        if image.included is not None:
            whole_pixels = self.rgb.view(f"V{self.rgb.strides[0]}").ravel()
            kept = whole_pixels[image.included.ravel()]
            self.rgb = read_only(kept.view(self.rgb.dtype).reshape(-1, 3))

    def paint(self, values: Bytes) -> Bytes:
        if self._included is None:
            return values.reshape(self._shape)
        painted = np.full(self._shape, EXCLUDED, np.uint8)
        painted[self._included] = values
        return painted


class DistinctColors:
    """The distinct colors of an 8-bit image, in ascending order.

    A bit set marks the colors that occur, and a color's index is the number of marks before it.
    That is 3 MB, which stays in cache and is quick to clear even for a small image.
    """

    def __init__(self, image: Image) -> None:
        self._shape = image.height, image.width
        self._pixels = image.pixels.reshape(-1)
        self._included: Mask = (
            _ALL_PIXELS if image.included is None else read_only(image.included).reshape(-1)
        )
        total = image.height * image.width
        # These sums are exact, so the shares may follow the threads; each share costs a table.
        share = max(-(-total // min(parallel.THREADS, 4)), 1 << 18)
        self._marks, *other_marks = map_chunks(self._mark, total, share)
        for marks in other_marks:
            self._marks |= marks
        self._ranks = np.empty(_WORDS, np.uint32)
        rgb = np.empty((_rank(self._marks, self._ranks), 3), np.uint8)
        _list(self._marks, rgb)
        self.rgb = read_only(rgb)
        self.counts, *other_counts = map_chunks(self._count, total, share)
        for counts in other_counts:
            self.counts += counts

    def paint(self, values: Bytes) -> Bytes:
        painted = np.empty(self._shape, np.uint8)
        flat, values = painted.reshape(-1), read_only(values)
        map_chunks(
            lambda start, stop: _paint(
                *self._span(start, stop), self._marks, self._ranks, values, flat[start:stop]
            ),
            flat.size,
        )
        return painted

    def _span(self, start: int, stop: int) -> tuple[Array, Mask]:
        return self._pixels[3 * start : 3 * stop], self._included[start:stop]

    def _mark(self, start: int, stop: int) -> Array:
        marks = np.zeros(_WORDS, np.uint64)
        for band in range(start, stop, _BAND):
            checkpoint()
            _mark(*self._span(band, min(band + _BAND, stop)), marks)
        return marks

    def _count(self, start: int, stop: int) -> Array:
        counts = np.zeros(len(self.rgb), np.uint32)
        for band in range(start, stop, _BAND):
            checkpoint()
            _count(*self._span(band, min(band + _BAND, stop)), self._marks, self._ranks, counts)
        return counts


def tally(rgb: Array, counts: Array, labels: Bytes, k: int) -> tuple[Array, Floats]:
    """Each label's number of pixels, and their mean color from 0 to 255 (0 without pixels)."""
    rgb, labels = read_only(rgb), read_only(labels)

    def work(start: int, stop: int) -> Array:
        sums = np.zeros((256, 4), np.int64)
        _tally(rgb[start:stop], counts[start:stop], labels[start:stop], sums)
        return sums

    sums = sum(map_chunks(work, len(labels)), np.zeros((256, 4), np.int64))[:k]
    pixels = sums[:, 3]
    return pixels, sums[:, :3] / np.maximum(pixels, 1)[:, None] / (np.iinfo(rgb.dtype).max / 255)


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
def _tally(rgb: Array, counts: Array, labels: Bytes, sums: Array) -> None:
    for i in range(len(labels)):
        count = np.int64(counts[i]) if len(counts) else np.int64(1)
        row = sums[labels[i]]
        for channel in range(3):
            row[channel] += count * np.int64(rgb[i, channel])
        row[3] += count
