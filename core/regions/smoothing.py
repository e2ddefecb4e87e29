"""Edge-aware smoothing of a label map."""

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, aligned_rows, read_only
from core.base.parallel import map_items
from core.images.formats.depth import grid_sample
from core.images.image import Image
from core.images.tiles import Box, tile_boxes
from core.regions import smoothing_kernels as kernels

MAX_SMOOTH = 50

_TILE = 512, 512
_T0, _T1, _D0, _D1 = 30.0, 8.0, 16.0, 7.0
_SIG, _BLEND, _CAP, _W = 0.7, 2.0, 0.3, 0.7
_FIN, _POOL, _BASE = (1, 1), (1, 3), 2


def smoothed(labels: Bytes, image: Image, radius: float) -> Bytes:
    """(height, width) labels, each outvoted by those within about `radius` that look like it."""
    if radius <= 0:
        return labels
    gains, halo, result = guide_gains(image), smoothing_halo(radius), np.empty_like(labels)

    def smooth(box: Box) -> None:
        outer = box.grown(halo, *labels.shape)
        tile = smoothed_tile(labels[outer.slices], image.values[outer.slices], gains, radius)
        result[box.slices] = tile[box.within(outer).slices]

    map_items(smooth, tile_boxes(image, _TILE))
    return result


def smoothing_halo(radius: float) -> int:
    """How far away a pixel can be, across or down, and still affect another's label."""
    return sum(stride for stride, _ in _rounds(radius)) + 1 + sum(_POOL) if radius > 0 else 0


def guide_gains(image: Image) -> Array:
    """For each channel, the factor that brings its values to a common contrast."""
    count = image.values.shape[2]
    if not image.channels:
        gains = np.full(count, image.display_gain / image.levels_per_unit)
    else:
        sample = grid_sample(image.values, image.included)
        low, high = np.quantile(sample, (0.001, 0.999), axis=0) if len(sample) else (0, 1)
        gains = np.ones(count) * 255 / np.where(high > low, high - low, 1)
    return np.asarray(gains / np.sqrt(count), np.float32)


def _rounds(radius: float) -> list[tuple[int, tuple[float, float, float]]]:
    rounds, variance, stride = [], (_SIG * radius) ** 2, 1
    full = 2 * _W / (1 + 2 * _W)
    while variance > 1e-9:
        share = min(variance / stride**2, full)
        rounds.append((stride, (share / (2 - 2 * share), 0.0, 1.0)))
        variance -= share * stride**2
        stride *= _BASE
    return rounds + [(s, (min(radius / 4, 1.0), _BLEND * (s == 1), _CAP)) for s in _FIN]


def smoothed_tile(labels: Bytes, values: Array, gains: Array, radius: float) -> Bytes:
    """As `smoothed`, for a part of an image. It is exact beyond the halo from a cut side."""
    if labels.min() == labels.max():
        return labels
    rounds = _rounds(radius)
    pad = max(4, *(stride for stride, _ in rounds))
    height, columns = labels.shape
    width = -(-(columns + pad) // 16) * 16
    padded = np.pad(labels, ((pad, pad), (0, width - columns)), constant_values=EXCLUDED)
    inside = np.s_[pad : pad + height, :columns]
    span = pad * width, (pad + height) * width
    guide = aligned_rows(len(gains), padded.size)
    guide[:] = np.nan
    values = read_only(values).reshape(height, -1)
    for y in range(height):
        kernels.fill_guide(
            values[y], padded[pad + y, :columns], gains, guide[:, (pad + y) * width :]
        )
    rows = aligned_rows(6, kernels.RUN)
    rough, spare = np.full((2, padded.size), np.nan, np.float32)
    kernels.roughness(guide, width, *span, rows, rough)
    for stride in _POOL:
        kernels.average(rough, stride, *span, spare)
        spare.reshape(-1, width)[:, columns:] = np.nan
        kernels.average(spare, stride * width, *span, rough)
    rough = np.nan_to_num(rough, copy=False)
    distinct = np.zeros(padded.size, bool)
    kernels.mark_distinct(guide, _D0 + _D1 * rough, width, *span, rows, distinct)
    tolerances = _T0 + _T1 * rough
    excluded = padded == EXCLUDED
    walls = [np.cumsum(excluded, axis, np.uint8).ravel() for axis in (1, 0)]
    old, new = ((padded.flatten(), np.ones(padded.size, np.float32)) for _ in range(2))
    for stride, weights in rounds:
        for step, wall in zip((1, width), walls, strict=True):
            kernels.vote(guide, tolerances, wall, stride * step, weights, *span, rows, old, new)
            old, new = new, old
    return np.where(distinct, padded.ravel(), old[0]).reshape(-1, width)[inside]
