"""The model that gives a pixel the class of its nearest prototype."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats, read_only
from core.base.label_maps import relabel
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.segmentation import Segmentation
from core.features.space import FeatureSpace
from core.images.tiles import Tile
from core.models.classes import MappedClass, class_of_cluster
from core.models.known_values import KnownValues
from core.models.model import LookupModel, Model


@dataclass(frozen=True, eq=False)
class PrototypeModel:
    space: FeatureSpace
    prototypes: Floats
    tie_order: Array
    class_of_cluster: Array
    known: KnownValues | None = None
    """None to classify every value."""
    gain: Floats | None = None
    """What each channel is multiplied by first, to balance the lighting."""

    @classmethod
    def at(
        cls, space: FeatureSpace, prototypes: Floats, run: Run, classes: Sequence[MappedClass] = ()
    ) -> "PrototypeModel":
        """The model with the prototypes of one of a run's frames. Without `classes`, each
        cluster is a class.
        """
        table = class_of_cluster(classes) if classes else np.arange(run.k)
        return cls(space, prototypes, run.tie_order, table)

    @property
    def halo(self) -> int:
        return self.space.halo

    def classify(self, tile: Tile) -> Bytes:
        if self.gain is not None:
            tile = replace(tile, values=with_gain(tile.values, self.gain))
        return self.classify_features(tile, self.space.features(tile))

    def classify_features(self, tile: Tile, features: Array) -> Bytes:
        """For a caller that keeps a tile's features, as playback does from frame to frame."""
        clusters = nearest_labels(features, self.prototypes, self.tie_order)
        return self._classes(clusters, tile.flat_values).reshape(tile.shape)

    def for_image_of(self, segmentation: Segmentation) -> Model:
        """A faster equivalent for the segmented image, which reuses its samples' labels."""
        entries = segmentation.sampled.pixel_values
        return LookupModel(
            entries.painter(self._classes(segmentation.sample_labels, entries.values))
        )

    def _classes(self, clusters: Bytes, values: Array) -> Bytes:
        is_one_each = np.array_equal(self.class_of_cluster, range(len(self.prototypes)))
        labels = clusters if is_one_each else relabel(clusters, self.class_of_cluster)
        if self.known is None:
            return labels
        return np.maximum(labels, ~self.known.contains(values) * np.uint8(UNCLASSIFIED))


def with_gain(values: Array, gain: Floats) -> Array:
    """Of the same dtype. Whole numbers are rounded, and stop at their type's largest.

    Pure white stays white, since it is padding, or too bright to be known.
    """
    scaled = values * gain.astype(np.float32)
    if values.dtype.kind != "f":
        white = np.iinfo(values.dtype).max
        scaled = np.minimum(scaled + np.float32(0.5), white)
        if gain.min() < 1:
            scaled[reduce(np.minimum, np.moveaxis(values, -1, 0)) == white] = white
    return read_only(scaled.astype(values.dtype))
