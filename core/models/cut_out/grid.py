"""An image reduced to a grid of cells, whose number does not grow with the image."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.image import Image
from core.images.tiles import Box

_MOST_CELLS = 250_000
_MOST_AXES = 8
_SAMPLES_ACROSS = 4
_CELLS_FOR_STATISTICS = 8192
_DARK = 0.2
"""The share of the brightest level that is added before a logarithm, which would inflate noise."""
# Lightness, red against green and yellow against blue. Shading changes only the first, so the
# others count for more.
_OPPONENT_COLORS = np.array([[0.3, 0.6, 0.1], [1.5, -1.5, 0.0], [0.6, 0.6, -1.2]]).T


@dataclass(frozen=True, eq=False)
class Grid:
    """A cell without included pixels copies the nearest cell that has some."""

    box: Box
    """The part of the image that the cells cover."""
    included: Mask
    colors: Array
    """(rows, columns, axes) float32, with a total variance of 1."""
    projection: Array
    """(channels + 1, axes): a pixel's values, followed by 1, times this give its color."""
    log_colors: Array
    """Like `colors`, but of the values' logarithms, so that a shadow changes no hue."""
    variation: Array
    """The variance of pixels' colors in and around each cell: it is high at edges and in noise."""
    purity: Array
    """From 1 for a cell in an even area to near 0 for one that blends the two sides of an edge."""

    @classmethod
    def of(cls, image: Image) -> "Grid":
        from scipy.ndimage import distance_transform_edt

        box = _box_of_included(image)
        means, single_pixels, included = _sample_cells(image, box)
        if not included.any():
            included = ~included
        if not included.all():
            nearest = distance_transform_edt(~included, return_distances=False, return_indices=True)
            means, single_pixels = means[tuple(nearest)], single_pixels[tuple(nearest)]
        cells = np.flatnonzero(included)
        sample = np.random.default_rng(0).choice(cells, _CELLS_FOR_STATISTICS)
        is_color = not image.channels
        projection = _projection(means, sample, is_color)
        colors = projected(means, projection)
        logarithms = _logarithms(means, sample, is_color)
        log_colors = projected(logarithms, _projection(logarithms, sample, is_color))
        deviations = projected(single_pixels, projection) - local_mean(colors, 3)
        variation = np.abs(local_mean(squared_lengths(deviations), 5))
        parts = included, colors, projection, log_colors, variation, _purity(colors, variation)
        return cls(box, *map(read_only, parts))

    @property
    def shape(self) -> tuple[int, int]:
        return self.colors.shape[0], self.colors.shape[1]

    def places(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The image's rows and columns as fractional ones of the grid, whole at a cell's center."""
        down, across = (
            np.clip((np.asarray(lines, float) - start + 0.5) * cells / pixels - 0.5, 0, cells - 1)
            for lines, start, pixels, cells in zip(
                (rows, columns), self.box[:2], self.box.shape, self.shape, strict=True
            )
        )
        return down, across


def projected(values: Array, projection: Array) -> Array:
    return np.asarray(values.astype(np.float32, copy=False) @ projection[:-1] + projection[-1])


def squared_lengths(vectors: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", vectors, vectors))


def local_mean(cells: Array, across: int) -> Array:
    from scipy.ndimage import uniform_filter

    return np.asarray(uniform_filter(cells, across, axes=(0, 1)))


def _box_of_included(image: Image) -> Box:
    if image.included is not None:
        rows, columns = (np.flatnonzero(image.included.any(axis)) for axis in (1, 0))
        if len(rows):
            return Box(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)
    return Box(0, 0, image.height, image.width)


def _sample_cells(image: Image, box: Box) -> tuple[Array, Array, Mask]:
    """Each cell's mean of a few evenly spread pixels, one of them, and whether any was included."""
    step = max(math.sqrt(math.prod(box.shape) / _MOST_CELLS), 1)
    samples = min(math.ceil(step), _SAMPLES_ACROSS)

    def sampled_lines(start: int, pixels: int) -> Array:
        cells = min(max(round(pixels / step), 1), _MOST_CELLS)
        lines = start + (2 * np.arange(cells * samples) + 1) * pixels // (2 * cells * samples)
        return lines.astype(np.uint32).reshape(cells, samples)

    rows, columns = map(sampled_lines, box[:2], box.shape)
    means, singles = np.zeros((2, len(rows), len(columns), image.values.shape[2]), np.float32)
    counts = np.zeros(means.shape[:2], np.float32)
    pixels = image.values, inclusion(image)

    def work(start: int, stop: int) -> None:
        band = slice(start, stop)
        _sample(*pixels, rows[band], columns, means[band], singles[band], counts[band])

    map_chunks(work, len(rows), 32)
    return means, singles, counts > 0


def inclusion(image: Image) -> Mask:
    """`image.included` for a kernel: empty when all pixels count."""
    return read_only(np.empty((0, 0), bool) if image.included is None else image.included)


def _purity(colors: Array, variation: Array) -> Array:
    padded = np.pad(colors, ((1, 1), (1, 1), (0, 0)), "edge")
    slopes = squared_lengths(padded[2:, 1:-1] - padded[:-2, 1:-1])
    slopes += squared_lengths(padded[1:-1, 2:] - padded[1:-1, :-2])
    return np.asarray(1 / (1 + slopes / (0.25 * variation + 1e-4)))


def _logarithms(means: Array, sample: Array, is_color: bool) -> Array:
    flat = means.reshape(-1, means.shape[2])
    levels = flat if is_color else flat - flat.min(axis=0)
    axis = None if is_color else 0
    bright = np.percentile(levels[sample], 99, axis)
    if not bright.all():  # A sparse signal on black.
        bright = np.where(bright > 0, bright, levels.max(axis))
    dark = np.where(bright > 0, _DARK * bright, 1).astype(np.float32)
    return np.asarray(np.log(levels / dark + 1)).reshape(means.shape)


def _projection(values: Array, sample: Array, is_color: bool) -> Array:
    flat = values.reshape(-1, values.shape[2])
    chosen = flat[sample].astype(float)
    center = chosen.mean(axis=0)
    centered = chosen - center
    if is_color:
        axes = _OPPONENT_COLORS
    else:
        # Channels have unrelated units. Measured by its own noise, one that shows nothing else
        # cannot crowd out those that show regions.
        noise = (chosen - flat[sample - 1]).var(axis=0) + 0.1 * centered.var(axis=0)
        scale = np.divide(1, np.sqrt(noise), out=np.zeros_like(noise), where=noise > 0)
        scaled = centered * scale
        axes = scale[:, None] * np.linalg.eigh(scaled.T @ scaled)[1][:, -_MOST_AXES:]
    axes = axes / (math.sqrt((centered @ axes).var(axis=0).sum()) or 1)
    return np.vstack([axes, -center @ axes]).astype(np.float32)


@kernel
def _sample(
    values: Array,
    included: Mask,
    rows: Array,
    columns: Array,
    means: Array,
    singles: Array,
    counts: Array,
) -> None:
    channels = values.shape[2]
    for i in range(len(rows)):
        for row in rows[i]:
            for j in range(len(columns)):
                for column in columns[j]:
                    if len(included) == 0 or included[row, column]:
                        counts[i, j] += 1
                        for channel in range(channels):
                            singles[i, j, channel] = values[row, column, channel]
                            means[i, j, channel] += singles[i, j, channel]
        for j in range(len(columns)):
            for channel in range(channels):
                means[i, j, channel] /= max(counts[i, j], 1)
