"""The one form that every image takes once it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.base.arrays import Array, Floats, Mask, read_only
from core.base.lazy import lazy
from core.images.channels import WHITE, Channel, mixed_colors, mixed_pixels
from core.images.read_options import ReadOptions
from core.images.tiles import Box, Tile

MAX_PIXELS = 250_000_000


@dataclass(frozen=True, eq=False)
class Image:
    """An upright image, of sRGB colors or of raw channels."""

    values: Array
    """What is measured; read-only. Colors are (height, width, 3), uint8 or uint16. Channels are
    (height, width, channels) in the file's units, and may also be float32."""
    included: Mask | None = None
    """(height, width): the pixels that count, or None when all do."""
    alpha: Array | None = None
    """(height, width), straight, of the dtype of `pixels`, or None when all are opaque."""
    channels: tuple[Channel, ...] = ()
    """Empty for a color image."""
    out_of_range: Mask | None = None
    """The pixels that lay far outside the value range, and whose color is therefore not true."""
    own_pixels: Array | None = None
    """The file's RGB values, shaped like `pixels`, where its profile or depth changed them."""
    profile: bytes | None = None
    """The RGB ICC profile of `own_pixels` or, without those, of `pixels`."""
    display_gain: float = 1.0
    """Brightens a dim color image on screen, and nowhere else."""
    pixel_size_um: float | None = None
    """Of these pixels, as the file declares it."""
    downsample: tuple[float, float] = (1.0, 1.0)
    """How many full-resolution pixels one of these spans, across and down."""
    path: Path | None = None
    planes: tuple[str, ...] = ()
    """Names of the pages, frames or channels to choose from; empty when there is no choice."""
    plane: int = 0
    pages: tuple[str, ...] = ()
    """The same without the single channels."""
    page: int = 0
    projected_pages: tuple[int, ...] = ()
    """Those that this is the maximum projection of, if it is one."""
    channel_names: tuple[str, ...] = ()
    """All that this page could give, whether or not they were read."""
    read_as: ReadOptions = field(default_factory=ReadOptions)
    """The options that read another file in just the same way."""
    notes: tuple[str, ...] = ()
    """Sentences for the user about how the file was read."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", read_only(self.values))

    @property
    def height(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def white(self) -> int:
        """The highest level of `pixels`."""
        return 255 if self.values.dtype == np.uint8 else 65535

    @property
    def used_channels(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def unused_channels(self) -> tuple[str, ...]:
        """The file's others, which make no classes but have intensities too."""
        used = {name.casefold() for name in self.used_channels}
        return tuple(name for name in self.channel_names if used and name.casefold() not in used)

    @lazy
    def pixels(self) -> Array:
        """(height, width, 3) sRGB, uint8 or uint16: the colors, or the channels' mixture."""
        return mixed_pixels(self.values, self.channels) if self.channels else self.values

    @lazy
    def layer_pixels(self) -> Array:
        """Shaped like `pixels`, and with the file's own values wherever RGB can hold them."""
        if [channel.color for channel in self.channels] == [
            WHITE
        ] and self.values.dtype.kind == "u":
            return self.values.repeat(3, axis=2)
        return self.pixels if self.own_pixels is None else self.own_pixels

    def read(self, box: Box) -> Tile:
        included, out_of_range = (
            None if mask is None else read_only(mask[box.slices])
            for mask in (self.included, self.out_of_range)
        )
        lines = np.arange(box.top, box.bottom), np.arange(box.left, box.right)
        return Tile(read_only(self.values[box.slices]), *lines, included, out_of_range)

    def whole(self) -> Tile:
        return self.read(Box(0, 0, self.height, self.width))

    def shown_with(self, channels: Sequence[Channel]) -> "Image":
        """With these colors and contrasts, for the channels that they name."""
        chosen = {channel.name: channel for channel in channels}
        shown = tuple(chosen.get(channel.name, channel) for channel in self.channels)
        return self if shown == self.channels else replace(self, channels=shown)

    @property
    def levels_per_unit(self) -> float:
        return 1 if self.channels else self.white / 255

    def on_common_scale(self, values: Array) -> Floats:
        """Its values as they are stored in projects: colors from 0 to 255, and channels raw."""
        return np.asarray(values, np.float64) / self.levels_per_unit

    def colors_of(self, values: Array) -> Floats:
        """The sRGB of values that are on the common scale."""
        return mixed_colors(values, self.channels) if self.channels else np.asarray(values)

    def on_screen(self, colors: Array) -> Array:
        """Colors from 0 to 255, brightened as this image is."""
        return np.asarray(np.minimum(colors * self.display_gain, 255))
