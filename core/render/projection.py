"""The axes that the feature space can be seen along, and its projection onto a screen."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats
from core.features.color_spaces import SPACES
from core.features.kinds import ColorFeature, ValueFeature
from core.features.texture.feature import AXES as TEXTURE_NAMES

_MOST_COMPONENTS = 3


@dataclass(frozen=True, eq=False)
class Projection:
    """From plotted features to across, up and toward the viewer, in the features' own units."""

    directions: Floats
    """(3, plotted features). In a flat view, the last is zero."""
    origins: Floats

    def project(self, points: Array) -> Floats:
        """(..., dimensions) as (..., 3)."""
        values = points[..., : self.directions.shape[1]]
        return np.asarray(values @ self.directions.T - self.origins)

    def moved(self, point: Floats, across: float, up: float) -> Floats:
        """The plotted features nearest to those of `point` that are seen at this place."""
        gaps = np.array([across, up]) - self.project(point)[:2]
        step = np.linalg.pinv(self.directions[:2]) @ gaps
        return np.asarray(point[: len(step)] + step)


@dataclass(frozen=True, eq=False)
class PlotAxes:
    """A color space's own axes, or the channels followed by their principal components.
    Any of texture come last."""

    names: tuple[str, ...]
    directions: Floats
    """(axes, plotted features)."""
    origins: Floats
    solid: tuple[int, ...]
    """For a 3D view: two axes of the floor, and the one that points up. Empty with fewer."""
    widest: tuple[int, int]
    """The two along which the points spread most, as across and up."""

    @classmethod
    def of(cls, feature: ValueFeature, points: Floats) -> "PlotAxes":
        """`points` are (N, plotted features), drawn as often as their pixels occur."""
        count = len(feature.axes)
        if points.shape[1] > count:
            return cls.of(feature, points[:, :count])._with_texture(points)
        if count < 3:  # One channel gets an axis without meaning, along which its points spread.
            return cls((*feature.axes, "")[:2], np.eye(2, count), np.zeros(2), (), (0, 1))
        if isinstance(feature, ColorFeature):
            solid = SPACES[feature.space].plotted
            narrowest = min(reversed(solid), key=lambda axis: points[:, axis].std())
            across, up = (axis for axis in solid if axis != narrowest)
            return cls(feature.axes, np.eye(count), np.zeros(count), solid, (across, up))
        variances, vectors = np.linalg.eigh(np.cov(points.T))
        components = vectors.T[::-1][:_MOST_COMPONENTS]
        components = components * np.where(components.sum(axis=1, keepdims=True) < 0, -1, 1)
        shares = variances[::-1].clip(0) / (variances.sum() or 1)
        names = [f"PC {n} ({share:.0%})" for n, share in enumerate(shares[:_MOST_COMPONENTS], 1)]
        return cls(
            (*feature.axes, *names),
            np.vstack([np.eye(count), components]),
            np.r_[np.zeros(count), components @ points.mean(axis=0)],
            (count, count + 2, count + 1),
            (count, count + 1),
        )

    def _with_texture(self, points: Floats) -> "PlotAxes":
        """Texture axes are shown first where they spread more than those of the values."""
        values, added = self.directions.shape[1], len(TEXTURE_NAMES)
        own = len(self.names) if values > 1 else 1
        directions = np.zeros((own + added, values + added))
        directions[:own, :values], directions[own:, values:] = self.directions[:own], np.eye(added)
        spreads = (points @ directions.T).std(axis=0)
        shown = [*(self.solid or range(own)), *range(own, own + added)]
        first, second, third = sorted(shown, key=lambda axis: -spreads[axis])[:3]
        names, origins = (*self.names[:own], *TEXTURE_NAMES), np.r_[self.origins[:own], [0] * added]
        if max(first, second, third) < own:
            return PlotAxes(names, directions, origins, self.solid, self.widest)
        return PlotAxes(names, directions, origins, (first, third, second), (first, second))

    def flat(self, across: int, up: int) -> Projection:
        return self._mixed(np.eye(3, 2), [across, up])

    def unturned(self) -> Projection:
        """The coordinates along the `solid` axes themselves."""
        return self._mixed(np.eye(3), list(self.solid))

    def turned(self, yaw: float, pitch: float) -> Projection:
        return self._mixed(rotation(yaw, pitch), list(self.solid))

    def _mixed(self, mixture: Floats, axes: list[int]) -> Projection:
        return Projection(mixture @ self.directions[axes], mixture @ self.origins[axes])


def rotation(yaw: float, pitch: float) -> Floats:
    """From the floor's two axes and the upright one to across, up and toward the viewer."""
    across, away = (math.cos(yaw), -math.sin(yaw), 0), (math.sin(yaw), math.cos(yaw), 0)
    up = math.sin(pitch) * np.array(away) + (0, 0, math.cos(pitch))
    return np.array([across, up, np.cross(across, up)])


def cluster_borders(points: Floats, reach: float) -> Floats:
    """(N, 2, 2): the ends of the lines that are equally near two of these (K, 2) points, and
    nearer no other. An endless line is cut `reach` from the middle of its two."""
    points = np.unique(points, axis=0)
    first, second = np.triu_indices(len(points), 1)
    middles, gaps = (points[first] + points[second]) / 2, points[second] - points[first]
    along = gaps[:, ::-1] * (1, -1) / np.linalg.norm(gaps, axis=1, keepdims=True)
    # At t along a line, a third point is nearer than the first when t · slope > room.
    slopes = 2 * (along @ points.T - (along * points[first]).sum(axis=1, keepdims=True))
    squared = (middles**2).sum(axis=1, keepdims=True) - 2 * middles @ points.T + (points**2).sum(1)
    lines = np.arange(len(first))
    room = squared - squared[lines, first][:, None]
    for own in (first, second):
        slopes[lines, own], room[lines, own] = 0, 0
    limits = room / np.where(slopes == 0, 1, slopes)
    low = np.where(slopes < 0, limits, -reach).max(axis=1, initial=-reach)
    high = np.where(slopes > 0, limits, reach).min(axis=1, initial=reach)
    exists = (low < high) & ~((slopes == 0) & (room < 0)).any(axis=1)
    return np.asarray((middles[:, None] + np.c_[low, high][..., None] * along[:, None])[exists])
