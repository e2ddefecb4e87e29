"""The axes that a plot of the feature space can show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats
from core.features.color_spaces import SPACES
from core.features.kinds import ColorFeature, ValueFeature

_MOST_COMPONENTS = 3


@dataclass(frozen=True, eq=False)
class PlotAxes:
    """A color space's own axes, or the channels followed by their principal components."""

    names: tuple[str, ...]
    directions: Floats
    """(axes, value features)."""
    origins: Floats
    default: tuple[int, ...]
    """Across, up, and a third if there is one."""

    @classmethod
    def of(cls, feature: ValueFeature, points: Floats) -> "PlotAxes":
        """`points` are (N, value features), drawn as often as their pixels occur."""
        count = len(feature.axes)
        if isinstance(feature, ColorFeature):
            return cls(feature.axes, np.eye(count), np.zeros(count), SPACES[feature.space].plotted)
        if count < 3:  # One channel gets an axis without meaning, along which its points spread.
            return cls((*feature.axes, "")[:2], np.eye(2, count), np.zeros(2), (0, 1))
        variances, vectors = np.linalg.eigh(np.cov(points.T))
        components = vectors.T[::-1][:_MOST_COMPONENTS]
        components = components * np.where(components.sum(axis=1, keepdims=True) < 0, -1, 1)
        shares = variances[::-1].clip(0) / (variances.sum() or 1)
        names = [f"PC {n} ({share:.0%})" for n, share in enumerate(shares[:_MOST_COMPONENTS], 1)]
        return cls(
            (*feature.axes, *names),
            np.vstack([np.eye(count), components]),
            np.r_[np.zeros(count), components @ points.mean(axis=0)],
            tuple(range(count, count + _MOST_COMPONENTS)),
        )

    def project(self, points: Array) -> Floats:
        """(..., dimensions) as (..., axes)."""
        return np.asarray(
            points[..., : self.directions.shape[1]] @ self.directions.T - self.origins
        )

    def moved(self, point: Floats, targets: Mapping[int, float]) -> Floats:
        """The value features nearest to those of `point` that lie at `targets`, by axis."""
        axes, values = list(targets), point[: self.directions.shape[1]]
        gaps = np.array(list(targets.values())) - self.project(values)[axes]
        return np.asarray(values + np.linalg.pinv(self.directions[axes]) @ gaps)
