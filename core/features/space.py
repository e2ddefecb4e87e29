"""The space that prototypes live in: a color space, and maybe position on one image."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats, Mask, aligned_rows
from core.base.parallel import map_chunks
from core.clustering.settings import Placement, Settings
from core.features.color_spaces import SPACES, convert, from_rgb, to_rgb
from core.images.image import Image


@dataclass(frozen=True)
class FeatureSpace:
    space: str
    position: float = 0.0
    width: int = 1
    height: int = 1

    @classmethod
    def of(cls, image: Image, settings: Settings) -> "FeatureSpace":
        return cls(settings.space, settings.position, image.width, image.height)

    @property
    def color_axes(self) -> int:
        return len(SPACES[self.space].axes)

    @property
    def dimensions(self) -> int:
        return self.color_axes + 2 * bool(self.position)

    @property
    def units_per_pixel(self) -> float:
        return self.position * SPACES[self.space].range / max(self.width, self.height)

    def features(
        self, rgb: Array, rows: Array, columns: Array, included: Mask | None = None
    ) -> Array:
        """(dimensions, N) features of the N colors at the included points of a grid, row by row."""
        features = aligned_rows(self.dimensions, len(rgb))
        convert(rgb, self.space, features[: self.color_axes])
        if self.position:
            x, y = ((line * self.units_per_pixel).astype(np.float32) for line in (columns, rows))
            for out, line in zip(features[-2:], (x, y[:, None]), strict=True):
                _fill(out, np.broadcast_to(line, (len(y), len(x))), included)
        return features

    def prototype(self, placement: Placement) -> Floats:
        color = np.array([placement.color], np.float64)
        if (placement.space, self.space) == ("lab", "ab"):
            color = color[:, 1:]
        elif placement.space != self.space:
            color = from_rgb(to_rgb(color, placement.space), self.space)
        center = (self.width - 1) / 2, (self.height - 1) / 2
        position = np.multiply(placement.position or center, self.units_per_pixel)
        return np.append(color[0], position)[: self.dimensions]

    def prototypes(self, placed: tuple[Placement, ...]) -> Floats:
        return np.array([self.prototype(one) for one in placed]).reshape(-1, self.dimensions)

    def placement(self, prototype: Floats, locked: bool = False) -> Placement:
        color = tuple(prototype[: self.color_axes].tolist())
        return Placement(self.space, color, self.pixel_position(prototype), locked)

    def pixel_position(self, prototype: Floats) -> tuple[float, float] | None:
        if not self.position:
            return None
        x, y = prototype[-2:] / self.units_per_pixel
        return float(x), float(y)

    def rgb(self, prototypes: Floats) -> Floats:
        """The prototypes' own colors, from 0 to 255."""
        return to_rgb(prototypes[:, : self.color_axes], self.space)


def pixel_placement(image: Image, x: int, y: int) -> Placement:
    """A prototype exactly on one pixel."""
    rgb = image.pixels[y, x] / (image.white / 255)
    return Placement("rgb", tuple(rgb.tolist()), (float(x), float(y)))


def _fill(out: Array, grid: Array, included: Mask | None) -> None:
    if included is not None:
        out[:] = grid[included]
        return
    rows = out.reshape(grid.shape)
    map_chunks(lambda top, bottom: np.copyto(rows[top:bottom], grid[top:bottom]), len(grid), 512)
