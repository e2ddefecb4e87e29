"""Marked pixels, reduced to marked cells."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Mask, read_only
from core.base.jit import kernel
from core.images.image import Image
from core.models.cut_out.grid import Grid, inclusion, projected


class Marks(NamedTuple):
    classes: Array
    """The labels that have marks, in order."""
    cells: Array
    """Flat indices into the grid. A cell may have marks of several classes."""
    indices: Array
    """Into `classes`, for each of `cells`."""


def marks_on(
    grid: Grid, image: Image, rows: Array, columns: Array, labels: Array, count: int
) -> Marks:
    """Each cell that a stroke touches is marked, however thin the stroke.

    Where the cell lies mostly across an edge from the stroke, the mark goes to a neighbor on the
    stroke's side, or it would teach the wrong color.
    """
    if not len(rows) == len(columns) == len(labels):
        raise ValueError("Each marked pixel needs a row, a column and a label.")
    places = grid.places(np.arange(image.height), np.arange(image.width))
    row_cells, column_cells = (np.rint(place).astype(np.intp) for place in places)
    last_pixels = np.zeros((count, *grid.shape), np.uint32)
    marked = (read_only(np.asarray(part, np.intp)) for part in (rows, columns, labels))
    rows, columns, labels = marked
    if not _note(rows, columns, labels, inclusion(image), row_cells, column_cells, last_pixels):
        raise ValueError("A marked pixel lies outside the image, or has an unknown label.")
    noted = np.flatnonzero(last_pixels > 0)
    labels, cells = np.divmod(noted, grid.included.size)
    pixels = image.values.reshape(-1, image.values.shape[2])
    colors = projected(pixels.take(last_pixels.ravel()[noted] - 1, axis=0), grid.projection)
    _move_to_like_cells(colors, grid.colors, grid.variation, cells)
    has_marks = np.bincount(labels, minlength=count) > 0
    return Marks(np.flatnonzero(has_marks), cells, (np.cumsum(has_marks) - 1)[labels])


@kernel
def _note(
    rows: Array,
    columns: Array,
    labels: Array,
    included: Mask,
    row_cells: Array,
    column_cells: Array,
    last_pixels: Array,
) -> bool:
    """Keeps each label's last pixel in each cell, counted from 1. False if a mark is invalid."""
    height, width = len(row_cells), len(column_cells)
    for i in range(len(rows)):
        row, column, label = rows[i], columns[i], labels[i]
        if not (0 <= row < height and 0 <= column < width and 0 <= label < len(last_pixels)):
            return False
        if len(included) == 0 or included[row, column]:
            place = label, row_cells[row], column_cells[column]
            last_pixels[place] = max(last_pixels[place], row * width + column + 1)
    return True


@kernel
def _move_to_like_cells(colors: Array, cell_colors: Array, variation: Array, cells: Array) -> None:
    height, width, axes = cell_colors.shape
    for i in range(len(cells)):
        own_row, own_column = divmod(cells[i], width)
        least = np.inf
        for row in range(max(own_row - 1, 0), min(own_row + 2, height)):
            for column in range(max(own_column - 1, 0), min(own_column + 2, width)):
                steps = abs(row - own_row) + abs(column - own_column)
                cost = steps * (0.25 * variation[own_row, own_column] + 1e-6)
                for axis in range(axes):
                    cost += (colors[i, axis] - cell_colors[row, column, axis]) ** 2
                if cost < least:
                    least, cells[i] = cost, row * width + column
