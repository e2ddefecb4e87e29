"""An image divided among classes: what views, scores, tables and exports all work from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from core.artwork.blends import Blends
from core.artwork.recoloring import Recolor, Recolored
from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats
from core.features.pixel_values import ONCE_EACH, tally
from core.images.image import Image
from core.images.srgb import Rgb
from core.models.classes import MappedClass, class_of_cluster
from core.project.scale import Scale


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
    mean_values: Floats
    """(classes, channels): colors from 0 to 255, or raw channels."""
    labels: Bytes
    """(height, width): each pixel's index in `classes`, UNCLASSIFIED or EXCLUDED."""
    counts: Array
    """(256,): the pixels with each label."""
    scale: Scale = field(default_factory=Scale)
    gain: Floats | None = None
    """What each channel was multiplied by to balance the lighting, if it was."""
    is_taught: bool = False
    """Whether the classes were taught, and are not made of clusters."""
    fills: tuple[Rgb, ...] = ()
    """Of flat artwork: one for each cluster."""
    kept_blends: list[Blends] = field(default_factory=list)
    """Holds them once they are made. Class maps with the same labels share it."""
    verdicts: Array | None = None
    """Those of a `TaughtModel` that masks of objects have taught."""

    @classmethod
    def taught(
        cls,
        image: Image,
        classes: tuple[MappedClass, ...],
        labels: Bytes,
        counts: Array,
        scale: Scale,
    ) -> "ClassMap":
        values = image.values.reshape(-1, image.values.shape[2])
        means = tally(values, ONCE_EACH, labels.ravel(), 256)[1][: len(classes)]
        return cls(
            image, classes, image.on_common_scale(means), labels, counts, scale, is_taught=True
        )

    @property
    def recolors(self) -> dict[int, Recolor]:
        return {label: one.recolor for label, one in enumerate(self.classes) if one.recolor}

    def recolored(self, hidden: Collection[int] = ()) -> Recolored:
        return Recolored(self.blends, self.recolors, hidden)

    @property
    def stack(self) -> list[int]:
        """The labels as layers, from the bottom. Until the user orders them, backgrounds come
        first, and of taught classes the larger, so that a subject keeps its true edge."""

        def place(label: int) -> tuple[float, bool, int]:
            one, size = self.classes[label], self.counts[label] * self.is_taught
            return np.inf if one.depth is None else one.depth, not one.background, -size

        return sorted(range(len(self.classes)), key=place)

    @property
    def layer_colors(self) -> Floats:
        """`colors`, or the new color of a class that has one."""
        colors = self.colors
        for label, recolor in self.recolors.items():
            colors[label] = recolor.color
        return colors

    @property
    def blends(self) -> Blends:
        """How the pixels on the borders are shared among the classes."""
        if not self.kept_blends:
            self.kept_blends.append(self._blends())
        return self.kept_blends[0]

    def _blends(self) -> Blends:
        if not self.fills:
            return Blends.of(self.image, self.labels)
        return Blends.of(
            self.image, self.labels, np.array(self.fills), class_of_cluster(self.classes)
        )

    @property
    def names(self) -> list[str]:
        return [one.title for one in self.classes]

    @property
    def colors(self) -> Floats:
        """(classes, 3), from 0 to 255: the means, or its own color for a class without any."""
        own = np.array([one.color for one in self.classes])
        has_mean = np.array([bool(one.clusters) for one in self.classes])
        has_mean &= (self.counts[: len(own)] > 0) | (not self.is_taught)
        return np.where(has_mean[:, None], self.image.colors_of(self.mean_values), own)

    def measures(self, counts: Array | None = None) -> list[Measure]:
        """One for each class and a last one for the unclassified pixels."""
        counts = self.counts if counts is None else np.pad(counts, (0, 256 - len(counts)))
        pixels = [*map(int, counts[: len(self.classes)]), int(counts[UNCLASSIFIED])]
        return measures_of(self.classes, pixels, self.scale.pixel_size_um)


def measures_of(
    classes: Sequence[MappedClass], pixels: Sequence[int], size: float | None
) -> list[Measure]:
    """From the pixels of each class and then the unclassified ones, and the pixel size."""
    is_background = [*(one.background for one in classes), False]
    total = sum(pixels)
    foreground = sum(n for n, behind in zip(pixels, is_background, strict=True) if not behind)
    return [
        Measure(
            name,
            n,
            n / total,
            None if behind else n / max(foreground, 1),
            None if size is None else n * size**2,
        )
        for name, n, behind in zip(
            [*(one.title for one in classes), "Unclassified"], pixels, is_background, strict=True
        )
    ]
