"""The parts of flat artwork's pixels, given to classes that may have been merged or edited."""

import numpy as np

from core.artwork.parts import CLASS, COLOR, FIELDS, SHARE, UNMIXED, WHOLE
from core.artwork.unmixing import HALO, NO_FILL, unmix
from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.jit import kernel
from core.images.image import Image


class FillParts:
    def __init__(self, image: Image, labels: Bytes, fills: Floats, class_of_fill: Array) -> None:
        self._image, self._labels, self._fills = image, labels, fills
        self._levels = np.rint(fills * (image.white / 255)).astype(image.pixels.dtype)
        self._classes = np.full(256, -1)
        self._classes[: len(fills)] = class_of_fill
        # What a fill becomes in each class: that class's most similar fill, if it has any.
        self._stand_ins = np.full((256, 256), NO_FILL, np.uint8)
        apart = np.linalg.norm(fills[:, None] - fills, axis=2)
        for label in np.unique(class_of_fill):
            own = np.flatnonzero(class_of_fill == label)
            self._stand_ins[label, : len(fills)] = own[apart[:, own].argmin(axis=1)]

    def of_rows(self, rows: slice, colors: Array, slots: Array) -> Array:
        """Fill in these rows of `colors` and `slots`, and return their parts."""
        image, top = self._image, max(rows.start - HALO - 1, 0)
        outer = slice(top, rows.stop + HALO + 1)
        pixels, labels = read_only(image.pixels[outer]), read_only(self._labels[outer])
        included = None if image.included is None else image.included[outer]
        natural, places, fills, shares = unmix(pixels, included, self._fills)
        first = rows.start - top
        inner = slice(first, rows.stop - top)
        tables = self._levels, self._stand_ins
        _paint(pixels[inner], labels[inner], natural[inner], *tables, colors[rows])
        mixed = slice(*np.searchsorted(places[:, 0], (inner.start, inner.stop)))
        parts = np.empty((mixed.stop - mixed.start, 3, FIELDS), pixels.dtype)
        slots[rows] = UNMIXED
        mixtures = places[mixed], fills[mixed], shares[mixed]
        count = _parts(
            labels, natural, *mixtures, self._classes, *tables, first, slots[rows], parts
        )
        return parts[:count]


@kernel
def _paint(
    pixels: Array, labels: Bytes, natural: Bytes, levels: Array, stand_ins: Bytes, out: Array
) -> None:
    for y in range(len(out)):
        for x in range(out.shape[1]):
            fill = stand_ins[labels[y, x], natural[y, x]]
            for c in range(3):
                out[y, x, c] = pixels[y, x, c] if fill == NO_FILL else levels[fill, c]


@kernel
def _heir(labels: Bytes, natural: Bytes, classes: Array, y: int, x: int, label: int) -> int:
    """The class that has a part now: a cleared speck's rim goes where the speck went."""
    height, width = labels.shape
    own = np.int64(labels[y, x])
    if classes[natural[y, x]] == label:
        return int(own)
    heir = label if classes[natural[y, x]] == own else own
    for v in range(max(y - 1, 0), min(y + 2, height)):
        for u in range(max(x - 1, 0), min(x + 2, width)):
            if labels[v, u] == label:
                return label
            if classes[natural[v, u]] == label:
                heir = np.int64(labels[v, u])
    return int(heir)


@kernel
def _parts(
    labels: Bytes,
    natural: Bytes,
    places: Array,
    fills: Bytes,
    shares: Array,
    classes: Array,
    levels: Array,
    stand_ins: Bytes,
    first_row: int,
    slots: Array,
    parts: Array,
) -> int:
    count = 0
    for i in range(len(places)):
        y, x = places[i, 0], places[i, 1]
        largest = max(shares[i, 0], shares[i, 1], shares[i, 2])
        if largest * WHOLE > WHOLE - 0.5 or stand_ins[labels[y, x], natural[y, x]] == NO_FILL:
            continue
        total, given = 0.0, 0
        for j in range(3):
            total += shares[i, j]
            label = _heir(labels, natural, classes, y, x, classes[fills[i, j]])
            fill = stand_ins[label, fills[i, j]]
            part, share = parts[count, j], int(total * WHOLE + 0.5) - given
            part[CLASS], part[SHARE] = label, share
            given += share
            for c in range(3):
                part[COLOR + c] = levels[fills[i, j] if fill == NO_FILL else fill, c]
        slots[y - first_row, x] = count
        count += 1
    return count
