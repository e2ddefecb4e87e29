"""Cells vote on the class of a pixel or a cell, each by how near, how alike and how sure it is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes, Mask, read_only
from core.base.jit import kernel
from core.models.cut_out.grid import Grid

_REACH = 2
"""No voter is more cells away than this from the cell that a window is anchored to."""
_CELL_TOLERANCE, _PIXEL_TOLERANCE = 4.0, 1.0
"""The squared difference in color, over the local variation, that still counts as alike."""
_MARKED_WEIGHT = 4.0
_SMOOTHING_ROUNDS = 2


class Windows(NamedTuple):
    """For each of some rows or columns, those of the grid that have a say in it."""

    anchors: Array
    cells: Array
    weights: Array

    @classmethod
    def between_cells(cls, places: Array, count: int) -> "Windows":
        """Four cells, with the weights of a cubic B-spline, which leaves no trace of the grid."""
        cells = np.floor(places)[:, None] + np.arange(1 - _REACH, _REACH + 1)
        distances = np.abs(cells - places[:, None])
        outer, inner = 2 - distances, np.maximum(1 - distances, 0)
        weights = (outer * outer * outer - 4 * inner * inner * inner) / 6
        return cls._within(count, np.floor(places), cells, weights)

    @classmethod
    def around_cells(cls, count: int) -> "Windows":
        anchors, offsets = np.arange(count), np.arange(-_REACH, _REACH + 1)
        weights = np.tile(np.exp(-((offsets / _REACH) ** 2)), (count, 1))
        return cls._within(count, anchors, anchors[:, None] + offsets, weights)

    @classmethod
    def _within(cls, count: int, anchors: Array, cells: Array, weights: Array) -> "Windows":
        cells = np.clip(cells, 0, count - 1)
        return cls(anchors.astype(np.uint32), cells.astype(np.uint32), weights.astype(f32))


@dataclass(frozen=True, eq=False)
class Voters:
    grid: Grid
    labels: Bytes
    weights: Array
    contested: Mask
    """Whether another class is within reach of each cell. Elsewhere no vote is needed."""

    @classmethod
    def of(cls, grid: Grid, labels: Bytes, is_marked: Mask) -> "Voters":
        """The cells first vote on each other, which rounds off the corners of superpixels.

        Cells on an edge have little say, so that each joins the side that it resembles more.
        """
        down, across = map(Windows.around_cells, grid.shape)
        axes = grid.colors.shape[2]
        unchanged = read_only(np.eye(axes + 1, axes, dtype=f32))
        voters = cls._with(grid, labels, grid.purity.copy())
        for _ in range(_SMOOTHING_ROUNDS):
            margins = np.ones(grid.shape, f32)
            winners = voters._elect(grid.colors, unchanged, down, across, _CELL_TOLERANCE, margins)
            margins *= grid.purity
            margins[is_marked] = _MARKED_WEIGHT
            voters = cls._with(grid, np.where(is_marked, labels, winners), margins)
        return voters

    def classify(self, values: Array, down: Windows, across: Windows) -> Bytes:
        """The labels of (rows, columns, channels) pixels."""
        no_margins = np.empty((0, 0), f32)
        return self._elect(values, self.grid.projection, down, across, _PIXEL_TOLERANCE, no_margins)

    @classmethod
    def _with(cls, grid: Grid, labels: Bytes, weights: Array) -> "Voters":
        from scipy.ndimage import maximum_filter, minimum_filter

        contested = maximum_filter(labels, 2 * _REACH + 1) != minimum_filter(labels, 2 * _REACH + 1)
        return cls(grid, read_only(labels), weights, contested)

    def _elect(
        self,
        values: Array,
        projection: Array,
        down: Windows,
        across: Windows,
        tolerance: float,
        margins: Array,
    ) -> Bytes:
        winners = np.empty(values.shape[:2], np.uint8)
        cells = self.grid.colors, self.grid.variation, self.labels, self.weights, self.contested
        scratch = np.empty(projection.shape[1], f32), np.zeros(256, f32)
        inputs = read_only(values), projection, down, across, *cells, f32(tolerance), *scratch
        _vote(*inputs, winners, margins)
        return winners


@kernel
def _vote(
    values: Array,
    projection: Array,
    down: Windows,
    across: Windows,
    colors: Array,
    variation: Array,
    labels: Bytes,
    weights: Array,
    contested: Mask,
    tolerance: f32,
    color: Array,
    votes: Array,
    winners: Bytes,
    margins: Array,
) -> None:
    """Unless `margins` is empty, it gets the winner's share of the votes, less all the others'."""
    channels, size = values.shape[2], down.cells.shape[1]
    for i in range(len(winners)):
        row_labels, row_contested = labels[down.anchors[i]], contested[down.anchors[i]]
        for j in range(winners.shape[1]):
            winner = row_labels[across.anchors[j]]
            if row_contested[across.anchors[j]]:
                for axis in range(len(color)):
                    level = projection[channels, axis]
                    for channel in range(channels):
                        level += f32(values[i, j, channel]) * projection[channel, axis]
                    color[axis] = level
                alike = tolerance * variation[down.anchors[i], across.anchors[j]] + f32(1e-6)
                most = total = f32(0)
                for y in range(size):
                    for x in range(size):
                        row, column = down.cells[i, y], across.cells[j, x]
                        unlike = alike
                        for axis in range(len(color)):
                            step = color[axis] - colors[row, column, axis]
                            unlike += step * step
                        near = down.weights[i, y] * across.weights[j, x]
                        vote = near * weights[row, column] / (unlike * unlike)
                        label = labels[row, column]
                        votes[label] += vote
                        total += vote
                        if votes[label] > most:
                            most, winner = votes[label], label
                for y in range(size):
                    for x in range(size):
                        votes[labels[down.cells[i, y], across.cells[j, x]]] = 0
                if len(margins) and total > 0:
                    margins[i, j] = max(2 * most / total - 1, 0.01)
            winners[i, j] = winner
