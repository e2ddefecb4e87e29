"""What learning keeps of each image, so that many fit in memory."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.arrays import Array, Bytes, Mask
from core.clustering.samples import Samples
from core.clustering.scene import Scene
from core.display.viewport import thumbnail
from core.images.image import Image
from core.measure.known_colors import seen_cells
from core.measure.lighting import PIXELS_TO_JUDGE

_PROBE_PIXELS = 20_000


@dataclass(frozen=True, eq=False)
class Probe:
    """Some of an image's included pixels, drawn evenly."""

    at: Array
    """Their indices, row by row."""
    rgb: Array

    @classmethod
    def of(cls, image: Image, size: int) -> "Probe":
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
class Digest:
    samples: Samples
    seen: Mask
    probe: Probe
    lighting: Probe
    size: tuple[int, int]
    """Height and width."""
    pixel_size_um: float | None
    thumbnail: Bytes

    @classmethod
    def of(cls, scene: Scene) -> "Digest":
        image, samples = scene.image, scene.samples
        return cls(
            samples if len(samples) <= _PROBE_PIXELS else samples.summary,
            seen_cells(scene.colors.rgb),
            Probe.of(image, _PROBE_PIXELS),
            Probe.of(image, PIXELS_TO_JUDGE),
            (image.height, image.width),
            image.pixel_size_um,
            thumbnail(image, 160),
        )
