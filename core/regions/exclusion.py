"""Leaving pixels out, by drawn region or by color."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import checkpoint
from core.clustering.kernels import nearest_squared
from core.features.kinds import ChannelFeature, ColorFeature, ValueFeature
from core.features.pixel_values import fewest_values
from core.features.placement import Placement
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.tiles import Box, Tile

Point = tuple[float, float]


@dataclass(frozen=True)
class Region:
    """A polygon, in full-resolution coordinates where pixel (x, y) spans 1 from there."""

    points: tuple[Point, ...]
    keep: bool = False
    """Whether to leave out what lies outside it, and not what lies inside."""

    def scaled(self, across: float, down: float) -> "Region":
        return replace(self, points=tuple((x * across, y * down) for x, y in self.points))

    def on_pixels_of(self, image: Image) -> "Region":
        return self.scaled(1 / image.downsample[0], 1 / image.downsample[1])

    def bounds(self, height: int, width: int) -> Box:
        """Around all the pixels of an image that it contains."""
        corners = np.array(self.points or [(0, 0)])
        low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        (left, top), (right, bottom) = np.clip([low, high], 0, (width, height)).astype(int).tolist()
        return Box(top, left, bottom, right)

    def inside(self, box: Box) -> Mask:
        """The pixels of `box` whose centers it contains."""
        crossings = np.zeros((box.shape[0], box.shape[1] + 1), np.bool_)
        for (x0, y0), (x1, y1) in zip(self.points, self.points[1:] + self.points[:1], strict=True):
            ends = np.clip(np.ceil(np.sort([y0, y1]) - 0.5), box.top, box.bottom).astype(int)
            if len(rows := np.arange(*ends)):
                x = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
                columns = np.clip(np.ceil(x - 0.5), box.left, box.right).astype(int)
                crossings[rows - box.top, columns - box.left] ^= True
        return np.logical_xor.accumulate(crossings, axis=1, out=crossings)[:, :-1]


@dataclass(frozen=True)
class ExcludedColor:
    color: Placement
    tolerance: float
    """A distance in L*a*b* or, among channels, in units of `channel_unit`."""
    channel_unit: float = 1.0

    @classmethod
    def on(cls, image: Image, color: Placement, tolerance: float) -> "ExcludedColor":
        """Among channels, 100 is the widest contrast shown, as it is black to white in L*."""
        widest = max((channel.high - channel.low for channel in image.channels), default=100)
        return cls(replace(color, position=None), tolerance, widest / 100)


def exclude(image: Image, regions: Sequence[Region], colors: Sequence[ExcludedColor]) -> Image:
    if not regions and not colors:
        return image
    included = np.full((image.height, image.width), not any(region.keep for region in regions))
    for region in sorted(regions, key=lambda region: not region.keep):
        checkpoint()
        polygon = region.on_pixels_of(image)
        box = polygon.bounds(image.height, image.width)
        np.copyto(included[box.slices], region.keep, where=polygon.inside(box))
    if image.included is not None:
        included &= image.included
    if colors:
        included &= _unlike(image, colors)
    return replace(image, included=included)


def _unlike(image: Image, excluded: Sequence[ExcludedColor]) -> Mask:
    entries, names = fewest_values(image), image.used_channels
    feature: ValueFeature = ChannelFeature(names) if names else ColorFeature("lab")
    features = FeatureSpace(feature).features(Tile.of_values(entries.values))
    unlike = np.ones(len(entries.values), np.bool_)
    for one in filter(lambda one: feature.understands(one.color), excluded):
        axes: Array | slice = np.isin(names, one.color.channels) if names else slice(None)
        squared = nearest_squared(features[axes], feature.coordinates(one.color)[None, axes])
        unlike &= squared > (one.tolerance * one.channel_unit) ** 2
    return np.equal(entries.paint(unlike.view(np.uint8)), 1)
