"""What each format's reader hands over: the samples as stored, and what they mean."""

from dataclasses import dataclass, field
from typing import Literal

from core.base.arrays import Array, Bytes
from core.images.image import MAX_PIXELS

Model = Literal["gray", "rgb", "palette", "cmyk", "lab", "ycbcr", "channels"]
Color = tuple[int, int, int]

TRUNCATED = "the file is cut short. Copy or download it again."


class Unreadable(Exception):
    """Why a file cannot be read, worded to follow its name."""


@dataclass(frozen=True, eq=False)
class Stored:
    samples: Array
    """(height, width, samples), without alpha."""
    model: Model
    alpha: Array | None = None
    """(height, width, 1)."""
    premultiplied: bool = False
    bits: int | None = None
    """How many bits of the dtype are in use, if not all."""
    inverted: bool = False
    palette: Bytes | None = None
    channel_colors: tuple[Color, ...] = ()
    """The file's own choice, if it makes one."""
    profile: bytes | None = None
    orientation: int = 1
    """As in EXIF."""
    pixel_size_um: float | None = None
    planes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    text: dict[str, str] = field(default_factory=dict)
    lossy: bool = False


def from_interleaved(decoded: Array) -> Stored:
    """Gray or RGB, with or without alpha, as the number of samples shows."""
    samples = decoded.reshape(*decoded.shape[:2], -1)
    colors = 3 if samples.shape[2] >= 3 else 1
    alpha = samples[..., colors:] if samples.shape[2] > colors else None
    return Stored(samples[..., :colors], "rgb" if colors == 3 else "gray", alpha)


def fits(width: int, height: int) -> bool:
    return width * height <= MAX_PIXELS


def check_size(width: int, height: int) -> None:
    if not fits(width, height):
        raise Unreadable(
            f"{width:,} × {height:,} pixels is over the limit of {MAX_PIXELS / 1e6:g} megapixels. "
            "Crop it or scale it down first."
        )


def check_plane(plane: int, count: int) -> None:
    if not 0 <= plane < count:
        raise Unreadable(f"there is no such page, frame or channel: the file has {count}.")


def numbered(kind: str, count: int) -> tuple[str, ...]:
    return tuple(f"{kind} {number + 1}" for number in range(count))
