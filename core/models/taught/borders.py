"""Examples as they would be near a border.

Strokes keep to the middle of things. Without these a network would learn that glass is what has
glass all around it, and give the glass beside a cell to the cell.
"""

from collections.abc import Sequence

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array
from core.models.taught.pyramid import FeatureKind

_NEAREST, _FURTHEST = -1.0, 5.0
"""The level at which a border begins to show."""
_LEAST_OF_OTHER, _MOST_OF_OTHER = 0.1, 0.8


def beside_borders(
    rng: np.random.Generator, features: Array, kinds: Sequence[FeatureKind], share: float
) -> None:
    """Move a share of these examples next to others of them, in place."""
    moved = int(len(features) * share)
    own, other = features[:moved], features[-moved:]
    measures, levels = (
        np.array([kind.measure for kind in kinds]),
        np.array([kind.level for kind in kinds], f32),
    )
    beyond = levels - rng.uniform(_NEAREST, _FURTHEST, (moved, 1)).astype(f32)
    reach = np.clip(beyond / 2, 0, 1) * (levels > 0)
    # Only far beyond the border's distance can the other side outweigh a pixel's own.
    most = rng.uniform(_LEAST_OF_OTHER, _MOST_OF_OTHER, (moved, 1)).astype(f32)
    gaps = (other - own) * reach
    lightness = kinds.index(FeatureKind("mean", 1))
    step = other[:, [lightness]] - own[:, [lightness]]
    shares = np.minimum(most, 0.25 + beyond / 8)
    for measure, side in (("highest", 1), ("lowest", -1)):
        shares[:, measures == measure] = gaps[:, measures == measure] * side > 0
    own += gaps * shares
    rough, curved = measures == "roughness", measures == "curvature"
    edges = abs(step) * reach[:, rough] * rng.random((moved, rough.sum()), f32)
    own[:, rough] = np.sqrt(own[:, rough] ** 2 + edges)
    own[:, curved] += step * reach[:, curved] * rng.random((moved, 1), f32) / 2
