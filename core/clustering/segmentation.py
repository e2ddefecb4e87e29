"""From a sampled image to its clusters and their full-size label map."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.label_maps import relabel
from core.base.lazy import lazy
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import BY_HAND, Settings
from core.clustering.starts import make_start
from core.features.color_spaces import SPACES, from_rgb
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
    colors: Floats
    """(K, 3), from 0 to 255: each cluster's mean color or, if it is empty, its prototype's."""

    @classmethod
    def of(cls, sampled: SampledImage, settings: Settings, run: Run) -> "Segmentation":
        prototypes = run.last.prototypes
        labels = nearest_labels(sampled.samples.features, prototypes, run.tie_order)
        pixels, colors = tally(sampled.colors.rgb, sampled.colors.counts, labels, run.k)
        if not pixels.all():
            colors[pixels == 0] = sampled.space.rgb(prototypes[pixels == 0])
        return cls(sampled, settings, run, labels, pixels, colors)

    @lazy
    def labels(self) -> Bytes:
        """(height, width): each pixel's cluster, or EXCLUDED."""
        return read_only(self.sampled.colors.paint(self.sample_labels))

    @lazy
    def prototype_rgb(self) -> Floats:
        return self.sampled.space.rgb(self.run.last.prototypes)

    def dark_to_light(self) -> "Segmentation":
        space, prototypes = self.sampled.space, self.run.last.prototypes
        if SPACES[space.space].axes[0] == "L*":
            lightness = prototypes[:, 0]
        else:  # Numbers that serve several images cannot depend on one image's means.
            rgb = self.prototype_rgb if self.sampled.pooled else self.colors
            lightness = from_rgb(rgb, "lab")[:, 0]
        order = np.argsort(lightness, kind="stable")
        return replace(
            self,
            run=self.run.reordered(order),
            sample_labels=relabel(self.sample_labels, np.argsort(order)),
            pixels=self.pixels[order],
            colors=self.colors[order],
        )


def segment(sampled: SampledImage, settings: Settings) -> Segmentation:
    run = Run.of(sampled.fitted, make_start(sampled, settings), settings)
    found = Segmentation.of(sampled, settings, run)
    return found if settings.start == BY_HAND else found.dark_to_light()


def segment_image(image: Image, settings: Settings) -> Segmentation:
    return segment(SampledImage.of(image, settings), settings)
