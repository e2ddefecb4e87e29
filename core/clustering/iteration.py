"""K-Means and its two weighted forms, as a generator of frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats, Mask
from core.clustering import kernels
from core.clustering.samples import Samples

WEIGHTINGS = {"kmeans": kernels.KMEANS, "weighted": kernels.WEIGHTED, "inverse": kernels.INVERSE}
_NUDGE = 0.001
_NUDGES_EACH = 32  # A quick run that needs more for each prototype uses them again.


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
    course = _course(samples, rules)
    weighting = course.weighting

    def update(prototypes: Floats) -> tuple[Floats, Floats, float]:
        sums = kernels.sweep(samples.features, samples.counts, prototypes, weighting, rules.power)
        moved = np.empty_like(prototypes)
        squared, pixels = kernels.advance(prototypes, sums, course.step, rules.locked, moved)
        return moved, sums[:, -2], squared / pixels

    prototypes, settled = np.array(start, np.float64, order="C"), False
    for iteration in range(rules.max_iter + 1):
        moved, counts, error = update(prototypes)
        converged = rules.tol > 0 and (settled or error <= course.perfect)
        cause = rules.algorithm if iteration else "start"
        yield Frame(prototypes, counts, error + samples.hidden_error, cause, converged)
        if converged:
            return
        if weighting != kernels.KMEANS:
            apart = _separated(prototypes, course.nudge, rules)
            moved = moved if apart is prototypes else update(apart)[0]
        settled = kernels.settled(prototypes, moved, course.tol, course.sigma)
        prototypes = moved


class Ending(NamedTuple):
    prototypes: Floats
    error: float
    iterations: int


class QuickRuns:
    """Where `iterate` ends, for many starts on few samples.

    Each run is one call of a kernel, which halves its cost and lets threads run side by side.
    """

    def __init__(self, samples: Samples, rules: Rules) -> None:
        self._samples, self._locked, self._course = samples, rules.locked, _course(samples, rules)
        shape = _NUDGES_EACH * len(rules.locked), len(samples.features)
        self._nudges = _nudges(shape, self._course.nudge, rules.rng)

    def ending(self, start: Floats) -> Ending:
        samples, prototypes = self._samples, np.array(start, np.float64, order="C")
        error, iterations = kernels.run_to_end(
            samples.features, samples.counts, prototypes, self._locked, self._course, self._nudges
        )
        return Ending(prototypes, error + samples.hidden_error, iterations)


def _course(samples: Samples, rules: Rules) -> kernels.Course:
    weighting, sigma = WEIGHTINGS[rules.algorithm], samples.sigma
    # Alone, a Weighted prototype overshoots by as much as it gains.
    step = 0.5 if weighting == kernels.WEIGHTED and len(rules.locked) == 1 else 1.0
    perfect = (1e-6 * (sigma or 0.001)) ** 2
    limits = rules.max_iter, float(rules.tol), sigma, perfect
    return kernels.Course(weighting, rules.power, step, *limits, _NUDGE * sigma)


def _separated(prototypes: Floats, reach: float, rules: Rules) -> Floats:
    """Nudge coincident prototypes, which would otherwise get equal updates for ever."""
    coincident = np.empty(len(prototypes), np.bool_)
    count = kernels.find_coincident(prototypes, rules.locked, reach, coincident)
    if not count:
        return prototypes
    apart = prototypes.copy()
    apart[coincident] += _nudges((count, prototypes.shape[1]), reach, rules.rng)
    return apart


def _nudges(shape: tuple[int, int], reach: float, rng: np.random.Generator) -> Floats:
    directions = rng.normal(size=shape)
    return np.asarray(reach * directions / np.linalg.norm(directions, axis=1, keepdims=True))
