"""The color spaces, and conversion between them and sRGB."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Floats, aligned_rows, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import map_chunks
from core.images.srgb import linear_light

_RGB, _LAB, _LUV, _HSV = range(4)
_BLOCK = 1024
_WHITE_X, _WHITE_Z = 0.950456, 1.088754  # D65 as the sRGB matrix has it, so that gray is neutral.


@dataclass(frozen=True)
class ColorSpace:
    title: str
    axes: tuple[str, ...]
    range: float
    plotted: tuple[int, ...]
    """In a 3D view: the two axes of the floor, then the one that points up."""
    formula: int


SPACES = {
    "lab": ColorSpace("L*a*b*", ("L*", "a*", "b*"), 100, (1, 2, 0), _LAB),
    "ab": ColorSpace("a*b* (no lightness)", ("a*", "b*"), 100, (0, 1), _LAB),
    "rgb": ColorSpace("RGB", ("Red", "Green", "Blue"), 255, (0, 1, 2), _RGB),
    "hsv": ColorSpace("HSV cone", ("S·V·cos H", "S·V·sin H", "Value"), 100, (0, 1, 2), _HSV),
    "luv": ColorSpace("L*u*v*", ("L*", "u*", "v*"), 100, (1, 2, 0), _LUV),
}


def convert(rgb: Array, space: str, out: Array | None = None) -> Array:
    """(N, 3) uint8 or uint16 sRGB to (axes, N) float32 features."""
    target = SPACES[space]
    features = aligned_rows(len(target.axes), len(rgb)) if out is None else out
    rgb = read_only(rgb)
    curve = _curve(int(np.iinfo(rgb.dtype).max), target.formula)

    def work(start: int, stop: int) -> None:
        _convert(rgb, start, stop, curve, target.formula, aligned_rows(3, _BLOCK), features)

    map_chunks(work, len(rgb))
    return features


def from_rgb(rgb: Array, space: str) -> Floats:
    """(N, 3) sRGB from 0 to 255, fractions allowed, to (N, axes) coordinates."""
    deep = np.rint(np.clip(rgb, 0, 255) * 257.0).astype(np.uint16)
    return np.ascontiguousarray(convert(deep, space).T, np.float64)


def to_rgb(colors: Floats, space: str, lightness: float = 65.0) -> Floats:
    """(N, axes) coordinates to the nearest sRGB, from 0 to 255. `ab` borrows `lightness`."""
    if space == "rgb":
        return np.clip(colors, 0, 255)
    from skimage import color

    if space == "hsv":
        x, y, value = colors.T / 100
        saturation = np.minimum(np.hypot(x, y) / np.maximum(value, 1e-9), 1)
        rgb = color.hsv2rgb(np.c_[np.arctan2(y, x) / math.tau % 1, saturation, value])
    elif space == "luv":
        rgb = color.luv2rgb(colors)
    else:
        lab = colors.copy() if space == "lab" else np.insert(colors, 0, lightness, axis=1)
        lab[:, 2] = np.minimum(lab[:, 2], (lab[:, 0] + 16) / 0.58 - 27.6)  # Beyond it, Z < 0.
        rgb = color.lab2rgb(lab)
    return np.clip(np.nan_to_num(np.asarray(rgb, np.float64)) * 255, 0, 255)


@cache
def _curve(white: int, formula: int) -> Array:
    """Each stored level as the space's formula takes it."""
    level = np.arange(white + 1) / white
    if formula in (_RGB, _HSV):
        return (level * (255 if formula == _RGB else 100)).astype(f32)
    return linear_light(level).astype(f32)


@kernel
def _convert(
    rgb: Array, start: int, stop: int, curve: Array, formula: int, block: Array, out: Array
) -> None:
    first, second, third = block[0], block[1], block[2]
    for begin in range(start, stop, _BLOCK):
        colors = rgb[begin : min(begin + _BLOCK, stop)]
        size = len(colors)
        for i in range(size):
            first[i] = curve[colors[i, 0]]
            second[i] = curve[colors[i, 1]]
            third[i] = curve[colors[i, 2]]
        if formula == _LAB:
            for i in range(size):
                first[i], second[i], third[i] = _lab(first[i], second[i], third[i])
        elif formula == _LUV:
            for i in range(size):
                first[i], second[i], third[i] = _luv(first[i], second[i], third[i])
        elif formula == _HSV:
            for i in range(size):
                first[i], second[i], third[i] = _cone(first[i], second[i], third[i])
        for axis in range(len(out)):
            row, values = out[axis, begin:], block[axis + 3 - len(out)]  # `ab` skips L*.
            for i in range(size):
                row[i] = values[i]


@inlined
def _relative_xyz(r: f32, g: f32, b: f32) -> tuple[f32, f32, f32]:
    """XYZ over white, written as offsets from green so that gray gives three equal values."""
    red, blue = r - g, b - g
    return (
        g + f32(0.412453 / _WHITE_X) * red + f32(0.180423 / _WHITE_X) * blue,
        g + f32(0.212671) * red + f32(0.072169) * blue,
        g + f32(0.019334 / _WHITE_Z) * red + f32(0.950227 / _WHITE_Z) * blue,
    )


@inlined
def _cie_response(t: f32) -> f32:
    # The library's cube root does not vectorize; Newton's method on t^(-1/3) does.
    root = np.int32(f32(0x54A2FA8C) - f32(f32(t).view(np.int32)) * f32(1 / 3)).view(f32)
    for _ in range(3):
        root *= f32(4 / 3) - f32(1 / 3) * t * root * root * root
    return f32(t * root * root if t > f32(0.008856) else f32(7.787) * t + f32(16 / 116))


@inlined
def _lab(r: f32, g: f32, b: f32) -> tuple[f32, f32, f32]:
    x, y, z = _relative_xyz(r, g, b)
    x, y, z = _cie_response(x), _cie_response(y), _cie_response(z)
    return f32(116) * y - f32(16), f32(500) * (x - y), f32(200) * (y - z)


@inlined
def _luv(r: f32, g: f32, b: f32) -> tuple[f32, f32, f32]:
    x, y, z = _relative_xyz(r, g, b)
    lightness = f32(116) * _cie_response(y) - f32(16)
    wx, wy, wz = f32(_WHITE_X), f32(15), f32(3 * _WHITE_Z)
    scale = f32(13) * lightness / ((wx * x + wy * y + wz * z + f32(1e-20)) * (wx + wy + wz))
    u = f32(4) * wx * (wy * (x - y) + wz * (x - z))
    v = f32(9) * (wx * (y - x) + wz * (y - z))
    return lightness, scale * u, scale * v


@kernel
def _cone(r: f32, g: f32, b: f32) -> tuple[f32, f32, f32]:
    value = max(r, g, b)
    chroma = value - min(r, g, b)
    if chroma == 0:
        return f32(0), f32(0), value
    if value == r:
        sixths = (g - b) / chroma
    else:
        sixths = f32(2) + (b - r) / chroma if value == g else f32(4) + (r - g) / chroma
    hue = sixths * f32(math.pi / 3)
    return chroma * f32(math.cos(hue)), chroma * f32(math.sin(hue)), value
