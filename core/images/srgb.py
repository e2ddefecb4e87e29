"""Single sRGB colors."""

import numpy as np

from core.base.arrays import Array

Rgb = tuple[float, float, float]
"""From 0 to 255."""


def as_rgb(levels: Array | tuple[float, ...]) -> Rgb:
    red, green, blue = map(float, levels)
    return red, green, blue


def hex_color(rgb: Array | tuple[float, ...]) -> str:
    return "#" + "".join(f"{round(float(channel)):02x}" for channel in rgb)


def linear_light(level: Array) -> Array:
    """The sRGB tone curve, undone. Levels run from 0 to 1."""
    return np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)
