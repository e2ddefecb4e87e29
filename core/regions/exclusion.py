"""Leaving pixels out, by drawn region or by color."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Mask
from core.base.parallel import checkpoint
from core.clustering.kernels import nearest_squared
from core.features.color_spaces import convert, from_rgb
from core.features.pixel_values import colors_of
from core.images.image import Image


@dataclass(frozen=True)
class Region:
    """A polygon, in coordinates where pixel (x, y) covers the unit square from there."""

    points: tuple[tuple[float, float], ...]
    keep: bool = False
    """Whether to leave out what lies outside it, and not what lies inside."""

    def inside(self, height: int, width: int) -> Mask:
        """The pixels whose centers it contains."""
        crossings = np.zeros((height, width + 1), np.bool_)
        for (x0, y0), (x1, y1) in zip(self.points, self.points[1:] + self.points[:1], strict=True):
            top, bottom = np.clip(np.ceil(np.sort([y0, y1]) - 0.5), 0, height).astype(int)
            if top < bottom:
                rows = np.arange(top, bottom)
                x = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
                crossings[rows, np.clip(np.ceil(x - 0.5), 0, width).astype(int)] ^= True
        return np.logical_xor.accumulate(crossings, axis=1, out=crossings)[:, :-1]


@dataclass(frozen=True)
class ExcludedColor:
    rgb: tuple[float, float, float]
    """From 0 to 255."""
    tolerance: float
    """A distance in L*a*b*."""


def exclude(image: Image, regions: Sequence[Region], colors: Sequence[ExcludedColor]) -> Image:
    if not regions and not colors:
        return image
    included = np.full((image.height, image.width), not any(region.keep for region in regions))
    for region in sorted(regions, key=lambda region: not region.keep):
        checkpoint()
        included[region.inside(image.height, image.width)] = region.keep
    if image.included is not None:
        included &= image.included
    if colors:
        included &= _unlike(image, colors)
    return replace(image, included=included)


def _unlike(image: Image, excluded: Sequence[ExcludedColor]) -> Mask:
    colors = colors_of(image)
    lab = convert(colors.rgb, "lab")
    unlike = np.ones(len(colors.rgb), np.bool_)
    for color in excluded:
        unlike &= nearest_squared(lab, from_rgb(np.array([color.rgb]), "lab")) > color.tolerance**2
    return np.equal(colors.paint(unlike.view(np.uint8)), 1)
