"""A run made ready to play, in which assigning and updating take turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.clustering.iteration import WEIGHTINGS, Frame
from core.clustering.kernels import nearest_labels, pull_weights
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation
from core.clustering.settings import Settings
from core.features.color_spaces import from_rgb, to_rgb
from core.models.classes import MappedClass
from core.models.prototypes import PrototypeModel
from core.render.point_cloud import BY_PIXEL, PointCloud

UPDATED = 0.5
"""How far into an iteration the prototypes have arrived. At a whole number, pixels are assigned."""
_REASSIGNED = 0.75


@dataclass(frozen=True, eq=False)
class RunState:
    """A run at any time, on or between frames."""

    index: int
    """The frame that the pixels are assigned by."""
    frame: Frame
    assigned: Floats
    """The prototypes that they are assigned to."""
    prototypes: Floats
    """Where those are now."""
    colors: Floats
    """(K, 3): the prototypes' own, as they are shown."""
    targets: Floats | None = None
    """During an update, where it takes them."""


@dataclass(frozen=True, eq=False)
class Animation:
    cloud: PointCloud
    run: Run
    settings: Settings
    path: Floats
    """(frames, K, dimensions)."""
    colors: Floats
    """(frames, K, 3)."""

    @classmethod
    def of(cls, cloud: PointCloud, run: Run, settings: Settings) -> "Animation":
        path = np.stack([frame.prototypes for frame in run.frames])
        colors = prototype_colors(cloud, path.reshape(-1, path.shape[2]))
        return cls(cloud, run, settings, path, colors.reshape(len(path), run.k, 3))

    @classmethod
    def of_segmentation(cls, one: Segmentation, cloud: PointCloud | None = None) -> "Animation":
        return cls.of(cloud or PointCloud.of(one.sampled), one.run, one.settings)

    @property
    def sampled(self) -> SampledImage:
        return self.cloud.sampled

    def at(self, time: float) -> RunState:
        time = min(time, self.run.iterations)
        index, part = math.floor(time), time % 1
        if not 0 < part <= _REASSIGNED:
            index = math.ceil(time)
            here = self.path[index]
            return RunState(index, self.run.frames[index], here, here, self.colors[index])
        share = min(part / UPDATED, 1)
        share *= share * (3 - 2 * share)
        prototypes, colors = (
            values[index] + share * (values[index + 1] - values[index])
            for values in (self.path, self.colors)
        )
        frame = self.run.frames[index]
        return RunState(index, frame, self.path[index], prototypes, colors, self.path[index + 1])

    def model(self, state: RunState, classes: Sequence[MappedClass] = ()) -> PrototypeModel:
        return PrototypeModel.at(self.sampled.space, state.assigned, self.run, classes)

    def cloud_clusters(self, state: RunState) -> Bytes:
        return nearest_labels(self.cloud.features, state.assigned, self.run.tie_order)

    def next_step(self, state: RunState) -> str:
        """What follows the state's assignment: an algorithm's update, a swap or a fixed end."""
        if state.index < self.run.iterations:
            return self.run.frames[state.index + 1].step
        return self.settings.algorithm

    def weights(self, state: RunState, features: Array, wanted: Sequence[int]) -> Floats:
        """(wanted, N): how hard each of these samples pulls on those prototypes."""
        weighting = WEIGHTINGS.get(self.next_step(state), WEIGHTINGS["kmeans"])
        order = self.run.tie_order
        rows = np.argsort(order)[list(wanted)]
        return pull_weights(features, state.assigned[order], weighting, self.settings.power, rows)

    def pulling_points(self, state: RunState, wanted: Sequence[int], most: int) -> list[Array]:
        """For each wanted prototype, points of the cloud, drawn as often as they pull on it."""
        features = np.ascontiguousarray(self.cloud.features[:, :BY_PIXEL])
        totals = self.weights(state, features, wanted).cumsum(axis=1)
        steps = (np.arange(most) + 0.5) / most
        return [
            np.unique(row.searchsorted(steps * row[-1]))[: most * bool(row[-1])] for row in totals
        ]


def prototype_colors(cloud: PointCloud, prototypes: Floats) -> Floats:
    """As they are shown. A space without lightness borrows the image's mean."""
    image, space = cloud.sampled.image, cloud.sampled.space
    if space.name == "ab":
        lightness = float(from_rgb(cloud.colors[:BY_PIXEL], "lab")[:, 0].mean())
        return to_rgb(prototypes[:, :2], "ab", lightness)
    return np.asarray(image.on_screen(image.colors_of(space.values(prototypes))))
