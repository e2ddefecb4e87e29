"""The model that gives each pixel of flat artwork to a fill."""

from dataclasses import dataclass

from core.artwork.unmixing import HALO, unmix
from core.base.arrays import Bytes, Floats
from core.errors import UserError
from core.images.tiles import Tile


@dataclass(frozen=True, eq=False)
class FlatModel:
    """An anti-aliased pixel goes to the fill around it that has most of it. A hairline, which has
    most of none, keeps the pixels along its middle."""

    fills: Floats
    """(K, 3), from 0 to 255."""
    halo = HALO

    def classify(self, tile: Tile) -> Bytes:
        if tile.values.shape[2] != 3 or tile.values.dtype.kind != "u":
            raise UserError("Flat artwork needs a color picture, and this one has raw channels.")
        labels = unmix(tile.values, tile.included, self.fills).labels
        if tile.included is not None:
            labels *= tile.included
        return labels
