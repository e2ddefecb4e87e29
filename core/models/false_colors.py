"""Colors that tell clusters and classes apart."""

import colorsys

import numpy as np

# These differ in lightness or in blue against yellow, and never by red against green alone.
_FIRST_COLORS = (
    *((36, 113, 227), (255, 160, 20), (90, 205, 245), (205, 70, 20), (245, 225, 60)),
    *((40, 45, 130), (250, 165, 205), (0, 135, 100), (125, 80, 35), (175, 235, 175)),
)
FALSE_COLORS = np.array(
    [
        *_FIRST_COLORS,
        *(
            np.multiply(colorsys.hsv_to_rgb(i * 0.618 % 1, 0.85 - i % 3 / 5, 1 - i % 4 / 7), 255)
            for i in range(256 - len(_FIRST_COLORS))
        ),
    ]
).astype(np.uint8)
