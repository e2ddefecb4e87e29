"""The one form that every image takes once it is read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.base.arrays import Array, Mask, read_only

MAX_PIXELS = 250_000_000


@dataclass(frozen=True, eq=False)
class Image:
    """An upright sRGB image."""

    pixels: Array
    """(height, width, 3), uint8, or uint16 for anything deeper; read-only."""
    included: Mask | None = None
    """(height, width): the pixels that count, or None when all do."""
    alpha: Array | None = None
    """(height, width), straight, of the pixels' dtype, or None when all are opaque."""
    own_pixels: Array | None = None
    """The file's RGB values, shaped like `pixels`, where converting `profile` changed them."""
    profile: bytes | None = None
    """The RGB ICC profile of `own_pixels` or, without those, of `pixels`."""
    display_gain: float = 1.0
    """Brightens a dim camera image on screen, and nowhere else."""
    pixel_size_um: float | None = None
    path: Path | None = None
    planes: tuple[str, ...] = ()
    """Names of the pages, frames or channels to choose from; empty when there is no choice."""
    plane: int = 0
    notes: tuple[str, ...] = ()
    """Sentences for the user about how the file was read."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", read_only(self.pixels))

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def white(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)

    def on_screen(self, colors: Array) -> Array:
        """Colors from 0 to 255, brightened as this image is."""
        return np.asarray(np.minimum(colors * self.display_gain, 255))
