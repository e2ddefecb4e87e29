"""Parts of an image, which are all that features and models ever see of it."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from core.base.arrays import Array, Mask

_SMALLEST_BAND, _LARGEST_BAND = 1 << 16, 1 << 20


class Box(NamedTuple):
    """Pixels from (`left`, `top`) up to, and without, (`right`, `bottom`)."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, halo: int, height: int, width: int) -> "Box":
        """With a halo, as far as an image of this size reaches."""
        top, left = max(self.top - halo, 0), max(self.left - halo, 0)
        return Box(top, left, min(self.bottom + halo, height), min(self.right + halo, width))

    def holds(self, other: "Box") -> bool:
        has_rows = self.top <= other.top and other.bottom <= self.bottom
        return has_rows and self.left <= other.left and other.right <= self.right

    def within(self, outer: "Box") -> "Box":
        """Counted from the corner of `outer`."""
        top, left = outer.top, outer.left
        return Box(self.top - top, self.left - left, self.bottom - top, self.right - left)


@dataclass(frozen=True, eq=False)
class Tile:
    """The pixels where some of an image's rows cross some of its columns."""

    values: Array
    """(rows, columns, channels), contiguous."""
    rows: Array
    columns: Array
    included: Mask | None = None
    out_of_range: Mask | None = None

    @classmethod
    def of_values(cls, values: Array) -> "Tile":
        """(N, channels) values that have no place, for features that need none."""
        return cls(values[None], np.zeros(1, int), np.broadcast_to(0, len(values)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def flat_values(self) -> Array:
        return self.values.reshape(-1, self.values.shape[2])


class TileSource(Protocol):
    """An image that need not be in memory."""

    @property
    def height(self) -> int: ...

    @property
    def width(self) -> int: ...

    def read(self, box: Box) -> Tile: ...


def tile_boxes(source: TileSource, shape: tuple[int, int] | None = None) -> list[Box]:
    """Boxes that cover it, row by row. By default they are bands, which need no copying."""
    height, width = source.height, source.width
    pixels = min(max(height * width // 8, _SMALLEST_BAND), _LARGEST_BAND)
    return grid_boxes(height, width, shape or (max(pixels // width, 1), width))


def grid_boxes(height: int, width: int, shape: tuple[int, int]) -> list[Box]:
    rows, columns = shape
    return [
        Box(top, left, min(top + rows, height), min(left + columns, width))
        for top in range(0, height, rows)
        for left in range(0, width, columns)
    ]
