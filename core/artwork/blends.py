"""The share of each pixel that each class covers, and the soft layers made from those shares."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from core.artwork.fill_parts import FillParts
from core.artwork.parts import CLASS, COLOR, SHARE, UNMIXED, WHOLE, Mixtures
from core.artwork.photo_parts import photo_parts
from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import map_bands, map_items
from core.images.image import Image

_BAND_PIXELS = 1 << 19
_SAMPLE = 4096
_HARD, _SMOOTH, _ROUGH = range(3)
"""The edges of pixel art, of other artwork, and of photographs."""


@dataclass(frozen=True, eq=False)
class Blends:
    image: Image
    mixtures: Mixtures
    _edges: int
    _samples: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        image: Image,
        labels: Bytes,
        fills: Floats | None = None,
        class_of_fill: Array | None = None,
    ) -> "Blends":
        """With `fills`, classes are made of just those colors. Without, it is a photograph."""
        labels, slots = read_only(labels), np.empty(labels.shape, np.int32)
        if fills is None:
            colors = image.pixels
        else:
            colors = np.empty_like(image.pixels)
            classes = np.arange(len(fills)) if class_of_fill is None else np.asarray(class_of_fill)
            flat = FillParts(image, labels, np.asarray(fills, np.float64), classes)

        def unmix(rows: slice) -> tuple[slice, Array]:
            if fills is None:
                return rows, photo_parts(image, labels, rows, slots)
            return rows, flat.of_rows(rows, colors, slots)

        bands, parts = zip(*map_bands(unmix, labels, _BAND_PIXELS), strict=True)
        starts = np.cumsum([0, *map(len, parts)])
        map_items(lambda i: _renumber(slots[bands[i]].reshape(-1), starts[i]), range(len(bands)))
        arrays = labels, colors, slots, np.concatenate(parts)
        edges = _HARD if starts[-1] == 0 else _ROUGH if fills is None else _SMOOTH
        return cls(image, Mixtures(*map(read_only, arrays)), edges)

    def coverage(self, classes: Collection[int], top: int, bottom: int) -> Array:
        """(rows, width) float32: how much of each pixel they cover, times the image's alpha."""
        coverage = self._shares(classes, top, bottom) / np.float32(WHOLE)
        if self.image.alpha is not None:
            coverage *= self.image.alpha[top:bottom] / np.float32(self.image.white)
        return coverage

    def layer(self, label: int, below: Collection[int], top: int, bottom: int) -> Array:
        """RGBA rows with straight alpha, for a stack in which the classes `below` lie under it.

        Under an upper layer's edge it has to be opaque, or the stack would have a seam. So that
        its own edge is still smooth, that moves a pixel further under.
        """
        image, (labels, colors, slots, parts) = self.image, self.mixtures
        first, last = max(top - 2, 0), min(bottom + 2, image.height)
        rows, height = slice(first, last), last - first
        is_above = ~_membership([label, *below])
        out = np.zeros((height, image.width, 4), colors.dtype)
        own, above = np.zeros((2, height + 2, image.width + 2), np.uint8)
        _split(labels[rows], colors[rows], slots[rows], parts, label, is_above, own, above, out)
        alpha = self.alpha_rows(rows)
        _stack(own, above, alpha, image.white, self._edges, np.empty(image.width, np.uint8), out)
        return out[top - first : bottom - first]

    def alpha_rows(self, rows: slice) -> Array:
        """The image's alpha. It has no rows if the image is opaque."""
        image = self.image
        opaque = np.empty((0, image.width), image.pixels.dtype)
        return read_only(opaque if image.alpha is None else image.alpha[rows])

    def sample(self, label: int) -> Floats:
        """Some of a class's colors, from 0 to 255."""
        if label not in self._samples:
            labels, colors = self.mixtures[:2]
            for step in (max(round((labels.size / _SAMPLE) ** 0.5) // 8, 1) | 1, 1):
                rows, columns = np.nonzero(labels[::step, ::step] == label)
                if len(rows) >= _SAMPLE // 16:
                    break
            chosen = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE), False)
            levels = colors[rows[chosen] * step, columns[chosen] * step]
            self._samples[label] = levels / (self.image.white / 255)
        return self._samples[label]

    def _shares(self, classes: Collection[int], top: int, bottom: int) -> Bytes:
        labels, _, slots, parts = self.mixtures
        shares = np.empty(labels[top:bottom].shape, np.uint8)
        _add_shares(labels[top:bottom], slots[top:bottom], parts, _membership(classes), shares)
        return shares


def _membership(classes: Collection[int]) -> Array:
    is_member = np.zeros(256, bool)
    is_member[list(classes)] = True
    return is_member


@kernel
def _renumber(slots: Array, start: int) -> None:
    for i in range(len(slots)):
        slots[i] += start * (slots[i] != UNMIXED)


@kernel
def _add_shares(labels: Bytes, slots: Array, parts: Array, is_member: Array, out: Bytes) -> None:
    for y in range(len(out)):
        for x in range(out.shape[1]):
            if slots[y, x] == UNMIXED:
                out[y, x] = WHOLE * is_member[labels[y, x]]
            else:
                total = 0
                for part in parts[slots[y, x]]:
                    total += part[SHARE] * is_member[part[CLASS]]
                out[y, x] = total


@kernel
def _split(
    labels: Bytes,
    colors: Array,
    slots: Array,
    parts: Array,
    label: int,
    is_above: Array,
    own: Bytes,
    above: Bytes,
    out: Array,
) -> None:
    """A class's colors, its shares, and those of the classes above. Shares have a margin of 1."""
    for y in range(len(out)):
        own_row, above_row, line = own[y + 1, 1:], above[y + 1, 1:], out[y]
        for x in range(len(line)):
            if slots[y, x] == UNMIXED:
                if labels[y, x] == label:
                    own_row[x] = WHOLE
                    for c in range(3):
                        line[x, c] = colors[y, x, c]
                else:
                    above_row[x] = WHOLE * is_above[labels[y, x]]
                continue
            mixed, total, higher = parts[np.uint64(slots[y, x])], 0, 0
            red = green = blue = 0
            for j in range(len(mixed)):
                share = mixed[j, SHARE] * (mixed[j, CLASS] == label)
                total += share
                higher += mixed[j, SHARE] * is_above[mixed[j, CLASS]]
                red += share * mixed[j, COLOR]
                green += share * mixed[j, COLOR + 1]
                blue += share * mixed[j, COLOR + 2]
            own_row[x], above_row[x] = total, higher
            if total:
                per_share = 1 / total
                for c, level in enumerate((red, green, blue)):
                    line[x, c] = int(level * per_share + 0.5)


@kernel
def _stack(
    own: Bytes, above: Bytes, alpha: Array, white: int, edges: int, most: Bytes, out: Array
) -> None:
    """Set the alpha that leaves a class its share once the layers above have taken theirs."""
    for y in range(len(out)):
        upper, middle, lower, line = own[y], own[y + 1], own[y + 2], out[y]
        for x in range(len(line)):
            left = max(upper[x], middle[x], lower[x])
            right = max(upper[x + 2], middle[x + 2], lower[x + 2])
            most[x] = max(left, right, upper[x + 1], middle[x + 1], lower[x + 1])
        for x in range(len(line)):
            if most[x] == 0:
                continue
            share, higher = middle[x + 1], above[y + 1, x + 1]
            opacity = alpha[y, x] if len(alpha) else white
            if share == WHOLE:
                line[x, 3] = opacity
            elif share:
                line[x, 3] = int(white * opacity * share / (white * WHOLE - opacity * higher) + 0.5)
            elif higher == WHOLE and opacity == white and edges != _HARD:
                if edges == _ROUGH:
                    spread = max(most[x] + 0, _nearby(own, y, x))
                else:
                    spread = most[x] * _is_by_body(own, y, x)
                if spread:
                    v, u = _fullest(own, y, x, most[x])
                    for c in range(3):
                        line[x, c] = out[v, u, c]
                    line[x, 3] = spread * (alpha[v, u] if len(alpha) else white) // WHOLE


@inlined
def _nearby(own: Bytes, y: int, x: int) -> int:
    """A share that is whole where half of a pixel's neighbors have any of the class."""
    weight = 0
    for down in range(3):
        for across in range(3):
            weight += (own[y + down, x + across] > 0) * (1 + down % 2) * (1 + across % 2)
    return min(weight * WHOLE // 7, WHOLE)


@inlined
def _is_by_body(own: Bytes, y: int, x: int) -> bool:
    """Whether the class fills a pixel nearby. A hairline would only grow bold."""
    height, width = own.shape
    for v in range(max(y - 1, 0), min(y + 4, height)):
        for u in range(max(x - 1, 0), min(x + 4, width)):
            if own[v, u] == WHOLE:
                return True
    return False


@inlined
def _fullest(own: Bytes, y: int, x: int, most: int) -> tuple[int, int]:
    for down, across in ((1, 0), (1, 2), (0, 1), (2, 1), (0, 0), (0, 2), (2, 0)):
        if own[y + down, x + across] == most:
            return y + down - 1, x + across - 1
    return y + 1, x + 1
