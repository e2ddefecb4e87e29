"""Giving classes other colors, with clean edges."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from core.artwork.blends import Blends
from core.artwork.luma_chroma import LUMA
from core.artwork.parts import CLASS, COLOR, SHARE, UNMIXED, WHOLE
from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import map_bands
from core.images.srgb import Rgb
from core.images.tiles import Tile

_UNCHANGED = -1
_FURTHEST_AIM = 48
"""How many levels past a color its shades may aim, to make up for those that are clipped."""


@dataclass(frozen=True)
class Recolor:
    color: Rgb
    keeps_shading: bool = False
    """Whether the class's mean moves to the color, and its light and dark stay."""


class Recolored:
    """An image with some classes recolored. Every picture is RGBA, with straight alpha."""

    def __init__(self, blends: Blends, recolors: Mapping[int, Recolor]) -> None:
        self._blends = blends
        self._kept = np.full(256, _UNCHANGED, np.int32)
        """By class: how many 256ths of the old color stay."""
        self._tones = np.zeros((256, 256, 3), np.int32)
        """By class and luma: what is added to that."""
        for label, recolor in recolors.items():
            kept, tones = 0.0, np.asarray(recolor.color, np.float64)
            if recolor.keeps_shading and len(colors := blends.sample(label)):
                kept, tones = _shaded(colors, tones)
            self._kept[label] = round(256 * kept)
            self._tones[label] = np.rint(tones * (blends.image.white / 255))

    def rows(self, top: int, bottom: int) -> Array:
        """At full size, of the dtype of the image's pixels."""
        image = self._blends.image
        return self._at(np.arange(top, min(bottom, image.height)), np.arange(image.width))

    def on_screen(self, tile: Tile) -> Bytes:
        """At a tile's rows and columns, which may skip or repeat."""
        image = self._blends.image
        picture = self._at(tile.rows, tile.columns)
        if picture.dtype == np.uint8 and image.display_gain == 1:
            return picture
        levels = np.arange(image.white + 1) / (image.white / 255)
        shown = np.rint(image.on_screen(levels)).astype(np.uint8).take(picture)
        shown[..., 3] = picture[..., 3] // (image.white // 255)
        return shown

    def layer(self, label: int, below: Collection[int], top: int, bottom: int) -> Array:
        """As `Blends.layer`."""
        layer = self._blends.layer(label, below, top, bottom)
        if self._kept[label] != _UNCHANGED:
            white = self._blends.image.white
            _recolor_layer(layer.reshape(-1, 4), label, self._kept, self._tones, white)
        return layer

    def _at(self, rows: Array, columns: Array) -> Array:
        blends, image = self._blends, self._blends.image
        labels, _, slots, parts = blends.mixtures
        source = read_only(image.pixels), blends.alpha_rows(slice(None)), labels, slots, parts
        rows, columns = rows.astype(np.uint64), columns.astype(np.uint64)
        out = np.empty((len(rows), len(columns), 4), parts.dtype)
        tables = self._kept, self._tones, image.white
        map_bands(lambda at: _recolor(*source, rows[at], columns, *tables, out[at]), out)
        return out


def recolored(blends: Blends, recolors: Mapping[int, Recolor]) -> Recolored:
    return Recolored(blends, recolors)


def _shaded(colors: Floats, target: Floats) -> tuple[float, Floats]:
    """The share of each color to keep and, by luma, what to add, so that each shade of their mean
    becomes that shade of `target`.

    Differences of hue fade as the color moves, since they would look foreign in the new one.
    """
    mean, lumas = colors.mean(axis=0), np.arange(256.0)
    kept = max(1 - float(np.linalg.norm(target - mean)) / 200, 0.25)
    of_colors = np.rint(colors @ LUMA).astype(int)
    old, aim = kept * _shades(mean, lumas), target
    for _ in range(8):
        inside = np.clip(aim, 0, 255)
        tones = _shades(inside, lumas + (inside - mean) @ LUMA) - old + (aim - inside)
        missing = target - np.clip(kept * colors + tones[of_colors], 0, 255).mean(axis=0)
        aim = np.clip(aim + missing, target - _FURTHEST_AIM, target + _FURTHEST_AIM)
    return kept, np.asarray(tones)


def _shades(color: Floats, lumas: Floats) -> Floats:
    """The colors of these lumas on the way from black through `color` to white."""
    stops = -1, float(color @ LUMA), 256
    return np.stack([np.interp(lumas, stops, (-1, level, 256)) for level in color], axis=1)


@inlined
def _toned(
    color: tuple[int, int, int], label: int, kept: Array, tones: Array, white: int
) -> tuple[int, int, int]:
    red, green, blue = color
    if kept[label] == _UNCHANGED:
        return red, green, blue
    weighted = 77 * red + 150 * green + 29 * blue
    luma = np.uint8((weighted + 128) >> 8 if white == 255 else weighted >> 16)
    return (
        min(max((red * kept[label] + 128 >> 8) + tones[label, luma, 0], 0), white),
        min(max((green * kept[label] + 128 >> 8) + tones[label, luma, 1], 0), white),
        min(max((blue * kept[label] + 128 >> 8) + tones[label, luma, 2], 0), white),
    )


@inlined
def _levels(values: Array, first: int) -> tuple[int, int, int]:
    return values[first] + 0, values[first + 1] + 0, values[first + 2] + 0


@kernel
def _recolor_layer(layer: Array, label: int, kept: Array, tones: Array, white: int) -> None:
    for pixel in layer:
        if pixel[3]:
            pixel[0], pixel[1], pixel[2] = _toned(_levels(pixel, 0), label, kept, tones, white)


@kernel
def _recolor(
    pixels: Array,
    alpha: Array,
    labels: Bytes,
    slots: Array,
    parts: Array,
    rows: Array,
    columns: Array,
    kept: Array,
    tones: Array,
    white: int,
    out: Array,
) -> None:
    for i in range(len(rows)):
        y, line = rows[i], out[i]
        for j in range(len(columns)):
            x = columns[j]
            color = _levels(pixels[y, x], 0)
            if slots[y, x] == UNMIXED:
                color = _toned(color, labels[y, x], kept, tones, white)
            else:
                mixed, changes = parts[np.uint64(slots[y, x])], False
                red = green = blue = WHOLE // 2
                for k in range(len(mixed)):
                    label, share = mixed[k, CLASS], mixed[k, SHARE] + 0
                    changes |= (kept[label] != _UNCHANGED) & (share > 0)
                    new = _toned(_levels(mixed[k], COLOR), label, kept, tones, white)
                    red += share * new[0]
                    green += share * new[1]
                    blue += share * new[2]
                if changes:
                    color = red // WHOLE, green // WHOLE, blue // WHOLE
            line[j, 0], line[j, 1], line[j, 2] = color
            line[j, 3] = alpha[y, x] if len(alpha) else white
