"""The pyramids of an image's tiles, at the pixel size that a model works with."""

import math
from dataclasses import dataclass, field

import numpy as np
import PIL.Image

from core.base.arrays import Array, Floats, read_only
from core.images.tiles import Box, TileSource, tile_boxes
from core.models.prototypes import with_gain
from core.models.taught.context import CONTEXT_HALO
from core.models.taught.pyramid import GRID, HALO, Planes, Pyramid

_BLOCKS_PER_TILE = 2
_MANY_PLANES = 8
_BLOCK_SIDE = 512
_SAME_SIZE = 0.03
MIN_ZOOM, MAX_ZOOM = 1 / 8, 4


def zoom_for(image_um: float | None, model_um: float | None) -> float:
    """How much to enlarge an image, so that its pixels have the size that a model learned on."""
    zoom = image_um / model_um if image_um and model_um else 1
    return 1 if abs(zoom - 1) < _SAME_SIZE else min(max(zoom, MIN_ZOOM), MAX_ZOOM)


def block_side(planes: Planes, zoom: float) -> int:
    """Of the parts of a tile that examples are kept by. Many channels need more memory."""
    return math.ceil(_BLOCK_SIDE / max(zoom, 0.25) / (2 if planes.count > _MANY_PLANES else 1))


@dataclass(frozen=True, eq=False)
class Surroundings:
    source: TileSource
    planes: Planes
    zoom: float = 1
    gain: Floats | None = None
    """What each channel is multiplied by first, to balance the lighting."""
    kept_bytes: int = 0
    """How much memory may hold pyramids for the next model, as when strokes are being added."""
    _kept: dict[Box, Pyramid] = field(default_factory=dict)

    @property
    def tile_shape(self) -> tuple[int, int]:
        return (_BLOCKS_PER_TILE * block_side(self.planes, self.zoom),) * 2

    def tiles(self) -> list[Box]:
        return tile_boxes(self.source, self.tile_shape)

    def zoomed(self, lines: Array) -> Array:
        """The rows or columns of the enlarged image that these of the source lie on."""
        return lines if self.zoom == 1 else ((lines + 0.5) * self.zoom).astype(np.int64)

    def reach(self, box: Box) -> Box:
        """What the classes of the source's `box` need of a pyramid."""
        top, left, last_row, last_column = self.zoomed(np.subtract(box, (0, 0, 1, 1))).tolist()
        starts = (line // GRID * GRID for line in (top, left))
        ends = (line // GRID * GRID + GRID for line in (last_row, last_column))
        return Box(*starts, *ends).grown(CONTEXT_HALO, *self._zoomed_shape)

    def pyramid(self, tile: Box) -> Pyramid:
        """Of one of the `tiles`."""
        if pyramid := self._kept.get(tile):
            return pyramid
        inner = self.reach(tile)
        outer = inner.grown(HALO, *self._zoomed_shape)
        values = self._values(outer)
        values = values if self.gain is None else with_gain(values, self.gain)
        pyramid = Pyramid.of(values, outer, self.planes).cropped(inner)
        size = pyramid.values.nbytes + sum(level.planes.nbytes for level in pyramid.levels)
        if size * (len(self._kept) + 1) <= self.kept_bytes:
            self._kept[tile] = pyramid
        return pyramid

    def keep_what_fits(self) -> None:
        for tile in self.tiles():
            if self.pyramid(tile) is not self._kept.get(tile):
                return

    @property
    def _zoomed_shape(self) -> tuple[int, int]:
        height, width = self.zoomed(np.array([self.source.height, self.source.width]) - 1) + 1
        return int(height), int(width)

    def _values(self, box: Box) -> Array:
        if self.zoom == 1:
            return self.source.read(box).values
        size = self.source.height, self.source.width
        exact = np.minimum(np.divide(box, self.zoom), size * 2)
        read = Box(*exact.astype(int).tolist()).grown(math.ceil(1 / self.zoom) + 2, *size)
        top, left, bottom, right = (exact - read[:2] * 2).tolist()
        values = self.source.read(read).values
        channels = [
            PIL.Image.fromarray(channel.astype(np.float32)).resize(
                box.shape[::-1], PIL.Image.Resampling.BILINEAR, (left, top, right, bottom)
            )
            for channel in np.moveaxis(values, 2, 0)
        ]
        resized = np.dstack([np.asarray(channel) for channel in channels])
        return read_only(
            resized if values.dtype.kind == "f" else resized.round().astype(values.dtype)
        )
