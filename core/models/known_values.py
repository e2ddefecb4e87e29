"""Which pixel values are like those that were learned on. All others stay unclassified."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Mask
from core.base.lazy import lazy
from core.base.parallel import map_chunks
from core.clustering.kernels import nearest_squared
from core.errors import UserError
from core.features.color_spaces import convert

CELLS = 32**3
"""Colors are known by cells of a grid, with 32 levels each of red, green and blue."""
MARGIN = 15.0
"""How far beyond the learned values one is still known: in L*a*b*, or in percent of the range."""


@dataclass(frozen=True)
class KnownValues:
    color_cells: bytes = b""
    """For a color model: a compressed bit for each cell."""
    channel_ranges: tuple[tuple[float, float], ...] = ()
    """For a model of channels: the lowest and highest known value of each."""

    @classmethod
    def of_colors(cls, seen: Sequence[Mask]) -> "KnownValues":
        """From each image's `seen_cells`."""
        lab = convert(cell_corners() + 4, "lab")
        known = nearest_squared(lab, lab[:, np.logical_or.reduce(seen)].T) <= MARGIN**2
        return cls(zlib.compress(np.packbits(known).data))

    @classmethod
    def of_channels(cls, extremes: Sequence[Array]) -> "KnownValues":
        """From each image's lowest and highest values. Distances mix the channels' units, so
        they all get the margin of the widest."""
        low, high = np.min(extremes, axis=(0, 1)).astype(float), np.max(extremes, axis=(0, 1))
        margin = MARGIN / 100 * ((high - low).max() or abs(high).max())
        return cls(channel_ranges=tuple(map(tuple, np.c_[low - margin, high + margin].tolist())))

    def require_fit(self, channels: int) -> None:
        if len(self.channel_ranges) != channels:
            raise UserError("The known values do not fit the channels.")
        if not channels:
            _ = self.cells

    def or_known_after(self, gains: Sequence[Array]) -> "KnownValues":
        """Also the values that would be known if they were multiplied by any of these."""
        if self.channel_ranges:
            ends = np.array(self.channel_ranges)
            ends = np.hstack([ends, *(ends / np.reshape(gain, (-1, 1)) for gain in gains)])
            return KnownValues(
                b"", tuple(zip(ends.min(1).tolist(), ends.max(1).tolist(), strict=True))
            )
        colors = (np.minimum((cell_corners() + 4) * gain, 255).astype(np.uint8) for gain in gains)
        known = np.logical_or.reduce([self.cells, *map(self.contains, colors)])
        return KnownValues(zlib.compress(np.packbits(known).data))

    @lazy
    def cells(self) -> Mask:
        try:
            bits = zlib.decompressobj().decompress(self.color_cells, CELLS)
        except zlib.error:
            bits = b""
        if len(bits) * 8 != CELLS:
            raise UserError("The known colors are incomplete.")
        return np.unpackbits(np.frombuffer(bits, np.uint8)).view(np.bool_)

    def kept(self, labels: Bytes, values: Array) -> Bytes:
        """The labels of (N, channels) values, with UNCLASSIFIED for those that are not known."""
        return np.maximum(
            labels, ~self.contains(values).reshape(labels.shape) * np.uint8(UNCLASSIFIED)
        )

    def contains(self, values: Array) -> Mask:
        """For each of (N, channels) values."""
        if not self.channel_ranges:
            return self.cells.take(_cell_numbers(values))
        known = np.ones(len(values), np.bool_)
        for channel, (low, high) in zip(values.T, self.channel_ranges, strict=True):
            known &= (channel >= np.float32(low)) & (channel <= np.float32(high))
        return known


def cell_corners() -> Array:
    """The darkest 8-bit color of each cell."""
    return np.indices((32, 32, 32), np.uint8).reshape(3, -1).T * np.uint8(8)


def seen_cells(rgb: Array) -> Mask:
    seen = np.zeros(CELLS, np.bool_)
    map_chunks(lambda start, stop: seen.put(_cell_numbers(rgb[start:stop]), True), len(rgb))
    return seen


def _cell_numbers(rgb: Array) -> Array:
    """Red · 1024 + green · 32 + blue."""
    levels = (rgb >> 8 * rgb.itemsize - 5).astype(np.uint16)
    return np.asarray(levels[:, 0] << 10 | levels[:, 1] << 5 | levels[:, 2])
