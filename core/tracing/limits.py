"""Simplifying a rank map that has more detail than a vector editor can handle."""

import math
from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Bytes
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.regions.specks import absorb_specks
from core.tracing.loops import Loops, count_edges, find_loops

MAX_SHAPES = 20_000
"""And as many holes."""
MAX_EDGES = 1_500_000
"""The length of all borders, in pixel sides. It bounds the time, the memory and the file's size."""


class Simplified(NamedTuple):
    loops: Loops
    cell: int
    """How many of the image's pixels one of the loops' spans."""
    least_area: int
    """In the image's pixels: smaller patches were absorbed. It is 1 if nothing changed."""


def loops_within_limits(ranks: Bytes) -> Simplified:
    cell, coarse, least_cells = 1, ranks, 1
    while (edges := count_edges(coarse)) > MAX_EDGES:
        # Noise loses edges as the square of the cell, and long borders only in proportion.
        cell = max(cell + 1, round(cell * math.sqrt(edges / MAX_EDGES)))
        coarse = _coarser(ranks, cell)
    loops = find_loops(coarse)
    while largest_to_go := max(_first_too_many(loops.areas), _first_too_many(-loops.areas)):
        least_cells = max(largest_to_go + 1, least_cells + 1 + least_cells // 4)
        coarse = absorb_specks(coarse, least_cells)
        loops = find_loops(coarse)
    return Simplified(loops, cell, least_cells * cell**2)


def _first_too_many(areas: Array) -> int:
    """The largest area after the first MAX_SHAPES, or 0."""
    return max(int(np.sort(areas)[-MAX_SHAPES - 1]), 0) if len(areas) > MAX_SHAPES else 0


def _coarser(ranks: Bytes, cell: int) -> Bytes:
    coarse = np.empty([-(-size // cell) for size in ranks.shape], np.uint8)

    def work(top: int, bottom: int) -> None:
        _commonest(ranks[top * cell :], cell, np.zeros(256, np.int32), coarse[top:bottom])

    map_chunks(work, len(coarse), 64)
    return coarse


@kernel
def _commonest(ranks: Bytes, cell: int, votes: Array, out: Bytes) -> None:
    height, width = ranks.shape
    for row in range(len(out)):
        top, bottom = row * cell, min((row + 1) * cell, height)
        for column in range(out.shape[1]):
            left, right = column * cell, min((column + 1) * cell, width)
            best = 0
            for y in range(top, bottom):
                for x in range(left, right):
                    votes[ranks[y, x]] += 1
                    best = max(best, votes[ranks[y, x]] << 8 | ranks[y, x])
            out[row, column] = best & 255
            for y in range(top, bottom):
                for x in range(left, right):
                    votes[ranks[y, x]] = 0
