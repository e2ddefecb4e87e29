"""Labeling only what a screen shows, which is how a run is played."""

from collections.abc import Sequence

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.clustering.segmentation import Segmentation
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.viewport import Viewport, ViewportImage
from core.models.model import LookupModel, label_tile
from core.models.prototypes import PrototypeModel
from core.pipeline.class_map import ClassMap
from core.render.animation import Animation, RunState
from core.render.projection import Projection
from core.render.views import DisplayOptions, compose, layer_palette, palette


class LabeledViewport(ViewportImage):
    """Keeps its features from one frame to the next."""

    def __init__(self, image: Image, viewport: Viewport) -> None:
        super().__init__(image, viewport)
        self._features: dict[FeatureSpace, Array] = {}
        self._labels: tuple[object, Bytes] | None = None

    def features(self, space: FeatureSpace) -> Array:
        if space not in self._features:
            self._features = {space: space.features(self.tile)}
        return self._features[space]

    def labels(self, model: PrototypeModel) -> Bytes:
        """The last answer is kept too, since an update moves prototypes and no pixel."""
        key = model.space, model.prototypes.tobytes(), model.class_of_cluster.tobytes()
        if self._labels is None or self._labels[0] != key:
            features = self.features(model.space)
            known = LookupModel(lambda tile: model.classify_features(tile, features))
            self._labels = key, label_tile(known, self.tile)
        return self._labels[1]

    def pull_light(self, animation: Animation, state: RunState, selected: Sequence[int]) -> Bytes:
        """How hard each point pulls on these prototypes, from 0 to 255."""
        features = self.features(animation.sampled.space)
        light = pull_strengths(animation, state, features, selected)
        return (light * 255).astype(np.uint8).reshape(self.tile.shape)

    def nearness_light(
        self, space: FeatureSpace, projection: Projection, place: Floats, radius: float
    ) -> Bytes:
        """255 for the points that a plot shows within `radius` of `place`."""
        directions = projection.directions[:2].astype(np.float32)
        offsets = directions @ self.features(space)[: space.plotted_axes]
        offsets -= (place + projection.origins[:2]).astype(np.float32)[:, None] * directions.any(
            axis=1, keepdims=True
        )
        near = np.einsum("ij,ij->j", offsets, offsets) <= np.float32(radius**2)
        return np.asarray(near.reshape(self.tile.shape) * np.uint8(255))


def pull_strengths(
    animation: Animation, state: RunState, features: Array, selected: Sequence[int]
) -> Floats:
    """From 0 to 1, against the hardest common pull in the cloud. The root lifts weak ones."""
    usual, weights = (
        animation.weights(state, points, selected).sum(axis=0)
        for points in (animation.cloud.features, features)
    )
    full = np.quantile(usual[usual > 0], 0.98) if usual.any() else 1.0
    return np.asarray(np.sqrt(np.minimum(weights / full, 1)))


def segments_thumbnail(segmentation: Segmentation, longest: int) -> Bytes:
    sampled, run = segmentation.sampled, segmentation.run
    visible = LabeledViewport(sampled.image, Viewport.whole(sampled.image, longest))
    labels = visible.labels(PrototypeModel.at(sampled.space, run.last.prototypes, run))
    colors = sampled.image.on_screen(segmentation.colors)
    return compose(visible.photo, labels, palette(DisplayOptions(), colors))


def layer_thumbnails(class_map: ClassMap, longest: int) -> list[Bytes]:
    visible = ViewportImage(class_map.image, Viewport.whole(class_map.image, longest))
    labels, indices = visible.crop(class_map.labels), range(len(class_map.classes))
    return [compose(visible.photo, labels, layer_palette([index])) for index in indices]
