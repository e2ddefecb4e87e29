"""Unmarked pixels whose color leaves no doubt of their class.

They show a network the true surroundings of a class, up to its borders, where strokes seldom go.
Classes that share their colors get none, and are told apart by their neighborhoods alone.
"""

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats, read_only
from core.clustering.kernels import nearest_squared

_COMPARED = 256
_LEAST_TOLERANCE = 0.7
_NEAR, _APART = 2.0, 2.0
"""In tolerances: how near a class's examples a guess is, and how much further from others'."""
_DISTINCT = 0.7
"""A class gets guesses only if this share of its own examples would be guessed right."""


def guessed_labels(colors: Array, labels: Bytes, weights: Floats, unmarked: Array) -> Bytes:
    """For each of the (N, planes) `unmarked` colors: a label, or UNCLASSIFIED."""
    if np.ptp(colors[:, 1:], axis=0).sum() < _LEAST_TOLERANCE:  # Lightness alone is too little.
        return np.full(len(unmarked), UNCLASSIFIED, np.uint8)
    rng, classes = np.random.default_rng(0), np.unique(labels[weights > 0])
    drawn = [np.flatnonzero((labels == label) & (weights > 0)) for label in classes]
    compared, tried = (colors[[rng.choice(one, _COMPARED) for one in drawn]] for _ in range(2))
    asked = np.concatenate([*tried, unmarked])
    distances = np.array([_nearest(asked, one.astype(float)) for one in compared])
    own = np.array([row[n * _COMPARED :][:_COMPARED] for n, row in enumerate(distances)])
    nearest, (first, second) = distances.argmin(axis=0), np.sort(distances, axis=0)[:2]
    tolerance = np.maximum(np.quantile(own, 0.9, axis=1), _LEAST_TOLERANCE)[nearest]
    is_sure = (first < _NEAR * tolerance) & (second > 2 * first + _APART * tolerance)
    guesses = np.where(is_sure, classes[nearest], np.uint8(UNCLASSIFIED))
    is_distinct = (guesses[: own.size].reshape(own.shape) == classes[:, None]).mean(
        axis=1
    ) >= _DISTINCT
    return np.where(is_distinct[nearest], guesses, np.uint8(UNCLASSIFIED))[own.size :]


def _nearest(colors: Array, examples: Floats) -> Array:
    return np.sqrt(nearest_squared(read_only(colors.T), examples))
