"""Greedy k-means++, weighted by counts."""

import math

import numpy as np

from core.base.arrays import Floats
from core.clustering.kernels import nearest_squared
from core.clustering.samples import Samples, draw


def kmeans_plus_plus(samples: Samples, chosen: Floats, k: int, rng: np.random.Generator) -> Floats:
    weights = samples.weights.astype(np.float64)
    if not len(chosen):
        chosen = samples.points(draw(weights, 1, rng))
    squared = nearest_squared(samples.features, chosen)
    while len(chosen) < k:
        if not squared.any():
            return np.vstack([chosen, np.tile(chosen[-1], (k - len(chosen), 1))])
        candidates = samples.points(draw(weights * squared, 2 + int(math.log(k)), rng))
        after = [
            np.minimum(squared, nearest_squared(samples.features, c[None])) for c in candidates
        ]
        best = int(np.argmin([(weights * remaining).sum() for remaining in after]))
        chosen, squared = np.vstack([chosen, candidates[best]]), after[best]
    return chosen
