"""What learning keeps of each image, so that many fit in memory."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import Samples
from core.images.image import Image
from core.images.viewport import thumbnail
from core.models.known_colors import seen_cells
from core.models.lighting import PIXELS_TO_JUDGE

_PROBE_PIXELS = 20_000


@dataclass(frozen=True, eq=False)
class PixelSample:
    """Some of an image's included pixels, drawn evenly."""

    at: Array
    """Their indices, row by row."""
    rgb: Array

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
        return cls(at, image.pixels.reshape(-1, 3).take(at, axis=0))


@lru_cache(maxsize=2)
def _spread(size: int, total: int) -> Array:
    """One from each stretch, at a random place so that no pattern in the image resonates."""
    edges = np.arange(size + 1) * total // size
    return np.asarray(edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)), int)


@dataclass(frozen=True, eq=False)
class ImageSummary:
    samples: Samples
    seen: Mask
    probe: PixelSample
    lighting: PixelSample
    size: tuple[int, int]
    """Height and width."""
    pixel_size_um: float | None
    thumbnail: Bytes

    @classmethod
    def of(cls, sampled: SampledImage) -> "ImageSummary":
        image, samples = sampled.image, sampled.samples
        return cls(
            samples if len(samples) <= _PROBE_PIXELS else samples.summary,
            seen_cells(sampled.colors.rgb),
            PixelSample.of(image, _PROBE_PIXELS),
            PixelSample.of(image, PIXELS_TO_JUDGE),
            (image.height, image.width),
            image.pixel_size_um,
            thumbnail(image, 160),
        )
