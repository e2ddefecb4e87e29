"""Searching for starts from which K-Means should end badly and Inverse Weighted well."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Floats
from core.clustering.excess import RECOVERED, STUCK, best_run
from core.clustering.forecast import Forecast
from core.clustering.kernels import nearest_squared
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import draw
from core.clustering.settings import Settings

_BATCH = 48
_CLEARLY_STUCK, _FULLY_RECOVERED = 0.17, 0.05
_PARENTS = 12
_CANDIDATES = 600  # Of each kind.
_MOST_DRAWN_FROM = 1 << 20
_MOST_BATCHES = 30
_OFF_CLOUD_COUNTS = 10
_MOST_WORK = 900_000_000  # Counted in distances and not in seconds, so that results repeat.


@dataclass(frozen=True, eq=False)
class Attempt:
    """A start, and how it should end."""

    chosen: Array
    """For each prototype that is searched for, its row in `TrapSearch.points`."""
    kmeans_excess: float
    inverse_excess: float
    """Infinite, and not worked out, if K-Means is not stuck."""

    @property
    def is_marginal(self) -> bool:
        return self.kmeans_excess < _CLEARLY_STUCK or self.inverse_excess > _FULLY_RECOVERED


class TrapSearch:
    def __init__(self, sampled: SampledImage, settings: Settings, off_cloud: Floats) -> None:
        """`off_cloud` has the points that a prototype may be put on besides the image's own."""
        samples = sampled.fitted.thinned
        self._summary = samples.summary
        self._rng = np.random.default_rng([settings.seed, 2])
        self._given = sampled.space.prototypes(settings.placed)
        self._free = settings.k - len(self._given)
        self._best = best_run(samples, sampled.space, settings)
        best = self._best.last.error
        self._kmeans = Forecast(samples, replace(settings, algorithm="kmeans"), best, STUCK)
        self._inverse = Forecast(samples, replace(settings, algorithm="inverse"), best, RECOVERED)
        self.sample_indices = self._draw_candidates(sampled)
        self._own = sampled.samples.points(self.sample_indices)
        self.points = np.vstack([self._own, off_cloud])
        """The samples at `sample_indices`, then `off_cloud`."""
        self.attempts: list[Attempt] = []

    def on_image(self) -> Iterator[Attempt]:
        """Traps on the image's own pixels: random starts, then changes to the worst of them."""
        parents: list[Attempt] = []
        for batch in range(_MOST_BATCHES):
            starts = [
                self._changed(parents[index % len(parents)])
                if batch > 1 and index % 3
                else self._random_start()
                for index in range(self._batch_size())
            ]
            attempts = self._try(starts)
            yield from _traps_among(attempts, lambda one: -one.kmeans_excess)
            if self._kmeans.work + self._inverse.work > _MOST_WORK:
                return
            parents = _most_promising(attempts + parents)

    def off_cloud(self, rows: Array) -> Iterator[Attempt]:
        """Traps with ever more prototypes on these rows of `points`, and the rest on pixels.

        Among equally many, those that lie nearest to the cloud come first.
        """
        gaps = np.zeros(len(self.points))
        gaps[rows] = [self._gap(self.points[row]) for row in rows]
        counts = np.unique(np.geomspace(1, self._free, _OFF_CLOUD_COUNTS).round().astype(int))
        for count in counts if gaps.any() else ():
            starts = [self._partly_off(count, gaps) for _ in range(self._batch_size())]
            yield from _traps_among(self._try(starts), lambda one: gaps[one.chosen].sum())

    def _draw_candidates(self, sampled: SampledImage) -> Array:
        """Common samples, then ever more outlying ones, which can hold a prototype back."""
        samples = sampled.samples
        stride = len(samples) // _MOST_DRAWN_FROM + 1
        features = np.ascontiguousarray(samples.features[:, ::stride])
        squared = nearest_squared(features, self._best.last.prototypes).astype(np.float64)
        outlying = squared / (squared.max() or 1) + 1e-9
        kinds = samples.weights[::stride], outlying, outlying**3, outlying**6
        return np.concatenate([stride * draw(odds, _CANDIDATES, self._rng) for odds in kinds])

    def _batch_size(self) -> int:
        return max(min(_BATCH, 8 * _BATCH // self._free), 4)

    def _common(self, count: int) -> Array:
        return self._rng.integers(_CANDIDATES, size=count)

    def _any(self, count: int) -> Array:
        return self._rng.integers(len(self._own), size=count)

    def _gap(self, point: Floats) -> float:
        """The squared distance to the nearest sample."""
        return float(nearest_squared(self._summary.features, point[None]).min())

    def _partly_off(self, count: int, gaps: Floats) -> Array:
        start = self._common(self._free)
        start[self._free - count :] = draw(gaps, count, self._rng)
        return start

    def _random_start(self) -> Array:
        """Some prototypes on common colors, and the others stacked on a few of any kind."""
        start = self._common(self._free)
        count = int(self._rng.integers(self._free)) + 1
        start[:count] = self._rng.choice(self._any(int(self._rng.integers(count)) + 1), count)
        return start

    def _changed(self, parent: Attempt) -> Array:
        """With one prototype moved, perhaps onto another."""
        rng, start = self._rng, parent.chosen.copy()
        start[rng.integers(self._free)] = rng.choice(start if rng.random() < 0.3 else self._any(1))
        return start

    def _try(self, choices: list[Array]) -> list[Attempt]:
        starts = [np.vstack([self._given, self.points[chosen]]) for chosen in choices]
        excesses = np.array(self._kmeans.excesses(starts))
        stuck, inverse = np.flatnonzero(excesses >= STUCK), np.full(len(starts), np.inf)
        inverse[stuck] = self._inverse.excesses([starts[index] for index in stuck])
        attempts = list(map(Attempt, choices, excesses.tolist(), inverse.tolist()))
        self.attempts += attempts
        return attempts


def _traps_among(attempts: list[Attempt], rank: Callable[[Attempt], float]) -> list[Attempt]:
    """Clear ones first: they teach better, and the real runs are surer to bear them out."""
    traps = [one for one in attempts if one.inverse_excess <= RECOVERED]
    return sorted(traps, key=lambda one: (one.is_marginal, rank(one)))


def _most_promising(attempts: list[Attempt]) -> list[Attempt]:
    """The worst for K-Means, with one for each way of ending, so that the search stays broad."""
    by_ending = {round(one.kmeans_excess, 2): one for one in reversed(attempts)}
    return [by_ending[key] for key in sorted(by_ending, reverse=True)[:_PARENTS]]
