"""What learning keeps of each image, so that many fit in memory."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Bytes, Mask
from core.clustering.samples import Samples
from core.clustering.scene import Scene
from core.display.viewport import thumbnail
from core.images.image import Image
from core.measure.known_colors import seen_cells

_PROBE_PIXELS = 20_000


@dataclass(frozen=True, eq=False)
class Probe:
    """Some of an image's included pixels, drawn evenly."""

    rows: Array
    columns: Array
    rgb: Array

    @classmethod
    def of(cls, image: Image) -> "Probe":
        total = image.height * image.width
        included = None if image.included is None else image.included.reshape(-1)
        counted = total if included is None else int(np.count_nonzero(included)) or 1
        size = min(_PROBE_PIXELS * total // counted, total, 100 * _PROBE_PIXELS)
        # One pixel from each stretch, at a random place so that no pattern in the image resonates.
        edges = np.arange(size + 1) * total // size
        at = edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)).astype(int)
        if included is not None:
            at = at[included[at]] if included[at].any() else np.flatnonzero(included)
        rows, columns = np.divmod(at, image.width)
        return cls(rows, columns, image.pixels.reshape(-1, 3).take(at, axis=0))


@dataclass(frozen=True, eq=False)
class Digest:
    samples: Samples
    seen: Mask
    probe: Probe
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
            Probe.of(image),
            (image.height, image.width),
            image.pixel_size_um,
            thumbnail(image, 160),
        )
