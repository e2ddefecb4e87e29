"""Colors to show a mask's classes in."""

from colorsys import hsv_to_rgb

import numpy as np

from core.base.arrays import Array, Bytes

_EASILY_TOLD_APART = 40
_MOST_OWN_COLORS = 64
_GOLDEN_TURN = 0.381966


def display_colors(own: Array) -> Bytes:
    """The file's own colors where they are easily told apart, or else black and spread hues."""
    count = len(own)
    if count <= _MOST_OWN_COLORS and own.min() >= 0 and own.max() <= 255:
        gaps = np.abs(own[:, None].astype(float) - own).max(axis=2)[np.triu_indices(count, 1)]
        if (gaps >= _EASILY_TOLD_APART).all():
            return np.broadcast_to(own, (count, 3)).astype(np.uint8)
    hues = [
        hsv_to_rgb((0.1 + index * _GOLDEN_TURN) % 1, (0.85, 0.5)[index // 5 % 2], 1 - index % 3 / 6)
        for index in range(count - 1)
    ]
    return np.array(np.array([(0, 0, 0), *hues]) * 255, np.uint8)
