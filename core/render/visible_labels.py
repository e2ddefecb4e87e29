"""Labeling only what a screen shows, which is how a run is played."""

from core.base.arrays import Array, Bytes
from core.clustering.segmentation import Segmentation
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.tiles import Tile
from core.images.viewport import Viewport, ViewportImage
from core.models.model import LookupModel, label_tile
from core.models.prototypes import PrototypeModel
from core.render.views import DisplayOptions, compose, palette


class LabeledViewport(ViewportImage):
    """Keeps its features from one frame to the next."""

    def __init__(self, image: Image, viewport: Viewport) -> None:
        super().__init__(image, viewport)
        self._features: dict[FeatureSpace, Array] = {}

    def labels(self, model: PrototypeModel) -> Bytes:
        if model.space not in self._features:
            self._features = {model.space: model.space.features(self.tile)}
        features = self._features[model.space]

        def classify(tile: Tile) -> Bytes:
            return model.classify_features(tile, features)

        return label_tile(LookupModel(classify), self.tile)


def segments_thumbnail(segmentation: Segmentation, longest: int) -> Bytes:
    sampled, run = segmentation.sampled, segmentation.run
    visible = LabeledViewport(sampled.image, Viewport.whole(sampled.image, longest))
    labels = visible.labels(PrototypeModel.at(sampled.space, run.last.prototypes, run))
    colors = sampled.image.on_screen(segmentation.colors)
    return compose(visible.photo, labels, palette(DisplayOptions(), colors))
