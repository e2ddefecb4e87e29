"""From a scene to its clusters and their full-size label map."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array, Bytes, Floats, read_only
from core.clustering.colors import tally
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.scene import Scene
from core.clustering.spaces import SPACES, from_rgb
from core.clustering.starts import make_start
from core.images.image import Image
from core.lazy import lazy
from core.lookup import relabel
from core.settings import BY_HAND, Settings


@dataclass(frozen=True, eq=False)
class Segmentation:
    scene: Scene
    settings: Settings
    run: Run
    sample_labels: Bytes
    pixels: Array
    """(K,): the size of each cluster in this image."""
    colors: Floats
    """(K, 3), from 0 to 255: each cluster's mean color or, if it is empty, its prototype's."""

    @classmethod
    def of(cls, scene: Scene, settings: Settings, run: Run) -> "Segmentation":
        prototypes = run.last.prototypes
        labels = nearest_labels(scene.samples.features, prototypes, run.tie_order)
        pixels, colors = tally(scene.colors.rgb, scene.colors.counts, labels, run.k)
        if not pixels.all():
            colors[pixels == 0] = scene.space.rgb(prototypes[pixels == 0])
        return cls(scene, settings, run, labels, pixels, colors)

    @lazy
    def labels(self) -> Bytes:
        """(height, width): each pixel's cluster, or EXCLUDED."""
        return read_only(self.scene.colors.paint(self.sample_labels))

    @lazy
    def prototype_rgb(self) -> Floats:
        return self.scene.space.rgb(self.run.last.prototypes)

    def dark_to_light(self) -> "Segmentation":
        space, prototypes = self.scene.space, self.run.last.prototypes
        if SPACES[space.space].axes[0] == "L*":
            lightness = prototypes[:, 0]
        else:  # Numbers that serve several images cannot depend on one image's means.
            rgb = self.prototype_rgb if self.scene.pooled else self.colors
            lightness = from_rgb(rgb, "lab")[:, 0]
        order = np.argsort(lightness, kind="stable")
        return replace(
            self,
            run=self.run.reordered(order),
            sample_labels=relabel(self.sample_labels, np.argsort(order)),
            pixels=self.pixels[order],
            colors=self.colors[order],
        )


def segment(scene: Scene, settings: Settings) -> Segmentation:
    run = Run.of(scene.fitted, make_start(scene, settings), settings)
    found = Segmentation.of(scene, settings, run)
    return found if settings.start == BY_HAND else found.dark_to_light()


def segment_image(image: Image, settings: Settings) -> Segmentation:
    return segment(Scene.of(image, settings), settings)
