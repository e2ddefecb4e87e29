"""Joins a grid's cells into a few thousand connected superpixels of like color."""

import numpy as np

from core.base.arrays import Array
from core.base.jit import kernel

_MOST_SUPERPIXELS = 3000
_COMPACTNESS = 5.0
"""The difference in color that counts as much as the image's size does in position."""
_FIRST_LIMIT, _LIMIT_GROWTH = 1e-3, 1.6


def neighboring_cells(shape: tuple[int, int]) -> tuple[Array, Array]:
    """The flat indices of both cells of each pair that shares a side."""
    cells = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    first = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    return first, np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])


def cell_positions(shape: tuple[int, int]) -> Array:
    """(cells, 2), in a unit that gives the grid an area of 1."""
    return np.indices(shape, np.float32).reshape(2, -1).T / np.float32(np.prod(shape) ** 0.5)


def superpixels(colors: Array) -> Array:
    """Each cell's superpixel, flat and numbered from 0.

    Neighbors merge while that adds little variance (Ward's criterion), under a rising limit.
    Unlike SLIC's, these superpixels follow thin shapes, and are small where there is detail.
    """
    shape = colors.shape[:2]
    count = shape[0] * shape[1]
    means = np.hstack([colors.reshape(count, -1), _COMPACTNESS * cell_positions(shape)])
    means = np.ascontiguousarray(means, np.float32)
    first, second = neighboring_cells(shape)
    parents, sizes = np.arange(count, dtype=np.int32), np.ones(count, np.float32)
    _merge(first, second, means, sizes, parents, _MOST_SUPERPIXELS, _FIRST_LIMIT, _LIMIT_GROWTH)
    return np.asarray((np.cumsum(parents == np.arange(count), dtype=np.int32) - 1)[parents])


@kernel
def _root(parents: Array, cell: int) -> int:
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@kernel
def _merge(
    first: Array,
    second: Array,
    means: Array,
    sizes: Array,
    parents: Array,
    wanted: int,
    limit: float,
    growth: float,
) -> None:
    remaining, pairs = len(parents), len(first)
    while remaining > wanted and limit < np.inf:
        kept = 0
        for pair in range(pairs):
            a, b = _root(parents, first[pair]), _root(parents, second[pair])
            if a == b or (kept and first[kept - 1] == a and second[kept - 1] == b):
                continue
            squared = np.float32(0)
            for axis in range(means.shape[1]):
                squared += (means[a, axis] - means[b, axis]) ** 2
            size = sizes[a] + sizes[b]
            if squared * sizes[a] * sizes[b] < limit * size:
                for axis in range(means.shape[1]):
                    means[a, axis] += (means[b, axis] - means[a, axis]) * (sizes[b] / size)
                parents[b], sizes[a] = a, size
                remaining -= 1
            else:
                first[kept], second[kept] = a, b
                kept += 1
        pairs = kept
        limit *= growth
    for cell in range(len(parents)):
        parents[cell] = _root(parents, cell)
