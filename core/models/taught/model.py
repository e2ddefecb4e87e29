"""The taught networks, applied to any pixels of one image."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from core.base.arrays import Array, Bytes
from core.base.parallel import map_items
from core.images.tiles import Box, Tile
from core.models.known_values import KnownValues
from core.models.taught.context import context_of
from core.models.taught.network import Network, decided
from core.models.taught.pyramid import GRID
from core.models.taught.surroundings import Surroundings

LEAD_STEPS = 32
_COARSEST_STEP = 4
_DOUBTFUL_LEAD = 3
"""Networks are too sure of themselves away from their examples, so this is generous."""


@dataclass(frozen=True, eq=False)
class TaughtModel:
    """It reads its own surroundings, so a tile says only which pixels are wanted."""

    surroundings: Surroundings
    labels: Bytes
    """Of the networks' outputs."""
    first: Network
    second: Network | None = None
    """Without it, the model is a quick draft, and takes the nearest pixel that it has done."""
    known: KnownValues | None = None
    verdicts: Array | None = None
    """If given, (height, width, 2) bytes, in which `classify` notes each pixel's best label and
    that label's lead, in LEAD_STEPS."""
    close_calls: list[int] = field(default_factory=list)
    """For each tile that was classified, how many pixels had a lead of less than 1."""

    halo = 0

    def classify(self, tile: Tile) -> Bytes:
        both = self._mapped(tile, _verdict, "<u2")
        if self.verdicts is not None:
            self.verdicts.view("<u2")[..., 0][np.ix_(tile.rows, tile.columns)] = both
        labels, is_close = both.astype(np.uint8), both < LEAD_STEPS << 8
        is_close &= True if tile.included is None else tile.included
        self.close_calls.append(int(np.count_nonzero(is_close)))
        return self.known.kept(labels, tile.flat_values) if self.known else labels

    def doubt(self, tile: Tile) -> Bytes:
        """From 0, for sure, to 255, for a toss-up or a value unlike any that was taught."""
        doubt = self._mapped(
            tile, lambda _, lead: (255 * np.exp(-lead / _DOUBTFUL_LEAD)).astype(np.uint8)
        )
        return self.known.kept(doubt, tile.flat_values) if self.known else doubt

    def _mapped(
        self, tile: Tile, result: Callable[[Bytes, Array], Array], dtype: str = "u1"
    ) -> Array:
        """`result` of each pixel's best label and its lead."""
        out, surroundings = np.empty(tile.shape, dtype), self.surroundings

        def fill(box: Box) -> None:
            rows = slice(*tile.rows.searchsorted((box.top, box.bottom)))
            columns = slice(*tile.columns.searchsorted((box.left, box.right)))
            if out[rows, columns].size:
                y, x = map(surroundings.zoomed, (tile.rows[rows], tile.columns[columns]))
                out[rows, columns] = self._in_box(box, y, x, result, dtype)

        map_items(fill, surroundings.tiles())
        return out

    def _in_box(
        self,
        box: Box,
        rows: Array,
        columns: Array,
        result: Callable[[Bytes, Array], Array],
        dtype: str,
    ) -> Array:
        pyramid = self.surroundings.pyramid(box)
        rows, row_order = np.unique(rows - pyramid.box.top, return_inverse=True)
        columns = columns - pyramid.box.left
        gap = (
            1 if self.second else min(max(int(np.ptp(columns)) // len(columns), 1), _COARSEST_STEP)
        )
        done = range(columns[0] // GRID * GRID, columns[-1] + 1, 1 << gap.bit_length() - 1)
        out = np.empty((len(rows), len(done)), dtype)

        def receive(some: slice, scores: Array) -> None:
            out[some] = result(*decided(scores, self.labels))

        context = context_of(self.first, pyramid) if self.second else ()
        (self.second or self.first).score_rows(pyramid, context, rows, done, receive)
        return np.asarray(
            out.take(row_order, axis=0).take((columns - done.start) // done.step, axis=1)
        )


def _verdict(best: Bytes, lead: Array) -> Array:
    return np.asarray(np.minimum(lead * LEAD_STEPS, 255).astype(np.uint16) << 8 | best)
