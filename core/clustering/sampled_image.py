"""An image made ready to cluster."""

from dataclasses import dataclass

import numpy as np

from core.clustering.samples import Samples
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.pixel_values import Colors, EveryPixel, colors_of
from core.features.space import FeatureSpace
from core.images.image import Image


@dataclass(frozen=True, eq=False)
class SampledImage:
    image: Image
    space: FeatureSpace
    colors: Colors
    samples: Samples
    """One for each of `colors`."""
    pooled: Samples | None = None
    """The samples of several images, when one set of prototypes serves them all."""

    @classmethod
    def of(cls, image: Image, settings: Settings) -> "SampledImage":
        space = FeatureSpace.of(image, settings)
        colors = EveryPixel(image) if space.position else colors_of(image)
        if not len(colors.rgb):
            name = image.path.name if image.path else "The image"
            raise UserError(f"{name}: every pixel is transparent or excluded.")
        rows, columns = np.arange(image.height), np.arange(image.width)
        features = space.features(colors.rgb, rows, columns, image.included)
        return cls(image, space, colors, Samples(features, colors.counts))

    @property
    def fitted(self) -> Samples:
        """The samples that prototypes are fitted to."""
        return self.pooled or self.samples
