"""A point that the user chose, kept in a form that survives a change of features."""

from dataclasses import dataclass

from core.base.checks import require_choice, require_range
from core.errors import UserError
from core.features.color_spaces import SPACES
from core.images.channels import unmixed
from core.images.image import Image
from core.images.srgb import Rgb

CHANNELS = "channels"
"""Stands for a color space where raw channels are clustered."""
TEXTURE_AXES = 6


@dataclass(frozen=True)
class TexturePlace:
    """A texture, told by pixels that have it. The axes change with the size and the exclusions,
    so coordinates alone would lose their meaning."""

    pixels: tuple[tuple[int, int], ...]
    """Their x and y."""
    offset: tuple[float, ...]
    """From the median of their textures, along each axis."""

    def __post_init__(self) -> None:
        if len(self.offset) != TEXTURE_AXES:
            raise UserError(f"{self.offset} is not a texture.")


@dataclass(frozen=True)
class Placement:
    space: str
    """A color space, or CHANNELS."""
    color: tuple[float, ...]
    position: tuple[float, float] | None = None
    """Pixel x and y; None for a prototype that was given only a color."""
    locked: bool = False
    channels: tuple[str, ...] = ()
    """With CHANNELS, the one that each value of `color` belongs to."""
    texture: TexturePlace | None = None

    def __post_init__(self) -> None:
        require_choice("The color space", self.space, [*SPACES, CHANNELS])
        axes = self.channels if self.space == CHANNELS else SPACES[self.space].axes
        if len(self.color) != len(axes):
            raise UserError(f"{self.color} is not a color in {self.space}.")
        for coordinate in self.color if self.space != CHANNELS else ():
            require_range("A color coordinate", coordinate, -10_000, 10_000)


def pixel_placement(image: Image, x: int, y: int) -> Placement:
    """Exactly on one pixel."""
    values = tuple(image.on_common_scale(image.values[y, x]).tolist())
    names = image.used_channels
    return Placement(CHANNELS if names else "rgb", values, (float(x), float(y)), channels=names)


def color_placement(image: Image, rgb: Rgb) -> Placement:
    """On a color or, among channels, on the values that are now shown in that color."""
    if not image.channels:
        return Placement("rgb", rgb)
    values = tuple(unmixed(rgb, image.channels).tolist())
    return Placement(CHANNELS, values, channels=image.used_channels)
