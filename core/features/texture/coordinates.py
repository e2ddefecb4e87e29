"""Working out an image's patches, and where each lies on axes that are adapted to that image."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats
from core.features.placement import TEXTURE_AXES
from core.features.texture.areas import (
    area_means,
    blurred,
    find_areas,
    pooled,
    repeated,
    telling_axes,
)
from core.features.texture.measures import Cells, block_means
from core.features.texture.patches import Patches
from core.features.texture.size import usable_size
from core.images.image import Image

_COLOR_REACH, _TEXTURE_REACH = 0.5, 1.5  # Of the size.
_SMALLEST_PART, _MOST_PARTS = 4, 1 << 17
_DENSE_GAP, _SPARSE_GAP, _STRETCH = 5, 15, 12  # In cells.
_SPARSE_OVER_DENSE = 10
_RIDGE = 0.05  # Keeps a slight but steady difference from outweighing a plain one.
_SPREAD, _MOST_NOISE = 0.6, 0.15  # Of the usual range of values within a texture.
_DENSE_TOLERANCE, _SPARSE_TOLERANCE = 1.3, 0.7  # Of such ranges too.


@dataclass(frozen=True, eq=False)
class Texture:
    size: float
    """In pixels."""
    patches: Patches
    coordinates: Array
    """(TEXTURE_AXES, patches), in the units of the image's values on the common scale."""

    @classmethod
    def of(cls, image: Image, size: float | None) -> "Texture":
        """Without a `size`, one is found."""
        size = usable_size(image, size)
        cells = Cells.of(image, size)
        areas = find_areas(np.concatenate([cells.texture, cells.tone], axis=2), cells.counted)
        # Large cells are split, or a border that clustering draws within an area would show steps.
        split = max(min(cells.side // _SMALLEST_PART, math.isqrt(_MOST_PARTS // areas.size)), 1)

        def pooled_in_parts(array: Array, share: float) -> Floats:
            reach = math.ceil(share * size / cells.side * split)
            return pooled(repeated(array, split), repeated(areas, split), reach)

        colors = pooled_in_parts(cells.means, _COLOR_REACH)
        ranges, tolerances = np.moveaxis(pooled_in_parts(_patterns(cells), _COLOR_REACH), 2, 0)
        span = np.linalg.norm(cells.highest.max(axis=(0, 1)) - cells.lowest.min(axis=(0, 1)))
        patches = Patches.of(
            image, cells.side, areas, colors, ranges, tolerances, float(span) or 1.0
        )
        points = pooled_in_parts(_whitened(cells, areas), _TEXTURE_REACH)
        counted = repeated(cells.counted, split)
        points -= points[counted].mean(axis=0)
        # Texture weighs as much as the contrast that pooling took out of the colors. So it counts
        # for nothing in flat artwork, and color still leads where it differs more than that.
        contrast = image.on_common_scale(np.sqrt(np.mean(ranges[counted] ** 2)))
        spread = math.sqrt(points[counted].var(axis=0).sum())
        weight = contrast * _SPREAD / max(spread, _SPREAD / _MOST_NOISE)
        return cls(size, patches, weight * points.reshape(ranges.size, -1)[patches.parts].T)


def _whitened(cells: Cells, areas: Array) -> Array:
    """(rows, columns, TEXTURE_AXES): the mixtures of measures that best tell the areas apart."""
    counted, expected = cells.counted, area_means(cells.texture, areas)[areas]
    noise = blurred(block_means((cells.texture - expected) * counted[..., None], 2), 1)
    axes = telling_axes(expected[counted], noise[block_means(counted, 2) > 0], TEXTURE_AXES, _RIDGE)
    return np.asarray(cells.texture @ axes)


def _patterns(cells: Cells) -> Floats:
    """(rows, columns, 2): the range of values in the pattern at each cell, and how far from their
    mean a pixel may be and still belong to it.

    A sparse pattern, such as the mortar of a wall, counts only on a ground that has some grain. On
    a flat one, it is more likely the lines of a drawing.
    """
    dense, sparse = (_repeated_ranges(cells, gap) for gap in (_DENSE_GAP, _SPARSE_GAP))
    return np.dstack(
        [
            dense,
            np.clip(
                _SPARSE_TOLERANCE * sparse, _DENSE_TOLERANCE * dense, _SPARSE_OVER_DENSE * dense
            ),
        ]
    )


def _repeated_ranges(cells: Cells, gap: int) -> Floats:
    """The range of values that is met every `gap` cells over a wide stretch. A lone edge or line
    is no pattern, and gives none."""
    from scipy.ndimage import maximum_filter, minimum_filter

    highest = maximum_filter(cells.highest, gap, axes=(0, 1))
    lowest = minimum_filter(cells.lowest, gap, axes=(0, 1))
    ranges = np.linalg.norm((highest - lowest).astype(float), axis=2)
    window = np.minimum(gap + _STRETCH, np.array(ranges.shape) // 2) | 1
    least = minimum_filter(np.where(cells.counted, ranges, np.inf), window, mode="constant")
    return np.asarray(maximum_filter(np.where(np.isfinite(least), least, 0), window))
