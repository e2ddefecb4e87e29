"""An image divided among classes: what views, scores, tables and exports all work from."""

from dataclasses import dataclass, field

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats, read_only
from core.base.label_maps import count_labels
from core.images.image import Image
from core.images.tiles import TileSource
from core.models.classes import MappedClass
from core.models.model import Model, label_image
from core.project.scale import Scale
from core.regions.specks import absorb_specks


@dataclass(frozen=True)
class Measure:
    """How much of an image one class covers."""

    name: str
    pixels: int
    share: float
    share_of_foreground: float | None
    area: float | None
    """In µm², where the pixel size is known."""


def final_labels(model: Model, image: TileSource, min_speck: int) -> tuple[Bytes, Array]:
    """The labels and counts that are shown and written: the model's, cleaned up."""
    labels, counts = label_image(model, image)
    if min_speck <= 1:
        return labels, counts
    cleaned = read_only(absorb_specks(labels, min_speck))
    return cleaned, count_labels(cleaned)


@dataclass(frozen=True, eq=False)
class ClassMap:
    image: Image
    classes: tuple[MappedClass, ...]
    mean_values: Floats
    """(classes, channels): colors from 0 to 255, or raw channels."""
    labels: Bytes
    """(height, width): each pixel's index in `classes`, UNCLASSIFIED or EXCLUDED."""
    counts: Array
    """(256,): the pixels with each label."""
    scale: Scale = field(default_factory=Scale)
    gain: Floats | None = None
    """What each channel was multiplied by to balance the lighting, if it was."""

    @property
    def names(self) -> list[str]:
        return [one.title for one in self.classes]

    @property
    def colors(self) -> Floats:
        """(classes, 3), from 0 to 255: the means, or its own color for a class without any."""
        own = np.array([one.color for one in self.classes])
        has_mean = np.array([bool(one.clusters) for one in self.classes])
        return np.where(has_mean[:, None], self.image.colors_of(self.mean_values), own)

    def measures(self, counts: Array | None = None) -> list[Measure]:
        """One for each class and a last one for the unclassified pixels."""
        counts = self.counts if counts is None else np.pad(counts, (0, 256 - len(counts)))
        pixels = [*map(int, counts[: len(self.classes)]), int(counts[UNCLASSIFIED])]
        is_background = [*(one.background for one in self.classes), False]
        total = sum(pixels)
        foreground = sum(n for n, behind in zip(pixels, is_background, strict=True) if not behind)
        size = self.scale.pixel_size_um
        return [
            Measure(
                name,
                n,
                n / total,
                None if behind else n / max(foreground, 1),
                None if size is None else n * size**2,
            )
            for name, n, behind in zip(
                [*self.names, "Unclassified"], pixels, is_background, strict=True
            )
        ]
