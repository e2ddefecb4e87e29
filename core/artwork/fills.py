"""Recognizing flat artwork, and finding its fills."""

import numpy as np

from core.artwork.luma_chroma import eight_bit
from core.base.arrays import Floats
from core.images.image import Image

MAX_FILLS = 128


def looks_flat(image: Image) -> bool:
    step = max(image.height // 64, 1)
    rows = image.pixels[::step]
    return not image.channels and bool((rows[:, 1:] == rows[:, :-1]).all(axis=2).mean() > 0.8)


def find_fills(image: Image, k: int | None = None) -> Floats:
    """(K, 3) from 0 to 255, the commonest first."""
    packed = eight_bit(image.pixels).astype(np.int32) @ np.array([65536, 256, 1], np.int32)
    middle = packed[1:-1, 1:-1]
    solid = (middle == packed[:-2, :-2]) & (middle == packed[2:, 2:])
    solid &= (middle == packed[:-2, 2:]) & (middle == packed[2:, :-2])
    if image.included is not None:
        solid &= image.included[1:-1, 1:-1]
    colors, counts = np.unique(middle[solid] if solid.any() else packed, return_counts=True)
    colors = colors[np.argsort(-counts)][: k or MAX_FILLS]
    return np.stack([colors >> 16, colors >> 8 & 255, colors & 255], axis=1).astype(np.float64)
