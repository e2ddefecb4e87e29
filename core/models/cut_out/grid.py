"""An image reduced to a grid of cells, whose number does not grow with the image."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.image import Image

MOST_CELLS = 120_000
MOST_FEATURES = 8
_SAMPLES_ACROSS = 4
_STATISTICS_CELLS = 8192
# Lightness, red against green and yellow against blue. Shading changes only the first, so the
# others count for more.
_OPPONENT_COLORS = np.array([[0.3, 0.6, 0.1], [1.5, -1.5, 0.0], [0.6, 0.6, -1.2]]).T


@dataclass(frozen=True, eq=False)
class Grid:
    features: Array
    """(rows, columns, features) float32, with a total variance of 1. A cell without included
    pixels has the features of the nearest cell with some."""
    included: Mask
    projection: Array
    """(channels + 1, features): a pixel's values, followed by 1, times this give its features."""
    height: int
    width: int
    """Of the image."""

    @classmethod
    def of(cls, image: Image) -> "Grid":
        means, included = _cell_means(image)
        if included.any() and not included.all():
            from scipy.ndimage import distance_transform_edt

            nearest = distance_transform_edt(~included, return_distances=False, return_indices=True)
            means = means[tuple(nearest)]
        cells = np.flatnonzero(included | ~included.any())
        sample = means.reshape(included.size, -1)[cells[:: len(cells) // _STATISTICS_CELLS + 1]]
        projection = _projection(sample.astype(np.float64), is_color=not image.channels)
        features = (means @ projection[:-1] + projection[-1]).astype(np.float32)
        return cls(read_only(features), included, read_only(projection), image.height, image.width)

    @property
    def shape(self) -> tuple[int, int]:
        return self.features.shape[0], self.features.shape[1]

    @property
    def flat_features(self) -> Array:
        return self.features.reshape(-1, self.features.shape[2])

    def cells_of(self, rows: Array, columns: Array) -> Array:
        """The flat index of the cell that holds each pixel."""
        down, across = self.shape
        row_starts = _cell_of_each(self.height, down) * across
        return np.asarray(row_starts[rows] + _cell_of_each(self.width, across)[columns])


def _cell_of_each(pixels: int, cells: int) -> Array:
    return ((2 * np.arange(pixels) + 1) * cells // (2 * pixels)).astype(np.int32)


def _cell_means(image: Image) -> tuple[Array, Mask]:
    """Each cell's mean value, from a few evenly spread pixels, and whether any was included."""
    step = max(math.sqrt(image.height * image.width / MOST_CELLS), 1)
    samples = min(math.ceil(step), _SAMPLES_ACROSS)

    def sampled_lines(pixels: int) -> Array:
        cells = min(max(round(pixels / step), 1), MOST_CELLS)
        lines = (2 * np.arange(cells * samples) + 1) * pixels // (2 * cells * samples)
        return lines.reshape(cells, samples)

    rows, columns = sampled_lines(image.height), sampled_lines(image.width)
    means = np.zeros((len(rows), len(columns), image.values.shape[2]), np.float32)
    counts = np.zeros(means.shape[:2], np.float32)
    included = read_only(np.empty((0, 0), bool) if image.included is None else image.included)

    def work(start: int, stop: int) -> None:
        band = slice(start, stop)
        _average(image.values, included, rows[band], columns, means[band], counts[band])

    map_chunks(work, len(rows), 32)
    return means, counts > 0


def _projection(sample: Array, is_color: bool) -> Array:
    center = sample.mean(axis=0)
    centered = sample - center
    if is_color:
        axes = _OPPONENT_COLORS
    else:
        # Channels have unrelated units, so each gets the same say.
        spread = centered.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        scaled = centered * scale
        axes = scale[:, None] * np.linalg.eigh(scaled.T @ scaled)[1][:, -MOST_FEATURES:]
    axes = axes / (math.sqrt((centered @ axes).var(axis=0).sum()) or 1)
    return np.vstack([axes, -center @ axes])


@kernel
def _average(
    values: Array, included: Mask, rows: Array, columns: Array, means: Array, counts: Array
) -> None:
    channels = values.shape[2]
    for i in range(len(rows)):
        for row in rows[i]:
            for j in range(len(columns)):
                for column in columns[j]:
                    if len(included) == 0 or included[row, column]:
                        counts[i, j] += 1
                        for channel in range(channels):
                            means[i, j, channel] += values[row, column, channel]
        for j in range(len(columns)):
            for channel in range(channels):
                means[i, j, channel] /= max(counts[i, j], 1)
