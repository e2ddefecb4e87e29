"""A run made ready to play: colors for every frame, and the cloud that prototypes move over."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.base.parallel import checkpoint
from core.clustering.iteration import Frame
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.features.color_spaces import from_rgb
from core.features.pixel_values import ONCE_EACH, tally

_BY_PIXEL, _BY_COLOR = 6000, 3000
_CUBE = np.indices((5, 5, 5)).reshape(3, -1).T * 255 / 4

Bounds = tuple[tuple[float, float], tuple[float, float]]
"""The ranges of x and y."""


@dataclass(frozen=True, eq=False)
class PointCloud:
    """Some of an image's samples: first as often as their pixels occur, then regardless."""

    sampled: SampledImage
    features: Array
    rgb: Array
    gamut: Floats
    """(2, color axes): the lowest and highest coordinates of any sRGB color."""

    @classmethod
    def of(cls, sampled: SampledImage) -> "PointCloud":
        samples, rng = sampled.samples, np.random.default_rng(0)
        by_pixel = samples.holding(np.sort(rng.integers(samples.pixels, size=_BY_PIXEL)))
        chosen = np.r_[by_pixel, rng.integers(len(samples), size=_BY_COLOR)]
        cube = from_rgb(_CUBE, sampled.space.space)
        features = np.ascontiguousarray(samples.features[:, chosen])
        return cls(
            sampled, features, sampled.colors.rgb[chosen], np.stack([cube.min(0), cube.max(0)])
        )

    def picture(
        self, axes: tuple[int, int], bounds: Bounds, size: tuple[int, int], dot: int
    ) -> Bytes:
        """(height, width, 4) RGBA, with y upward."""
        (left, right), (bottom, top) = bounds
        width, height = size
        x = ((self.features[axes[0]] - left) / (right - left) * width - dot / 2 + 0.5).astype(int)
        y = ((top - self.features[axes[1]]) / (top - bottom) * height - dot / 2 + 0.5).astype(int)
        inside = (x >= 0) & (x <= width - dot) & (y >= 0) & (y <= height - dot)
        image = self.sampled.image
        colors = np.full((inside.sum(), 4), 255, np.uint8)
        colors[:, :3] = image.on_screen(self.rgb[inside] * (255 / image.white))
        picture = np.zeros((height, width), np.uint32)
        for dy, dx in np.ndindex(dot, dot):
            picture[y[inside] + dy, x[inside] + dx] = colors.view(np.uint32)[:, 0]
        return picture.view(np.uint8).reshape(height, width, 4)

    def extent(self, also: Floats | None = None) -> Floats:
        """(2, color axes): a range that shows the cloud, and these prototypes, with room around."""
        axes = self.sampled.space.color_axes
        points = (self.features if also is None else np.hstack([self.features, also.T]))[:axes]
        low, high = points.min(axis=1), points.max(axis=1)
        room = np.maximum(0.14 * (high - low), 0.02 * max((high - low).max(), 1))
        return np.stack([low - room, high + room]).astype(np.float64)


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
    def of(cls, cloud: PointCloud, run: Run, last_colors: Floats | None = None) -> "Animation":
        path = np.stack([frame.prototypes for frame in run.frames])
        own = cloud.sampled.space.rgb(path.reshape(-1, path.shape[2])).reshape(len(path), -1, 3)
        means, features = own.copy(), np.ascontiguousarray(cloud.features[:, :_BY_PIXEL])
        for prototypes, colors in zip(path, means, strict=True):
            checkpoint()
            labels = nearest_labels(features, prototypes, run.tie_order)
            hits, found = tally(cloud.rgb[:_BY_PIXEL], ONCE_EACH, labels, run.k)
            colors[hits > 0] = found[hits > 0]
        if last_colors is not None:
            means[-1] = last_colors
        image = cloud.sampled.image
        return cls(cloud, run, path, image.on_screen(own), image.on_screen(means))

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
