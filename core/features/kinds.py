"""The kinds of feature. Each says what it needs, so that no other code asks which it is."""

import itertools
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.base.arrays import Array, Floats
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.features.color_spaces import SPACES, convert, from_rgb, to_rgb
from core.features.placement import CHANNELS, Placement
from core.images.tiles import Tile

_CUBE_CORNERS = np.array(list(itertools.product((0.0, 255.0), repeat=3)))


class Feature(Protocol):
    @property
    def axes(self) -> tuple[str, ...]: ...

    @property
    def halo(self) -> int:
        """How many pixels it looks at on each side of a pixel."""

    @property
    def by_value_alone(self) -> bool:
        """Whether equal pixels get equal features, wherever they are."""

    @property
    def carries_over(self) -> bool:
        """Whether it means the same on another image."""

    def fill(self, tile: Tile, out: Array) -> None:
        """Write (axes, pixels) float32, row by row."""

    def coordinates(self, placement: Placement) -> Floats: ...


@dataclass(frozen=True)
class ColorFeature:
    space: str

    halo = 0
    by_value_alone = carries_over = True

    @property
    def axes(self) -> tuple[str, ...]:
        return SPACES[self.space].axes

    @property
    def title(self) -> str:
        return SPACES[self.space].title

    def fill(self, tile: Tile, out: Array) -> None:
        convert(tile.flat_values, self.space, out)

    def understands(self, placement: Placement) -> bool:
        return placement.space != CHANNELS

    def coordinates(self, placement: Placement) -> Floats:
        color = np.array([placement.color], np.float64)
        if not self.understands(placement):
            return np.zeros(len(self.axes))
        if (placement.space, self.space) == ("lab", "ab"):
            color = color[:, 1:]
        elif placement.space != self.space:
            color = from_rgb(to_rgb(color, placement.space), self.space)
        return np.asarray(color[0])

    def placement(self, point: Floats) -> Placement:
        return Placement(self.space, tuple(point.tolist()))

    def values(self, points: Floats) -> Floats:
        """The pixel values at these points, on the common scale."""
        return to_rgb(points, self.space)

    def lightness(self, points: Floats, mean_values: Floats | None) -> Floats:
        """Of clusters with these prototypes, and these mean values if they are known."""
        if self.axes[0] == "L*":
            return points[:, 0]
        return from_rgb(self.values(points) if mean_values is None else mean_values, "lab")[:, 0]

    def far_points(self, features: Array) -> Floats:
        """Candidates for a start far from all of these."""
        return from_rgb(_CUBE_CORNERS, self.space) if self.space != "rgb" else _CUBE_CORNERS


@dataclass(frozen=True)
class ChannelFeature:
    """Raw channels, in the file's own units."""

    axes: tuple[str, ...]

    space = CHANNELS
    title = "Channels"
    halo = 0
    by_value_alone = carries_over = True

    def fill(self, tile: Tile, out: Array) -> None:
        values = tile.flat_values
        map_chunks(lambda start, stop: _transpose(values, start, stop, out), len(values))

    def understands(self, placement: Placement) -> bool:
        return not set(self.axes).isdisjoint(placement.channels)

    def coordinates(self, placement: Placement) -> Floats:
        known = dict(zip(placement.channels, placement.color, strict=False))
        return np.array([known.get(name, 0.0) for name in self.axes])

    def placement(self, point: Floats) -> Placement:
        return Placement(CHANNELS, tuple(point.tolist()), channels=self.axes)

    def values(self, points: Floats) -> Floats:
        return points

    def lightness(self, points: Floats, mean_values: Floats | None) -> Floats:
        return np.asarray(points.sum(axis=1))

    def far_points(self, features: Array) -> Floats:
        low, high = features.min(axis=1).astype(float), features.max(axis=1).astype(float)
        return np.stack([low - (high - low) / 2, high + (high - low) / 2])


ValueFeature = ColorFeature | ChannelFeature


@dataclass(frozen=True)
class PositionFeature:
    units_per_pixel: float
    center: tuple[float, float]
    """Where a prototype lies that was given only a color."""

    axes = ("x", "y")
    halo = 0
    by_value_alone = carries_over = False

    def fill(self, tile: Tile, out: Array) -> None:
        x, y = (np.float32(line * self.units_per_pixel) for line in (tile.columns, tile.rows))
        across, down = (row.reshape(tile.shape) for row in out)

        def fill_rows(top: int, bottom: int) -> None:
            across[top:bottom], down[top:bottom] = x, np.asarray(y)[top:bottom, None]

        map_chunks(fill_rows, len(across), 512)

    def coordinates(self, placement: Placement) -> Floats:
        return np.multiply(placement.position or self.center, self.units_per_pixel)


@kernel
def _transpose(values: Array, start: int, stop: int, out: Array) -> None:
    for begin in range(start, stop, 1024):  # A block stays in the cache for all its channels.
        block = values[begin : min(begin + 1024, stop)]
        for channel in range(len(out)):
            row = out[channel, begin:]
            for i in range(len(block)):
                row[i] = block[i, channel]
