"""Random changes of lighting and contrast, applied to features without making them again."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array
from core.models.taught.pyramid import Planes

# Standard deviations at a strength of 1.
_CONTRAST = 0.2
_BRIGHTNESS, _TINT = 0.08, 0.04
"""As shares of the lightness."""
_MOST_SPREADS = 3
"""Data far from zero, such as temperatures, would drown in a share of their level."""


@dataclass(frozen=True, eq=False)
class Relighting:
    """Works on centered features: one blur's values, and the others' differences from those."""

    centering: Array
    """The matrix that turns features into centered ones."""
    anchors: Array
    """The indices of that blur's planes."""
    choices: Array
    """Picks what each feature grows with: 1, the root of a plane's contrast, or that contrast."""
    means: Array
    shifts: Array
    """Of the anchors."""

    @classmethod
    def of(cls, planes: Planes, features: Array) -> "Relighting":
        """`features` are typical examples. Those after the pyramid's are left as they are."""
        kinds, count = planes.feature_kinds(), features.shape[1]
        anchors, centering = planes.count + np.arange(planes.count), np.eye(count, dtype=f32)
        chosen = np.zeros(count, int)
        for index, (measure, _, plane) in enumerate(kinds):
            chosen[index] = 1 + (plane or 0) + planes.count * (measure != "roughness")
            if measure in ("mean", "highest", "lowest") and index not in anchors:
                centering[anchors[plane or 0], index] = -1
        means, spread = features[:, anchors].mean(axis=0), features[:, anchors].std(axis=0).max()
        if planes.channel_peaks:
            shifts = np.minimum(_BRIGHTNESS * abs(means), _MOST_SPREADS * spread)
        else:
            shifts = np.multiply(
                means[0] + 16, (_BRIGHTNESS, _TINT, _TINT)
            )  # L* is -16 at no light.
        choices = np.eye(1 + 2 * planes.count, dtype=f32)[:, chosen]
        return cls(centering, anchors, choices, means, shifts.astype(f32))

    def changes(self, rng: np.random.Generator, strengths: Array) -> tuple[Array, Array]:
        """For each of (N, 1) strengths: a factor for each feature, and a shift for each anchor."""
        shape = len(strengths), len(self.anchors)
        shared, own, shifts = (
            rng.standard_normal(one, f32) for one in (strengths.shape, shape, shape)
        )
        log_contrasts = f32(_CONTRAST) * np.minimum(strengths, 2) * (shared + own / 2)
        roots = np.exp(log_contrasts / 2)
        factors = np.hstack([np.ones_like(strengths), roots, roots**2]) @ self.choices
        return factors, self.means * (
            1 - factors[:, self.anchors]
        ) + strengths * shifts * self.shifts

    def relit(self, rng: np.random.Generator, centered: Array, strength: float = 1) -> Array:
        """Most examples change little, so that the level still decides where nothing else can."""
        factors, shifts = self.changes(
            rng, rng.standard_exponential((len(centered), 1), f32) * f32(strength)
        )
        factors *= centered
        factors[:, self.anchors] += shifts
        return factors

    def whole_change(self, rng: np.random.Generator, strength: float) -> tuple[Array, Array]:
        """One change for all pixels, as the matrix and shift that `Network.reading` takes."""
        factors, shifts = self.changes(rng, np.full((1, 1), strength, f32))
        shift, back = np.zeros(len(self.centering)), np.linalg.inv(self.centering.astype(float))
        shift[self.anchors] = shifts[0]
        return self.centering * factors @ back, shift @ back
