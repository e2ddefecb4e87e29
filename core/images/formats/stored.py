"""What each format's reader hands over: the samples as stored, and what they mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from core.base.arrays import Array, Bytes, Mask
from core.images.channels import ONLY_CHANNEL
from core.images.image import MAX_PIXELS
from core.images.srgb import Rgb, as_rgb

Model = Literal["gray", "rgb", "palette", "cmyk", "lab", "ycbcr", "channels"]

TRUNCATED = "the file is cut short. Copy or download it again."


class Unreadable(Exception):
    """Why a file cannot be read, worded to follow its name."""


@dataclass(frozen=True)
class StoredChannel:
    """What the file says of a channel."""

    name: str
    color: Rgb | None = None
    contrast: tuple[float, float] | None = None
    composite_color: Rgb | None = None
    """Its color when channels are measured as a composite. Saved projects were fitted to these
    colors, so they must not follow improvements to `color`."""


@dataclass(frozen=True, eq=False)
class StoredImage:
    """One picture of a file, decoded but not yet interpreted."""

    samples: Array
    """(height, width, samples), without alpha."""
    model: Model
    alpha: Array | None = None
    """(height, width, 1)."""
    included: Mask | None = None
    """(height, width): the pixels that the file declares to be picture, or None when all are."""
    premultiplied: bool = False
    bits: int | None = None
    """How many bits of the dtype are in use, if not all."""
    declared_white: int | None = None
    """The highest value that the metadata allows, where the encoding could hold more."""
    inverted: bool = False
    palette: Bytes | None = None
    is_measurement: bool = False
    """Whether an instrument wrote it, so that a palette is only a way to show the values."""
    channels: tuple[StoredChannel, ...] = ()
    """One for each sample, if the format knows of channels."""
    channel_names: tuple[str, ...] = ()
    """Of all that could be chosen."""
    profile: bytes | None = None
    orientation: int = 1
    """As in EXIF."""
    pixel_size_um: float | None = None
    downsample: tuple[float, float] = (1.0, 1.0)
    planes: tuple[str, ...] = ()
    plane: int | None = 0
    """None when several pages were read as channels."""
    pages: tuple[str, ...] = ()
    page: int | None = 0
    notes: tuple[str, ...] = ()
    text: dict[str, str] = field(default_factory=dict)
    lossy: bool = False


def from_interleaved(decoded: Array) -> StoredImage:
    """Gray or RGB, with or without alpha, as the number of samples shows."""
    samples = decoded.reshape(*decoded.shape[:2], -1)
    colors = 3 if samples.shape[2] >= 3 else 1
    alpha = samples[..., colors:] if samples.shape[2] > colors else None
    return StoredImage(samples[..., :colors], "rgb" if colors == 3 else "gray", alpha)


def table_color(table: Array) -> Rgb:
    """The color that stands for a (levels, 3) look-up table, whichever way it runs."""
    return as_rgb(table[table.sum(axis=1, dtype=int).argmax()])


def fits_limit(width: int, height: int) -> bool:
    return width * height <= MAX_PIXELS


def check_size(width: int, height: int) -> None:
    if not fits_limit(width, height):
        raise Unreadable(
            f"{width:,} × {height:,} pixels is over the limit of {MAX_PIXELS / 1e6:g} megapixels. "
            "Crop it or scale it down first."
        )


def check_plane(plane: int, count: int) -> None:
    if not 0 <= plane < count:
        raise Unreadable(f"there is no such page, frame or channel: the file has {count}.")


def numbered(kind: str, count: int) -> tuple[str, ...]:
    return tuple(f"{kind} {number + 1}" for number in range(count))


def wanted_channels(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The index in `names` of each wanted name, or number from 1."""
    known = {name.casefold(): index for index, name in enumerate(names)}
    # A channel without a name is the same one whether the file calls it a page or a channel.
    for index, name in enumerate(names):
        if re.fullmatch(f"(Page|Channel) {index + 1}", name):
            known = dict.fromkeys([f"page {index + 1}", f"channel {index + 1}"], index) | known
    # Channels named by wavelength or mass must not be mistaken for numbered ones.
    if not any(name in known for name in wanted if name.isdecimal()):
        known = {str(index + 1): index for index in range(len(names))} | known
    if tuple(wanted) == (ONLY_CHANNEL,) and len(names) == 1:
        return [0]
    for name in wanted:
        if name.casefold() not in known:
            listed = ", ".join(names[:12]) + ", …" * (len(names) > 12)
            raise Unreadable(f"it has no channel “{name}”, only {listed}.")
    return list(dict.fromkeys(known[name.casefold()] for name in wanted))
