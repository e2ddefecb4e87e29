"""What is measured in each cell of a grid: its values, and its contrast by direction and scale."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import checkpoint, map_chunks, map_items
from core.features.color_spaces import convert
from core.features.texture.size import CELLS_ACROSS
from core.images.image import Image

_MOST_FILTERED_PIXELS = 1 << 22
_FILTERED_SIZE = 64  # An image is reduced for as long as the size stays above this.
_BAND_PIXELS = 1 << 19
_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
_COMPONENTS = 3
_CHANNELS_SPREAD = 20  # As that of a photograph in L*a*b*, which the next two are set for.
_FAINTEST = 0.02
_VALUE_UNIT = 10
_FLOOR = 0.15  # Of the mean contrast, so that a flat area is not endlessly far from any other.


@dataclass(frozen=True, eq=False)
class Cells:
    """Each array is (rows, columns, ...). Only included pixels count."""

    side: int
    counted: Mask
    """Whether a cell has any pixel."""
    means: Array
    lowest: Array
    highest: Array
    """These three are in the image's own values."""
    texture: Array
    tone: Array
    """The main components of the values, on about the scale of `texture`."""

    @classmethod
    def of(cls, image: Image, size: float) -> "Cells":
        least = math.ceil(math.sqrt(image.height * image.width / _MOST_FILTERED_PIXELS))
        reduction = max(int(size // _FILTERED_SIZE), least)
        step = math.ceil(size / reduction / CELLS_ACROSS - 0.25) or 1
        sums, shares, lowest, highest = _reduced(image, reduction, reduction * step)
        planes = _components(image, sums / np.maximum(shares, 1e-9), shares[..., 0] > 0)
        # Coarser filters would spread an edge so wide that it passed for an area of its own.
        octaves = max(round(math.log2(size / reduction)) - 2, 1)
        texture = np.stack(_texture(planes, step, octaves), axis=2)
        tone = np.stack([block_means(one, step) / _VALUE_UNIT for one in planes], axis=2)
        shares = block_means(shares, step)
        means = block_means(sums, step) / np.maximum(shares, 1e-9)
        return cls(reduction * step, shares[..., 0] > 0, means, lowest, highest, texture, tone)


def block_means(array: Array, side: int) -> Array:
    """As float32. Blocks at the far edges are filled up with their last row or column."""
    return _blocks(np.add, array.astype(np.float32, copy=False), side) / np.float32(side**2)


def _blocks(join: np.ufunc, array: Array, side: int) -> Array:
    if any(missing := [-length % side for length in array.shape[:2]]):
        array = np.pad(array, [(0, n) for n in [*missing, 0][: array.ndim]], "edge")
    rows = join.reduce(array.reshape(-1, side, *array.shape[1:]), axis=1)
    return np.asarray(functools.reduce(join, (rows[:, first::side] for first in range(side))))


def _reduced(image: Image, reduction: int, side: int) -> list[Array]:
    """By blocks of `reduction`, the means with 0 for excluded pixels, and the included shares.
    Then by blocks of `side`, the lowest and the highest values."""

    def reduce_band(top: int, bottom: int) -> tuple[Array, ...]:
        values = low = high = image.values[top:bottom].astype(np.float32)
        included = np.ones((*values.shape[:2], 1), np.bool_)
        if image.included is not None:
            included = image.included[top:bottom, :, None]
            values, low, high = (np.where(included, values, n) for n in (0, np.inf, -np.inf))
        means = block_means(values, reduction), block_means(included, reduction)
        return *means, _blocks(np.minimum, low, side), _blocks(np.maximum, high, side)

    rows = side * max(_BAND_PIXELS // (side * image.width), 1)
    bands = map_chunks(reduce_band, image.height, rows)
    return [np.concatenate(parts) for parts in zip(*bands, strict=True)]


def _components(image: Image, values: Array, included: Mask) -> list[Array]:
    """L*, a* and b*, or the channels' principal components, without those that do not vary."""
    flat = _mirrored_into_gaps(values, included).reshape(-1, values.shape[2])
    if image.channels:
        flat = flat - flat.mean(axis=0, dtype=np.float64).astype(np.float32)
        flat /= np.abs(flat).max() or 1
        variances, vectors = np.linalg.eigh((flat.T @ flat).astype(float) / len(flat))
        main = vectors.T[::-1][:_COMPONENTS]
        main = main * np.where(main.sum(axis=1, keepdims=True) < 0, -1, 1)
        scale = _CHANNELS_SPREAD / math.sqrt(variances.sum() or 1)
        planes = (main * scale).astype(np.float32) @ flat.T
    else:
        planes = convert(np.rint(flat * np.float32(65535 / image.white)).astype(np.uint16), "lab")
    first, *others = planes.reshape(-1, *included.shape)
    return [first, *(plane for plane in others if np.ptp(plane) > _FAINTEST)]


def _mirrored_into_gaps(values: Array, included: Mask) -> Array:
    """Texture then goes on past an exclusion's edge, which would otherwise count as contrast."""
    if included.all():
        return values
    from scipy.ndimage import distance_transform_edt

    gaps = np.array(np.nonzero(~included))
    nearest = distance_transform_edt(~included, return_distances=False, return_indices=True)
    nearest = nearest[:, *gaps]
    mirrored = np.clip(2 * nearest - gaps, 0, np.array(included.shape)[:, None] - 1)
    values[*gaps] = values[*np.where(included[*mirrored], mirrored, nearest)]
    return values


def _texture(planes: list[Array], step: int, octaves: int) -> list[Array]:
    """For each octave: the logarithms of the slopes and curvatures in four directions and of the
    colored detail, and whether the detail is light on dark or dark on light."""
    measures = []
    for octave in range(octaves):
        checkpoint()
        filtered = map_items(functools.partial(_filtered, reach=1 << octave, step=step), planes)
        contrasts = sum(contrast for contrast, _ in filtered)
        lightness, *colors = details = [detail for _, detail in filtered]
        floor = np.float32(_FLOOR * np.mean(contrasts) + _FAINTEST)
        measures += list(np.log(contrasts + floor))
        signed, power = (block_means(lightness * one, step) for one in (abs(lightness), lightness))
        measures.append(signed / (power + (floor / 4) ** 2) / 2)
        if colors:
            measures.append(np.log(4 * block_means(np.sum(np.abs(colors), axis=0), step) + floor))
        planes = [plane - detail for plane, detail in zip(planes, details, strict=True)]
    return measures


def _filtered(plane: Array, reach: int, step: int) -> tuple[Array, Array]:
    """The cells' (8, rows, columns) mean contrasts, and the detail that a blur takes away."""
    padded, (height, width) = np.pad(plane, reach, "reflect"), plane.shape
    contrasts, detail, twice = [], np.zeros_like(plane), 2 * plane
    for down, across in _DIRECTIONS:
        ahead, behind = (
            padded[reach + way * down :, reach + way * across :][:height, :width]
            for way in (reach, -reach)
        )
        curvature = twice - ahead - behind
        contrasts += [block_means(np.abs(one), step) for one in (ahead - behind, curvature)]
        detail += curvature / (16 if down and across else 8)
    return np.array(contrasts), detail
