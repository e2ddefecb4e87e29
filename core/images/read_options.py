"""Which part of a file is read, and as what."""

from dataclasses import dataclass
from typing import Literal

from core.base.checks import require_range
from core.errors import UserError
from core.images.srgb import Rgb

MAX_CHANNELS = 64

ValueKind = Literal["auto", "color", "channels", "composite"]


@dataclass(frozen=True)
class ReadOptions:
    """Unset options are decided from the file. `Image.read_as` has those decisions filled in."""

    plane: int | None = None
    """Counts as `Image.planes` does, where each channel is an entry too."""
    page: int | None = None
    """Counts pages, slices and time points alone, so it suits files with other channels. It
    takes the place of `plane`."""
    kind: ValueKind = "auto"
    """`composite` adds the channels up in colors and measures that picture, which is what the
    prototypes of a version 1 project were fitted to."""
    channels: tuple[str, ...] = ()
    """Names, or numbers from 1. Empty for all."""
    composite_colors: tuple[Rgb, ...] = ()
    """Empty for the file's own."""
    value_range: tuple[float, float] | None = None
    """The values that are black and white in a color image of more than 8 bits."""

    def __post_init__(self) -> None:
        require_range("The number of channels", len(self.channels), 0, MAX_CHANNELS)
        if self.value_range and not self.value_range[0] < self.value_range[1]:
            raise UserError("The value range must run from a lower value to a higher one.")
