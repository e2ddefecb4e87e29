"""A microscope's channels: finding them by name, and mixing them to RGB for display."""

import colorsys
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.errors import UserError
from core.images.srgb import Rgb, as_rgb

ONLY_CHANNEL = "Channel 1"
"""The name of a gray image's values, unless the file gives one."""
WHITE: Rgb = (255.0, 255.0, 255.0)

_USUAL_COLORS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 0)]
_DYE_COLORS = {
    r"dapi|hoechst": (0.0, 0.0, 255.0),
    r"gfp|fitc": (0.0, 255.0, 0.0),
    r"rfp|tritc|mcherry|texas ?red": (255.0, 0.0, 0.0),
    r"cy5": (255.0, 0.0, 255.0),
}


@dataclass(frozen=True)
class Channel:
    """A channel's name, and how it is shown. The rest changes no measurement."""

    name: str
    color: Rgb
    low: float
    """The value that is shown as black."""
    high: float
    """The value that is shown in the full color."""

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise UserError(f"The contrast of “{self.name}” must run from low to high.")


def distinct_names(given: Sequence[str], count: int) -> tuple[str, ...]:
    """A name for each of `count` channels, where the file's may be missing or repeated."""
    names, uses = [], Counter[str]()
    for index in range(count):
        name = (given[index].strip() if index < len(given) else "") or f"Channel {index + 1}"
        uses[name.casefold()] += 1
        names.append(name if uses[name.casefold()] == 1 else f"{name} ({uses[name.casefold()]})")
    return tuple(names)


def default_colors(names: Sequence[str]) -> list[Rgb]:
    """For a file that gives none: each dye's usual color, or else colors that differ."""
    if len(names) == 1:
        return [WHITE]
    dyes = [
        next((rgb for dye, rgb in _DYE_COLORS.items() if re.search(dye, name, re.I)), None)
        for name in names
    ]
    if len(known := list(dict.fromkeys(filter(None, dyes)))) == len(names):
        return known
    return spread_colors(len(names))


def spread_colors(count: int) -> list[Rgb]:
    hues = (colorsys.hsv_to_rgb(index / count, 1, 1) for index in range(count))
    colors = _USUAL_COLORS[:count] if count <= len(_USUAL_COLORS) else hues
    return [as_rgb(np.multiply(color, 255)) for color in colors]


def mixed_colors(values: Array, channels: Sequence[Channel]) -> Floats:
    """(..., channels) values as (..., 3) colors from 0 to 255."""
    low, span, colors = _mixing(channels)
    return np.asarray(np.minimum(np.clip((values - low) / span, 0, 1) @ colors, 255))


def mixed_pixels(values: Array, channels: Sequence[Channel]) -> Array:
    """`mixed_colors` of a whole image: 8 bits deep if the values are, and otherwise 16."""
    pixels = np.empty((*values.shape[:2], 3), np.uint8 if values.dtype == np.uint8 else np.uint16)
    white = np.iinfo(pixels.dtype).max
    low, span, colors = (part.astype(np.float32) for part in _mixing(channels))
    flat, out = read_only(values).reshape(-1, len(channels)), pixels.reshape(-1, 3)
    inputs = low, 1 / span, colors * np.float32(white / 255), np.float32(white)
    map_chunks(lambda start, stop: _mix(flat[start:stop], *inputs, out[start:stop]), len(flat))
    return read_only(pixels)


def unmixed(rgb: Rgb, channels: Sequence[Channel]) -> Floats:
    """Values that are shown as about this color."""
    low, span, colors = _mixing(channels)
    return np.asarray(low + span * np.clip(np.linalg.lstsq(colors.T, rgb)[0], 0, 1))


def _mixing(channels: Sequence[Channel]) -> tuple[Floats, Floats, Floats]:
    low, high = np.array([(channel.low, channel.high) for channel in channels], float).T
    return low, high - low, np.array([channel.color for channel in channels], float)


@kernel
def _mix(
    values: Array, low: Array, scale: Array, colors: Array, white: np.float32, out: Array
) -> None:
    zero, one = np.float32(0), np.float32(1)
    for i in range(len(values)):
        red = green = blue = np.float32(0.5)
        for c in range(len(low)):
            share = min(max((np.float32(values[i, c]) - low[c]) * scale[c], zero), one)
            red += share * colors[c, 0]
            green += share * colors[c, 1]
            blue += share * colors[c, 2]
        out[i, 0], out[i, 1], out[i, 2] = min(red, white), min(green, white), min(blue, white)
