"""The one way from pixels to labels: a model, applied a tile at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes, read_only
from core.base.label_maps import count_labels
from core.base.parallel import map_items
from core.images.tiles import Box, Tile, TileSource, tile_boxes


class Model(Protocol):
    @property
    def halo(self) -> int:
        """How many pixels on each side of a pixel its class depends on."""

    def classify(self, tile: Tile) -> Bytes:
        """Each pixel's class, or UNCLASSIFIED. What excluded pixels get does not matter."""


@dataclass(frozen=True, eq=False)
class LookupModel:
    """A model made of a function, such as one that looks up labels computed earlier."""

    classify: Callable[[Tile], Bytes]
    halo: int = 0


def label_tile(model: Model, tile: Tile) -> Bytes:
    labels = model.classify(tile)
    if tile.out_of_range is not None:
        labels = np.maximum(labels, tile.out_of_range * np.uint8(UNCLASSIFIED))
    if tile.included is not None:
        labels = labels | ~tile.included * np.uint8(EXCLUDED)
    return labels


def label_image(
    model: Model, image: TileSource, tile_shape: tuple[int, int] | None = None
) -> tuple[Bytes, Array]:
    """The (height, width) labels, and how many pixels have each of the 256."""
    labels = np.empty((image.height, image.width), np.uint8)

    def label_box(box: Box) -> Array:
        outer = box.grown(model.halo, image.height, image.width)
        part = label_tile(model, image.read(outer))[box.within(outer).slices]
        labels[box.slices] = part
        return count_labels(part)

    counts = np.sum(map_items(label_box, tile_boxes(image, tile_shape)), axis=0)
    return read_only(labels), counts
