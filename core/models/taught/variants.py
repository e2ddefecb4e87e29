"""More examples from a mask of objects: parts of its image, at other sizes and stainings.

Objects differ in both from slide to slide, by more than a change of features can imitate.
"""

import numpy as np

from core.base.arrays import UNCLASSIFIED, Bytes
from core.images.image import Image
from core.images.tiles import Box
from core.models.taught.examples import Examples
from core.models.taught.surroundings import Surroundings

_SIDE = 256
_MOST_ZOOM = 1.6
_GAMMA, _TINT = 0.2, 0.1
"""Standard deviations of the logarithm of the power that colors are raised to."""


def variant(surroundings: Surroundings, marks: Bytes, rng: np.random.Generator) -> Examples | None:
    """`marks` are of the whole image. None if the part that was drawn has none."""
    zoom = surroundings.zoom * _MOST_ZOOM ** rng.uniform(-1, 1)
    height, width = (min(round(_SIDE / zoom), size) for size in marks.shape)
    top, left = (int(rng.integers(room + 1)) for room in np.subtract(marks.shape, (height, width)))
    box = Box(top, left, top + height, left + width)
    tile, own = surroundings.source.read(box), marks[box.slices]
    if tile.included is not None:
        own = np.where(tile.included, own, UNCLASSIFIED)
    if own.min() == UNCLASSIFIED:
        return None
    values = tile.values
    if not surroundings.planes.channel_peaks:
        white, powers = np.iinfo(values.dtype).max, rng.normal(rng.normal(0, _GAMMA), _TINT, 3)
        curves = white * (np.arange(white + 1)[:, None] / white) ** np.exp(powers)
        values = curves.round().astype(values.dtype)[values, np.arange(3)]
    part = Surroundings(Image(values), surroundings.planes, zoom)
    whole = Box(0, 0, height, width)
    return Examples.of(part, part.pyramid(whole), whole, own, np.zeros_like(own))
