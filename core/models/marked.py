"""A model whose labels give way to the strokes that lie on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes
from core.images.tiles import Tile
from core.models.model import Model
from core.models.taught.model import TaughtModel
from core.models.teaching import UNMARKED, Teaching
from core.regions.strokes import Stroke, full_lines, paint


class DoubtingModel(Model, Protocol):
    def doubt(self, tile: Tile) -> Bytes:
        """From 0, for sure, to 255."""


@dataclass(frozen=True, eq=False)
class MarkedModel:
    model: DoubtingModel | None
    """None until there are enough strokes to learn from."""
    teaching: Teaching
    strokes: Sequence[Stroke]
    downsample: tuple[float, float]

    halo = 0

    @property
    def verdicts(self) -> Array | None:
        return self.model.verdicts if isinstance(self.model, TaughtModel) else None

    def classify(self, tile: Tile) -> Bytes:
        unknown = np.full(tile.shape, UNCLASSIFIED, np.uint8)
        labels = self.model.classify(tile) if self.model else unknown
        marks = self._marks(tile)
        return labels if marks is None else np.where(marks == UNMARKED, labels, marks)

    def doubt(self, tile: Tile) -> Bytes:
        doubt = self.model.doubt(tile) if self.model else np.zeros(tile.shape, np.uint8)
        marks = self._marks(tile)
        return doubt if marks is None else doubt * (marks == UNMARKED)

    def _marks(self, tile: Tile) -> Bytes | None:
        lines = full_lines(tile.rows, tile.columns, self.downsample)
        strokes = [one for one in self.strokes if not one.is_seed and one.reaches(*lines)]
        if not strokes:
            return None
        blank = np.full(tile.shape, UNMARKED, np.uint8)
        return paint(strokes, self.teaching.labels_of(strokes), *lines, blank)
