"""A run made ready to play: the prototypes and their colors at any time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.base.parallel import checkpoint
from core.clustering.iteration import Frame
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation
from core.features.pixel_values import ONCE_EACH, tally
from core.models.classes import MappedClass
from core.models.prototypes import PrototypeModel
from core.render.point_cloud import BY_PIXEL, PointCloud


@dataclass(frozen=True, eq=False)
class RunState:
    """A run at any time, on or between frames."""

    index: int
    """The last frame reached."""
    frame: Frame
    prototypes: Floats
    own_colors: Floats
    mean_colors: Floats


@dataclass(frozen=True, eq=False)
class Animation:
    cloud: PointCloud
    run: Run
    path: Floats
    """(frames, K, dimensions)."""
    own_colors: Floats
    """(frames, K, 3): the prototypes' own."""
    mean_colors: Floats
    """(frames, K, 3): the clusters', estimated on the cloud."""

    @classmethod
    def of(cls, cloud: PointCloud, run: Run, last_means: Floats | None = None) -> "Animation":
        image, path = cloud.sampled.image, np.stack([frame.prototypes for frame in run.frames])
        own = cloud.sampled.space.values(path.reshape(-1, path.shape[2]))
        own = own.reshape(len(path), run.k, -1)
        means, features = own.copy(), np.ascontiguousarray(cloud.features[:, :BY_PIXEL])
        for prototypes, frame_means in zip(path, means, strict=True):
            checkpoint()
            labels = nearest_labels(features, prototypes, run.tie_order)
            hits, estimates = tally(cloud.values[:BY_PIXEL], ONCE_EACH, labels, run.k)
            frame_means[hits > 0] = image.on_common_scale(estimates[hits > 0])
        if last_means is not None:
            means[-1] = last_means
        return cls(cloud, run, path, *(image.on_screen(image.colors_of(v)) for v in (own, means)))

    @classmethod
    def of_segmentation(cls, one: Segmentation, cloud: PointCloud | None = None) -> "Animation":
        return cls.of(cloud or PointCloud.of(one.sampled), one.run, one.mean_values)

    def model(self, state: RunState, classes: Sequence[MappedClass] = ()) -> PrototypeModel:
        return PrototypeModel.at(self.sampled.space, state.prototypes, self.run, classes)

    @property
    def sampled(self) -> SampledImage:
        return self.cloud.sampled

    def at(self, time: float) -> RunState:
        time = min(time, self.run.iterations)
        before, after, part = math.floor(time), math.ceil(time), time % 1

        def between(values: Floats) -> Floats:
            return np.asarray(values[before] + part * (values[after] - values[before]))

        colors = between(self.own_colors), between(self.mean_colors)
        return RunState(before, self.run.frames[before], between(self.path), *colors)

    def extent(self) -> Floats:
        return self.cloud.extent(self.path.reshape(-1, self.path.shape[2]))


def fanned_out(points: Floats, spacing: float) -> Floats:
    """Screen points, with those that would hide each other set around their common spot."""
    piled = np.abs(points[:, None] - points).max(axis=2) < spacing / 8
    size, place = piled.sum(axis=1), np.tril(piled, -1).sum(axis=1)
    few = size <= 6  # A ring; more than that fill a disk, turning by the golden angle.
    turn = np.where(few, math.tau * place / np.maximum(size, 1), 2.4 * place) + 1.25 * math.pi
    reach = np.where(few, 0.5 / np.sin(math.pi / np.maximum(size, 2)), 0.5 * np.sqrt(place))
    offsets = (spacing * reach * (size > 1))[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    return np.asarray(points + offsets)
