"""The coordinates in which artwork's colors are compared.

They are linear in stored sRGB, as a renderer's blending is, so that blends lie on straight lines.
Chroma counts for less than luma, since JPEG keeps less of it.
"""

import numpy as np

from core.base.arrays import Array, Bytes, Floats, read_only

LUMA = 0.299, 0.587, 0.114
CHROMA_WEIGHT = 0.6
TO_LUMA_CHROMA = np.array([LUMA, [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
TO_LUMA_CHROMA[1:] *= CHROMA_WEIGHT


def luma_chroma(colors: Array) -> Floats:
    return np.asarray(colors @ TO_LUMA_CHROMA.T, np.float64)


def from_luma_chroma(points: Array) -> Floats:
    return np.asarray(np.clip(points @ np.linalg.inv(TO_LUMA_CHROMA).T, 0, 255), np.float64)


def eight_bit(levels: Array) -> Bytes:
    if levels.dtype != np.uint8:
        levels = ((levels + np.uint32(128)) // 257).astype(np.uint8)
    return read_only(levels)
