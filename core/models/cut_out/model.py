"""Labels pixels from the classes of a grid's cells, with borders on the image's own edges."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes, Mask, read_only
from core.base.jit import kernel
from core.images.tiles import Tile
from core.models.cut_out.grid import MOST_FEATURES, Grid

_WINDOW = 4
"""Cells across, of those that vote on a pixel."""
_LIKENESS = 0.3


@dataclass(frozen=True, eq=False)
class CutOutModel:
    """The cells around a pixel vote on it, each by how near, how alike and how sure it is."""

    grid: Grid
    labels: Bytes
    margins: Array
    """By how much each cell's class is likelier than the next, from 0 to 1."""
    contested: Mask
    """Whether the window whose second cell this is holds several classes."""
    doubts: Array
    halo = 0

    @classmethod
    def of(cls, grid: Grid, labels: Array, margins: Array, doubts: Array) -> "CutOutModel":
        """From one label, margin and doubt for each cell."""
        from scipy.ndimage import maximum_filter, minimum_filter

        labels = labels.astype(np.uint8).reshape(grid.shape)
        highest, lowest = (
            extreme(labels, _WINDOW, mode="nearest", origin=-1)
            for extreme in (maximum_filter, minimum_filter)
        )
        margins, doubts = (part.astype(f32).reshape(grid.shape) for part in (margins, doubts))
        return cls(grid, *map(read_only, (labels, margins, highest != lowest, doubts)))

    def classify(self, tile: Tile) -> Bytes:
        labels = np.empty(tile.shape, np.uint8)
        cells = self.grid.features, self.labels, self.margins, self.contested
        scratch = np.empty(MOST_FEATURES, f32), np.zeros(256, f32)
        pixels = read_only(tile.values), self.grid.projection
        _vote(*pixels, *self._windows(tile), *cells, *scratch, labels)
        return labels

    def doubt(self, tile: Tile) -> Bytes:
        """From 0 where the class is sure to 255 where it is a toss-up."""
        doubts = np.empty(tile.shape, np.uint8)
        _interpolate(*self._windows(tile), self.doubts, np.empty(self.grid.shape[1], f32), doubts)
        return doubts

    def _windows(self, tile: Tile) -> tuple[Array, Array, Array, Array]:
        down, across = self.grid.shape
        rows = _spline_window(tile.rows, self.grid.height, down)
        return *rows, *_spline_window(tile.columns, self.grid.width, across)


def _spline_window(lines: Array, pixels: int, cells: int) -> tuple[Array, Array]:
    """For each row or column, the four nearest of the grid, and their cubic B-spline weights."""
    place = np.clip((np.asarray(lines) + 0.5) * (cells / pixels) - 0.5, 0, cells - 1)[:, None]
    nearest = np.floor(place) + np.arange(-1, _WINDOW - 1)
    distance = np.abs(nearest - place)
    outer, inner = 2 - distance, np.maximum(1 - distance, 0)
    weights = (outer * outer * outer - 4 * inner * inner * inner) / 6
    return np.clip(nearest, 0, cells - 1).astype(np.uint32), weights.astype(f32)


@kernel
def _vote(
    values: Array,
    projection: Array,
    rows: Array,
    row_weights: Array,
    columns: Array,
    column_weights: Array,
    features: Array,
    labels: Bytes,
    margins: Array,
    contested: Mask,
    pixel: Array,
    votes: Array,
    out: Bytes,
) -> None:
    channels, axes = values.shape[2], features.shape[2]
    for i in range(len(rows)):
        row_labels, row_contested = labels[rows[i, 1]], contested[rows[i, 1]]
        for j in range(len(columns)):
            winner = row_labels[columns[j, 1]]
            if row_contested[columns[j, 1]]:
                for axis in range(axes):
                    total = projection[channels, axis]
                    for channel in range(channels):
                        total += values[i, j, channel] * projection[channel, axis]
                    pixel[axis] = total
                most = f32(0)
                for down in range(_WINDOW):
                    for across in range(_WINDOW):
                        row, column = rows[i, down], columns[j, across]
                        unlike = f32(_LIKENESS**2)
                        for axis in range(axes):
                            unlike += (pixel[axis] - features[row, column, axis]) ** 2
                        near = row_weights[i, down] * column_weights[j, across]
                        label = labels[row, column]
                        votes[label] += near * margins[row, column] / (unlike * unlike)
                        if votes[label] > most:
                            most, winner = votes[label], label
                for down in range(_WINDOW):
                    for across in range(_WINDOW):
                        votes[labels[rows[i, down], columns[j, across]]] = 0
            out[i, j] = winner


@kernel
def _interpolate(
    rows: Array,
    row_weights: Array,
    columns: Array,
    column_weights: Array,
    shares: Array,
    line: Array,
    out: Bytes,
) -> None:
    for i in range(len(rows)):
        line[:] = 0
        for down in range(_WINDOW):
            for column in range(len(line)):
                line[column] += row_weights[i, down] * shares[rows[i, down], column]
        for j in range(len(columns)):
            share = f32(0)
            for across in range(_WINDOW):
                share += column_weights[j, across] * line[columns[j, across]]
            out[i, j] = np.uint8(f32(255) * share + f32(0.5))
