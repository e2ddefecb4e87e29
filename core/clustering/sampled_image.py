"""An image with the samples that are clustered in place of its pixels."""

from dataclasses import dataclass

from core.clustering.samples import Samples
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.pixel_values import EveryPixel, PixelValues, fewest_values
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.tiles import Tile


@dataclass(frozen=True, eq=False)
class SampledImage:
    image: Image
    space: FeatureSpace
    pixel_values: PixelValues
    samples: Samples
    """One for each of `pixel_values`."""
    pooled: Samples | None = None
    """The samples of several images, when one set of prototypes serves them all."""

    @classmethod
    def of(cls, image: Image, settings: Settings) -> "SampledImage":
        require_pixels(image)
        return cls.in_space(image, FeatureSpace.of(image, settings))

    @classmethod
    def in_space(cls, image: Image, space: FeatureSpace) -> "SampledImage":
        if space.texture:
            patches = space.texture.patches
            return cls(image, space, patches, Samples(space.patch_features, patches.counts))
        entries = fewest_values(image) if space.by_value_alone else EveryPixel(image)
        if space.by_value_alone:
            features = space.features(Tile.of_values(entries.values))
        else:
            features = space.included_features(image)
        return cls(image, space, entries, Samples(features, entries.counts))

    @property
    def fitted(self) -> Samples:
        """The samples that prototypes are fitted to."""
        return self.pooled or self.samples


def require_pixels(image: Image) -> None:
    if image.included is not None and not image.included.any():
        name = image.path.name if image.path else "The image"
        raise UserError(f"{name}: every pixel is transparent or excluded.")
