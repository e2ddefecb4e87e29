"""How far above the best error a run ends."""

from dataclasses import replace

import numpy as np

from core.clustering.kmeans_plus_plus import kmeans_plus_plus
from core.clustering.run import Run
from core.clustering.samples import Samples
from core.clustering.settings import Settings
from core.features.space import FeatureSpace

STUCK = 0.15
"""A run that ends this far above the best error has clearly failed."""
RECOVERED = 0.10
"""One that ends within this has not."""

_NEGLIGIBLE = 1e-6  # Of the total variance.


def best_run(samples: Samples, space: FeatureSpace, settings: Settings) -> Run:
    """Robust from the default start to its end, with the same K, seed and locked prototypes."""
    settings = settings.with_start(Settings.start)
    settings = replace(settings, algorithm="robust", max_iter=Settings.max_iter, tol=Settings.tol)
    locked = space.prototypes(settings.placed)
    rng = np.random.default_rng(settings.seed)
    return Run.of(samples, kmeans_plus_plus(samples.summary, locked, settings.k, rng), settings)


def excess(error: float, best: float, samples: Samples) -> float:
    """0.2 for 20% above the best. Errors that are practically zero count as equal."""
    floor = _NEGLIGIBLE * (samples.sigma**2 or 1)
    return max(error / max(best, floor) - 1, 0.0)


def above_the_best(excess: float) -> str:
    """Such as "46% above the best"."""
    if excess >= 99:
        return "far above the best"
    if excess >= 9:
        return f"{excess + 1:.0f} times the best"
    return f"{excess:.0%} above the best" if excess >= 0.005 else "level with the best"
