"""K-Means and its two weighted forms, as a generator of frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Mask
from core.clustering import kernels
from core.clustering.samples import Samples

_WEIGHTINGS = {"kmeans": kernels.KMEANS, "weighted": kernels.WEIGHTED, "inverse": kernels.INVERSE}
_NUDGE = 0.001


@dataclass(frozen=True, eq=False)
class Frame:
    """The state after one iteration."""

    prototypes: Floats
    """(K, dimensions)."""
    counts: Floats
    """(K,): the pixels nearest to each prototype."""
    error: float
    """The mean squared distance from a pixel to its nearest prototype."""
    step: str
    """What led here: "start", an algorithm's name, or "swap"."""
    converged: bool = False

    @property
    def empty(self) -> int:
        return int((self.counts == 0).sum())


@dataclass(frozen=True, eq=False)
class Rules:
    """How a run moves and when it stops."""

    algorithm: str
    max_iter: int
    tol: float
    power: int
    locked: Mask
    rng: np.random.Generator


def iterate(samples: Samples, start: Floats, rules: Rules) -> Iterator[Frame]:
    """Frame 0, which is `start` untouched, then a frame per iteration until the run stops."""
    weighting = _WEIGHTINGS[rules.algorithm]
    # Alone, a Weighted prototype overshoots by as much as it gains.
    step = 0.5 if weighting == kernels.WEIGHTED and len(start) == 1 else 1.0

    def update(prototypes: Floats) -> tuple[Floats, Floats, float]:
        sums = kernels.sweep(samples.features, samples.counts, prototypes, weighting, rules.power)
        moved = np.empty_like(prototypes)
        squared, pixels = kernels.advance(prototypes, sums, step, rules.locked, moved)
        return moved, sums[:, -2], squared / pixels

    perfect = (1e-6 * (samples.sigma or 0.001)) ** 2
    prototypes, settled = np.array(start, np.float64, order="C"), False
    for iteration in range(rules.max_iter + 1):
        moved, counts, error = update(prototypes)
        converged = rules.tol > 0 and (settled or error <= perfect)
        cause = rules.algorithm if iteration else "start"
        yield Frame(prototypes, counts, error + samples.hidden_error, cause, converged)
        if converged:
            return
        if weighting != kernels.KMEANS:
            apart = _separated(prototypes, _NUDGE * samples.sigma, rules)
            moved = moved if apart is prototypes else update(apart)[0]
        settled = kernels.settled(prototypes, moved, float(rules.tol), samples.sigma)
        prototypes = moved


def _separated(prototypes: Floats, reach: float, rules: Rules) -> Floats:
    """Nudge coincident prototypes, which would otherwise get equal updates for ever."""
    coincident = np.empty(len(prototypes), np.bool_)
    count = kernels.find_coincident(prototypes, rules.locked, reach, coincident)
    if not count:
        return prototypes
    directions = rules.rng.normal(size=(count, prototypes.shape[1]))
    apart = prototypes.copy()
    apart[coincident] += reach * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return apart
