"""From a sampled image to its clusters and their full-size label map."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.label_maps import relabel
from core.base.lazy import lazy
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import BY_HAND, TRAP, Settings
from core.clustering.starts import make_start
from core.clustering.traps import Trap, find_trap
from core.features.pixel_values import tally
from core.images.image import Image


@dataclass(frozen=True, eq=False)
class Segmentation:
    sampled: SampledImage
    settings: Settings
    run: Run
    sample_labels: Bytes
    pixels: Array
    """(K,): the size of each cluster in this image."""
    mean_values: Floats
    """(K, channels), on the common scale. An empty cluster has its prototype's."""
    trap: Trap | None = None
    """What the search found, if the start was searched for."""

    @classmethod
    def of(cls, sampled: SampledImage, settings: Settings, run: Run) -> "Segmentation":
        prototypes, entries = run.last.prototypes, sampled.pixel_values
        labels = nearest_labels(sampled.samples.features, prototypes, run.tie_order)
        pixels, means = tally(entries.means, entries.counts, labels, run.k)
        means = sampled.image.on_common_scale(means)
        if not pixels.all():
            means[pixels == 0] = sampled.space.values(prototypes[pixels == 0])
        return cls(sampled, settings, run, labels, pixels, means)

    @lazy
    def labels(self) -> Bytes:
        """(height, width): each pixel's cluster, or EXCLUDED."""
        return read_only(self.sampled.pixel_values.paint(self.sample_labels))

    @property
    def colors(self) -> Floats:
        """(K, 3), from 0 to 255: how the clusters' means are shown."""
        return self.sampled.image.colors_of(self.mean_values)

    def dark_to_light(self) -> "Segmentation":
        space, prototypes = self.sampled.space, self.run.last.prototypes
        # Numbers that serve several images cannot depend on one image's means.
        means = None if self.sampled.pooled else self.mean_values
        lightness = space.value_feature.lightness(prototypes[:, : space.value_axes], means)
        order = np.argsort(lightness, kind="stable")
        return replace(
            self,
            run=self.run.reordered(order),
            sample_labels=relabel(self.sample_labels, np.argsort(order)),
            pixels=self.pixels[order],
            mean_values=self.mean_values[order],
        )


def segment(sampled: SampledImage, settings: Settings) -> Segmentation:
    run = Run.of(sampled.fitted, make_start(sampled, settings), settings)
    segmentation = Segmentation.of(sampled, settings, run)
    if settings.start == TRAP:
        return replace(segmentation, trap=find_trap(sampled, settings))
    return segmentation if settings.start == BY_HAND else segmentation.dark_to_light()


def segment_image(image: Image, settings: Settings) -> Segmentation:
    return segment(SampledImage.of(image, settings), settings)
