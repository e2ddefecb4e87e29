"""Noise and filters for a whole image, whether of colors or of channels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.base.arrays import Array
from core.features.denoise import denoise
from core.features.noise import Noise, add_noise
from core.images.formats.depth import WHITE_16, data_range
from core.images.image import Image


def with_noise(image: Image, noise: Noise, seed: int) -> Image:
    if not image.channels:
        return replace(image, values=add_noise(image.values, noise, seed))
    return _by_channel(image, lambda index, levels: add_noise(levels, noise, seed + index))


def denoised(image: Image, method: str) -> tuple[Image, str]:
    """The filtered image, or `image` itself when nothing is done, and what was done, in words."""
    if not image.channels or method == "off":
        values, note = denoise(image.values, method, image.included)
        return image if values is image.values else replace(image, values=values), note
    notes = []

    def filter_channel(_: int, levels: Array) -> Array:
        gray = levels.repeat(3, axis=2)
        filtered, note = denoise(gray, method, image.included)
        notes.append(note)
        return levels if filtered is gray else filtered[..., :1]

    return _by_channel(image, filter_channel), "; ".join(dict.fromkeys(notes))


def _by_channel(image: Image, change: Callable[[int, Array], Array]) -> Image:
    """`change` gets each channel as (height, width, 1) levels from black to white."""
    values = None
    for index in range(len(image.channels)):
        channel = image.values[..., index, None].astype(np.float32)
        low, high = data_range(channel, image.included)
        low = min(low, 0)
        step = (high - low or 1) / WHITE_16
        levels = np.rint((channel.clip(low, high) - np.float32(low)) / np.float32(step))
        levels = levels.clip(0, WHITE_16).astype(np.uint16)
        if (changed := change(index, levels)) is not levels:
            values = image.values.copy() if values is None else values
            restored = changed * np.float32(step) + np.float32(low)
            values[..., index, None] = restored if values.dtype.kind == "f" else np.rint(restored)
    return image if values is None else replace(image, values=values)
