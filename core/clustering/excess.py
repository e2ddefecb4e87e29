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
    """Robust from the default start to its end, with the same K, seed and locked prototypes.

    Among very many samples it runs on some of them, and only its end is measured on all.
    """
    settings = settings.with_start(Settings.start)
    settings = replace(settings, algorithm="robust", max_iter=Settings.max_iter, tol=Settings.tol)
    locked, thinned = space.prototypes(settings.placed), samples.thinned
    start = kmeans_plus_plus(
        thinned.summary, locked, settings.k, np.random.default_rng(settings.seed)
    )
    run = Run.of(thinned, start, settings)
    if thinned is samples:
        return run
    return Run.of(samples, run.last.prototypes, replace(settings, max_iter=0))


def excess(error: float, best: float, samples: Samples) -> float:
    """0.2 for 20% above the best. Errors that are practically zero count as equal."""
    floor = _NEGLIGIBLE * (samples.sigma**2 or 1)
    return max(error / max(best, floor) - 1, 0.0)


def above_the_best(excess: float, best: str = "the best") -> str:
    """Such as "46% above the best", to follow "ends" or a colon."""
    if excess >= 99:
        return f"far above {best}"
    if excess >= 2:
        return f"at {excess + 1:.{1 if excess < 9 else 0}f} times {best}"
    return f"{excess:.0%} above {best}" if excess > 0.005 else f"level with {best}"
