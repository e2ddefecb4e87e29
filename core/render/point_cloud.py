"""An image's samples as the dots of a plot."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.base.jit import kernel
from core.clustering.sampled_image import SampledImage
from core.images.srgb import Rgb
from core.render.projection import PlotAxes, Projection

BY_PIXEL, _BY_VALUE = 6000, 3000
_RIM = 0.8


@dataclass(frozen=True, eq=False)
class PointCloud:
    """BY_PIXEL samples drawn as often as their pixels occur, then more so that rare ones show."""

    sampled: SampledImage
    features: Array
    """(dimensions, N)."""
    colors: Bytes
    """(N, 3), as they are shown."""
    axes: PlotAxes
    spread: Floats
    """(N,): how far up each is drawn when there is only one feature, so that they do not pile."""

    @classmethod
    def of(cls, sampled: SampledImage) -> "PointCloud":
        samples, space, image = sampled.samples, sampled.space, sampled.image
        rng = np.random.default_rng(0)
        by_pixel = samples.holding(np.sort(rng.integers(samples.pixels, size=BY_PIXEL)))
        chosen = np.r_[rng.permutation(by_pixel), rng.integers(len(samples), size=_BY_VALUE)]
        features = np.ascontiguousarray(samples.features[:, chosen])
        points = features[: space.plotted_axes].T.astype(np.float64)
        values = image.on_common_scale(sampled.pixel_values.values[chosen])
        colors = np.rint(image.on_screen(image.colors_of(values))).astype(np.uint8)
        spread = rng.uniform(-0.1, 0.1, len(chosen)) * np.ptp(points) * (space.plotted_axes == 1)
        return cls(
            sampled, features, colors, PlotAxes.of(space.value_feature, points[:BY_PIXEL]), spread
        )

    def projected(self, projection: Projection) -> Floats:
        """(N, 3)."""
        points = projection.project(self.features.T)
        points[:, 1] += self.spread
        return points


def dots_picture(
    places: Floats, colors: Bytes, size: tuple[int, int], radius: float, rim: Rgb
) -> Bytes:
    """(height, width, 4) premultiplied RGBA of dots at (N, 2) `places`, the last on top.

    A rim under them all keeps dots that have the color of the background in sight.
    """
    picture = np.zeros((size[1], size[0], 4), np.uint8)
    x, y = (np.ascontiguousarray(axis, np.float32) for axis in places.T)
    rims = np.tile(np.array(rim, np.uint8), (len(colors), 1))
    _draw_dots(x, y, rims, 0.36, radius + _RIM, picture)
    _draw_dots(x, y, np.array(colors, order="C"), 0.9, float(radius), picture)
    return picture


@kernel
def _draw_dots(
    x: Array, y: Array, colors: Bytes, opacity: float, radius: float, out: Bytes
) -> None:
    height, width, reach = out.shape[0], out.shape[1], np.float32(radius + 0.5)
    for i in range(len(x)):
        if not (-reach < x[i] < width + reach and -reach < y[i] < height + reach):
            continue
        for row in range(max(int(y[i] - reach), 0), min(int(y[i] + reach) + 1, height)):
            for column in range(max(int(x[i] - reach), 0), min(int(x[i] + reach) + 1, width)):
                dx, dy = np.float32(column + 0.5) - x[i], np.float32(row + 0.5) - y[i]
                cover = min(reach - np.float32(math.sqrt(dx * dx + dy * dy)), np.float32(1))
                share = int(cover * opacity * 256)
                if share > 0:
                    pixel = out[row, column]
                    for c in range(3):
                        pixel[c] = (pixel[c] * (256 - share) + colors[i, c] * share) >> 8
                    pixel[3] = (pixel[3] * (256 - share) + 255 * share) >> 8
