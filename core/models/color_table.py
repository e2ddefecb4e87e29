"""The class of every 8-bit color, worked out once, so that a study only looks pixels up."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.tiles import Tile
from core.models.known_values import CELLS, cell_corners
from core.models.prototypes import PrototypeModel, with_gain

_WITHIN_CELL = np.indices((8, 8, 8), np.uint8).reshape(3, -1).T
_LEVELS = np.arange(256, dtype=np.uint32)
# The table runs cell by cell, which keeps similar colors in the same cache lines.
_OFFSETS = np.stack([_LEVELS >> 3 << 19 - 5 * c | (_LEVELS & 7) << 6 - 3 * c for c in range(3)])


@dataclass(frozen=True, eq=False)
class ColorTable:
    """A model that gives the same labels as the one that it is made `of`."""

    table: Bytes
    offsets: Array
    """(3, 256): what each level of red, green and blue adds to the index."""

    halo = 0

    @classmethod
    def of(cls, model: PrototypeModel) -> "ColorTable":
        table = np.full((CELLS, len(_WITHIN_CELL)), UNCLASSIFIED, np.uint8)
        cells = np.flatnonzero(model.known.cells) if model.known else np.arange(CELLS)
        corners, model = cell_corners(), replace(model, known=None)

        def fill(start: int, stop: int) -> None:
            rgb = corners[cells[start:stop], None] + _WITHIN_CELL
            labels = model.classify(Tile.of_values(rgb.reshape(-1, 3)))
            table[cells[start:stop]] = labels.reshape(stop - start, -1)

        map_chunks(fill, len(cells), 128)
        return cls(table.reshape(-1), _OFFSETS)

    def with_gain(self, gain: Floats) -> "ColorTable":
        levels = with_gain(_LEVELS.astype(np.uint8)[:, None], gain).T
        return replace(self, offsets=np.ascontiguousarray(np.take_along_axis(_OFFSETS, levels, 1)))

    def classify(self, tile: Tile) -> Bytes:
        labels = np.empty(tile.shape, np.uint8)
        _look_up(tile.values.reshape(-1), self.offsets, self.table, labels.reshape(-1))
        return labels


@kernel
def _look_up(pixels: Bytes, offsets: Array, table: Bytes, out: Bytes) -> None:
    reds, greens, blues = offsets[0], offsets[1], offsets[2]
    for i in range(len(out)):
        at = np.uint64(3 * i)
        red, green, blue = pixels[at], pixels[at + np.uint64(1)], pixels[at + np.uint64(2)]
        out[i] = table[np.uint64(reds[red] | greens[green] | blues[blue])]
