"""The model that strokes on one image give."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes
from core.base.jit import kernel
from core.images.tiles import Tile
from core.models.cut_out.voting import Voters, Windows


@dataclass(frozen=True, eq=False)
class CutOutModel:
    """A pixel's class depends only on its place and its values, so any tile will do."""

    voters: Voters
    doubts: Array
    """Of the grid's cells: float32, from 0 to 1."""
    halo = 0

    def classify(self, tile: Tile) -> Bytes:
        return self.voters.classify(tile.values, *self._windows(tile))

    def doubt(self, tile: Tile) -> Bytes:
        """From 0 where the class is sure to 255 where it is a toss-up."""
        doubts, line = np.empty(tile.shape, np.uint8), np.empty(self.doubts.shape[1], f32)
        down, across = self._windows(tile)
        _interpolate(self.doubts, down, across, line, doubts)
        return doubts

    def _windows(self, tile: Tile) -> tuple[Windows, Windows]:
        grid = self.voters.grid
        down, across = map(Windows.between_cells, grid.places(tile.rows, tile.columns), grid.shape)
        return down, across


@kernel
def _interpolate(shares: Array, down: Windows, across: Windows, line: Array, out: Bytes) -> None:
    for i in range(len(out)):
        line[:] = 0
        for y in range(down.cells.shape[1]):
            for column in range(len(line)):
                line[column] += down.weights[i, y] * shares[down.cells[i, y], column]
        for j in range(out.shape[1]):
            share = f32(0)
            for x in range(across.cells.shape[1]):
                share += across.weights[j, x] * line[across.cells[j, x]]
            out[i, j] = np.uint8(f32(255) * share + f32(0.5))
