"""The class of every 8-bit color, worked out once, so that a batch only looks pixels up."""

from collections.abc import Callable

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Mask
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.image import Image
from core.models.known_colors import CELLS, cell_corners

_WITHIN_CELL = np.indices((8, 8, 8), np.uint8).reshape(3, -1).T
_LEVELS = np.arange(256, dtype=np.uint32)
# The table runs cell by cell, which keeps similar colors in the same cache lines.
_OFFSETS = np.stack([_LEVELS >> 3 << 19 - 5 * c | (_LEVELS & 7) << 6 - 3 * c for c in range(3)])


class ColorTable:
    def __init__(self, known: Mask, classes_of: Callable[[Array], Bytes]) -> None:
        table = np.full((CELLS, len(_WITHIN_CELL)), UNCLASSIFIED, np.uint8)
        cells, corners = np.flatnonzero(known), cell_corners()

        def fill(start: int, stop: int) -> None:
            rgb = corners[cells[start:stop], None] + _WITHIN_CELL
            table[cells[start:stop]] = classes_of(rgb.reshape(-1, 3)).reshape(stop - start, -1)

        map_chunks(fill, len(cells), 128)
        self._table = table.reshape(-1)

    def labels(self, image: Image, curves: Bytes) -> tuple[Bytes, Array]:
        """The label map and each label's count. Levels first go through the (3, 256) `curves`."""
        offsets = np.take_along_axis(_OFFSETS, curves, axis=1)
        labels = np.empty((image.height, image.width), np.uint8)
        pixels, out = image.pixels.reshape(-1), labels.reshape(-1)

        def work(a: int, b: int) -> Array:
            counts = np.zeros((4, 256), np.int64)
            _look_up(pixels[3 * a : 3 * b], offsets, self._table, out[a:b], counts)
            return counts

        return labels, np.sum(map_chunks(work, out.size, 1 << 20), axis=(0, 1))


@kernel
def _look_up(pixels: Bytes, offsets: Array, table: Bytes, out: Bytes, counts: Array) -> None:
    reds, greens, blues = offsets[0], offsets[1], offsets[2]
    for i in range(len(out)):
        at = np.uint64(3 * i)
        red, green, blue = pixels[at], pixels[at + np.uint64(1)], pixels[at + np.uint64(2)]
        out[i] = label = table[np.uint64(reds[red] | greens[green] | blues[blue])]
        counts[i & 3, label] += 1
