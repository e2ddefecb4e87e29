"""An image divided among classes: what views, scores, tables and exports all work from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats, read_only
from core.base.label_maps import count_labels
from core.base.lazy import lazy
from core.images.image import Image
from core.models.classes import MappedClass, class_of_cluster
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


@dataclass(frozen=True, eq=False)
class ClassMap:
    image: Image
    classes: tuple[MappedClass, ...]
    colors: Floats
    """(classes, 3), from 0 to 255."""
    counts: Array
    """(256,): the pixels with each label."""
    paint: Callable[[], Bytes]
    """Makes `labels`, which a table alone never needs."""

    @classmethod
    def of(
        cls,
        image: Image,
        classes: tuple[MappedClass, ...],
        colors: Floats,
        counts: Array,
        paint: Callable[[], Bytes],
        min_speck: int = 0,
    ) -> "ClassMap":
        if min_speck <= 1:
            return cls(image, classes, colors, _for_every_label(counts), paint)
        cleaned = absorb_specks(paint(), min_speck)
        return cls(image, classes, colors, count_labels(cleaned), lambda: cleaned)

    @lazy
    def labels(self) -> Bytes:
        """(height, width): each pixel's class, UNCLASSIFIED or EXCLUDED."""
        return read_only(self.paint())

    @property
    def names(self) -> list[str]:
        return [one.title for one in self.classes]

    def measures(self, counts: Array | None = None) -> list[Measure]:
        """One for each class and a last one for the unclassified pixels."""
        counts = self.counts if counts is None else _for_every_label(counts)
        pixels = [*map(int, counts[: len(self.classes)]), int(counts[UNCLASSIFIED])]
        is_background = [*(one.background for one in self.classes), False]
        total = sum(pixels)
        foreground = sum(n for n, behind in zip(pixels, is_background, strict=True) if not behind)
        size = self.image.pixel_size_um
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


def _for_every_label(counts: Array) -> Array:
    return np.concatenate([counts, np.zeros(256 - len(counts), counts.dtype)])


def class_sums(classes: Sequence[MappedClass], per_cluster: Array) -> Array:
    return np.bincount(class_of_cluster(classes), per_cluster, len(classes))


def class_colors(classes: Sequence[MappedClass], colors: Floats, pixels: Array) -> Floats:
    """The mean of each class's cluster colors, by their pixels."""
    weights = pixels + 1e-9  # A class without pixels still has a color.
    shares = weights / class_sums(classes, weights)[class_of_cluster(classes)]
    return np.stack([class_sums(classes, shares * channel) for channel in colors.T], axis=1)
