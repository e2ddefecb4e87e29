"""A result with what it is judged by, each worked out only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from core.base.arrays import Bytes
from core.base.lazy import lazy
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import Samples
from core.evaluation.scores import Scores, score
from core.evaluation.silhouette import Silhouette
from core.images.truth import Truth
from core.pipeline.analysis import Analysis
from core.pipeline.objects import Objects, find_objects


@dataclass(frozen=True, eq=False)
class Judgment:
    analysis: Analysis
    truths: Sequence[Truth] = ()

    @lazy
    def silhouette(self) -> Silhouette | None:
        segmentation, class_map = self.analysis.result()
        if self.analysis.is_by_features_alone:
            return Silhouette.of(segmentation, class_map)
        parts = self._class_samples
        if len(parts) < 2:
            return None
        features = np.concatenate([one.samples.features for one in parts.values()], axis=1)
        counts = np.concatenate([one.samples.weights for one in parts.values()]).astype(np.uint32)
        labels = np.repeat(
            np.array(list(parts), np.uint8), [len(one.samples) for one in parts.values()]
        )
        return Silhouette(Samples(features, counts), labels, len(class_map.classes))

    def take_silhouette_from(self, other: "Judgment") -> None:
        """`other` has the same features and labels."""
        names = "silhouette", "_class_samples"
        vars(self).update({name: vars(other)[name] for name in names if name in vars(other)})

    def silhouette_map(self, distance: str) -> Bytes:
        """(height, width): each pixel's bin, or EXCLUDED."""
        assert self.silhouette
        bins = self.silhouette.sample_bins(distance)
        if self.analysis.is_by_features_alone:
            return self.analysis.sampled.pixel_values.paint(bins)
        parts = self._class_samples.values()
        pieces = np.split(bins, np.cumsum([len(one.samples) for one in parts])[:-1])
        maps = (one.pixel_values.paint(piece) for one, piece in zip(parts, pieces, strict=True))
        return reduce(np.minimum, maps)

    @lazy
    def _class_samples(self) -> dict[int, SampledImage]:
        """By label. Where neighbors have a say, one color can be in several classes."""
        sampled, class_map = self.analysis.sampled, self.analysis.result()[1]
        return {
            label: SampledImage.in_space(
                replace(sampled.image, included=class_map.labels == label), sampled.space
            )
            for label in np.flatnonzero(class_map.counts[: len(class_map.classes)]).tolist()
        }

    @lazy
    def objects(self) -> Objects:
        return find_objects(self.analysis.result()[1], self.analysis.project, self.analysis.entry)

    @lazy
    def scores(self) -> list[Scores]:
        """One for each truth."""
        class_map = self.analysis.result()[1]
        return [score(class_map.labels, len(class_map.classes), truth) for truth in self.truths]
