"""Colors that tell clusters and classes apart."""

import colorsys

import numpy as np

_FIRST_COLORS = (
    *((36, 113, 227), (255, 150, 20), (25, 175, 110), (228, 50, 75), (150, 95, 230)),
    *((20, 195, 220), (240, 215, 40), (245, 115, 195), (140, 90, 50), (150, 205, 60)),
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
