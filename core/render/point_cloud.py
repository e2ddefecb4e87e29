"""An image's samples as the dots of a plot."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.clustering.sampled_image import SampledImage
from core.features.color_spaces import from_rgb
from core.render.plot_axes import PlotAxes

BY_PIXEL, _BY_VALUE = 6000, 3000
_CUBE = np.indices((5, 5, 5)).reshape(3, -1).T * 255 / 4

Bounds = tuple[tuple[float, float], tuple[float, float]]
"""The ranges of x and y."""


@dataclass(frozen=True, eq=False)
class PointCloud:
    """BY_PIXEL samples drawn as often as their pixels occur, then more so that rare ones show."""

    sampled: SampledImage
    features: Array
    """(dimensions, N)."""
    values: Array
    """(N, channels), of the image's dtype."""
    axes: PlotAxes
    coordinates: Floats
    """(N, axes)."""

    @classmethod
    def of(cls, sampled: SampledImage) -> "PointCloud":
        samples, space, rng = sampled.samples, sampled.space, np.random.default_rng(0)
        by_pixel = samples.holding(np.sort(rng.integers(samples.pixels, size=BY_PIXEL)))
        chosen = np.r_[by_pixel, rng.integers(len(samples), size=_BY_VALUE)]
        features = np.ascontiguousarray(samples.features[:, chosen])
        points = features[: space.value_axes].T.astype(np.float64)
        axes = PlotAxes.of(space.value_feature, points[:BY_PIXEL])
        coordinates = axes.project(points)
        if space.value_axes == 1:
            coordinates[:, 1] = rng.uniform(-0.1, 0.1, len(chosen)) * np.ptp(points)
        return cls(sampled, features, sampled.pixel_values.values[chosen], axes, coordinates)

    def picture(
        self, axes: tuple[int, int], bounds: Bounds, size: tuple[int, int], dot: int
    ) -> Bytes:
        """(height, width, 4) RGBA, with y upward."""
        (left, right), (bottom, top) = bounds
        width, height = size
        across, up = self.coordinates[:, axes].T
        x = ((across - left) / (right - left) * width - dot / 2 + 0.5).astype(int)
        y = ((top - up) / (top - bottom) * height - dot / 2 + 0.5).astype(int)
        inside = (x >= 0) & (x <= width - dot) & (y >= 0) & (y <= height - dot)
        image = self.sampled.image
        colors = np.full((inside.sum(), 4), 255, np.uint8)
        colors[:, :3] = image.on_screen(image.colors_of(image.on_common_scale(self.values[inside])))
        picture = np.zeros((height, width), np.uint32)
        for dy, dx in np.ndindex(dot, dot):
            picture[y[inside] + dy, x[inside] + dx] = colors.view(np.uint32)[:, 0]
        return picture.view(np.uint8).reshape(height, width, 4)

    def extent(self, also: Floats | None = None) -> Floats:
        """(2, axes): a range that shows the cloud, and these prototypes, with room around."""
        points = self.coordinates
        points = points if also is None else np.vstack([points, self.axes.project(also)])
        low, high = points.min(axis=0), points.max(axis=0)
        least = 0.02 * ((high - low).max() or 1)
        room = np.maximum(0.14 * (high - low), least)
        return np.stack([low - room, high + room])

    def possible_extent(self) -> Floats:
        """The same for wherever a prototype might be put: on any color, or well off the cloud."""
        low, high = self.extent()
        if self.sampled.image.channels:
            return np.stack([low - (high - low) / 3, high + (high - low) / 3])
        return self.extent(from_rgb(_CUBE, self.sampled.space.name))
