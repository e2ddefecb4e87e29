"""A first network's opinion of the surroundings, which a second network sees too.

So a pixel can be told by what it lies next to or inside of, as cytoplasm is by its nucleus.
"""

import numpy as np

from core.base.arrays import Array, read_only
from core.models.taught.network import Network
from core.models.taught.pyramid import GRID, FeatureKind, Level, Pyramid, shape_at
from core.models.taught.pyramid_kernels import halved, halved_peaks

CONTEXT_HALO = GRID
_LEVELS = range(2, 7)
_WITH_PEAKS = range(3, 6)


def context_kinds(classes: int) -> list[FeatureKind]:
    """In the order of `context_of`."""
    kinds = []
    for level in _LEVELS:
        kinds += [FeatureKind("mean", level, None)] * classes
        kinds += [FeatureKind("highest", level, None)] * classes * (level in _WITH_PEAKS)
    return kinds


def context_of(first: Network, pyramid: Pyramid) -> tuple[Level, ...]:
    """Each class's mean and highest probability, at several scales."""
    (height, width), step = pyramid.box.shape, 1 << _LEVELS[0]
    rows, columns = np.arange(0, height, step), range(0, width, step)
    means = np.empty((first.shape[1], *shape_at(_LEVELS[0], (height, width))), np.float32)

    def receive(some: slice, scores: Array) -> None:
        odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
        means[:, some, : len(columns)] = odds / odds.sum(axis=0)

    first.score_rows(pyramid, (), rows, columns, receive)
    means[:, :, len(columns) :] = means[:, :, len(columns) - 1, None]
    means[:, len(rows) :] = means[:, len(rows) - 1, None]
    peaks, levels = means, [Level(_LEVELS[0], read_only(means))]
    for number in _LEVELS[1:]:
        means, peaks = halved(means), halved_peaks(peaks)
        both = np.concatenate([means, peaks]) if number in _WITH_PEAKS else means
        levels.append(Level(number, read_only(both)))
    return tuple(levels)
