"""Some of an image's pixels, to judge the whole by."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.base.arrays import Array
from core.images.image import Image


@dataclass(frozen=True, eq=False)
class PixelSample:
    """Some of an image's included pixels, drawn evenly."""

    at: Array
    """Their indices, row by row."""
    values: Array
    levels_per_unit: float
    """What its values are divided by to be on the common scale."""

    @classmethod
    def of(cls, image: Image, size: int) -> "PixelSample":
        total = image.height * image.width
        if image.included is None:
            at = _spread(min(size, total), total)
        else:
            included = image.included.reshape(-1)
            tries = size * total // (int(np.count_nonzero(included)) or 1)
            at = _spread(min(tries, total, 100 * size), total)
            at = at[included[at]] if included[at].any() else np.flatnonzero(included)
        return cls(at, image.values.reshape(total, -1).take(at, axis=0), image.levels_per_unit)


@lru_cache(maxsize=2)
def _spread(size: int, total: int) -> Array:
    """One index from each of `size` equal stretches. Random places avoid regular patterns."""
    edges = np.arange(size + 1) * total // size
    return np.asarray(edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)), int)
