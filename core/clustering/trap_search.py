"""Searching a summary for starts from which K-Means ends badly and Inverse Weighted well."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import map_items
from core.clustering.excess import RECOVERED, STUCK, best_run, excess
from core.clustering.kernels import nearest_squared
from core.clustering.run import quick_runs
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import draw
from core.clustering.settings import Settings

_BATCH = 48
_PARENTS = 12
_CANDIDATES = 600  # Of each kind.
_MOST_DRAWN_FROM = 1 << 20
# Work is counted in distances from a sample to a prototype, so that every machine stops alike.
_WORK_ON_IMAGE = 1_000_000_000
_WORK_OFF_CLOUD = 300_000_000
_WORK_OF_A_RUN = 100_000
_MOST_BATCHES = 60
_MARGIN = 0.005  # For what the summary leaves out.


def shortfall(kmeans_excess: float, inverse_excess: float) -> float:
    """How far a start is from being a trap: 0 if it is one."""
    return max(STUCK - kmeans_excess, 0) + max(inverse_excess - RECOVERED, 0)


@dataclass(frozen=True, eq=False)
class Attempt:
    """A start, and how it ends on the summary."""

    chosen: Array
    """For each prototype that is searched for, its row in `TrapSearch.points`."""
    end: Floats
    """Where K-Means leaves those prototypes."""
    kmeans_excess: float
    inverse_excess: float | None
    """None if K-Means ended too well for it to matter."""
    work: int

    @property
    def is_trap(self) -> bool:
        return self.inverse_excess is not None and self.inverse_excess <= RECOVERED - _MARGIN


class TrapSearch:
    def __init__(self, sampled: SampledImage, settings: Settings, off_cloud: Floats) -> None:
        """`off_cloud` has the points that a prototype may be put on besides the image's own."""
        self._summary = summary = sampled.fitted.summary
        self._rng = np.random.default_rng([settings.seed, 2])
        self._given = sampled.space.prototypes(settings.placed)
        self._free = settings.k - len(self._given)
        self._kmeans = quick_runs(summary, settings, "kmeans")
        self._inverse = quick_runs(summary, settings, "inverse")
        self._best = best_run(summary, sampled.space, settings)
        self.sample_indices = self._draw_candidates(sampled)
        self._own = sampled.samples.points(self.sample_indices)
        self.points = np.vstack([self._own, off_cloud])
        """The samples at `sample_indices`, then `off_cloud`."""
        self.attempts: list[Attempt] = []

    def on_image(self) -> Iterator[Attempt]:
        """Traps on the image's own pixels: random starts, then changes to the worst of them."""
        work, parents = 0, list[Attempt]()
        for batch in range(_MOST_BATCHES):
            starts = [
                self._changed(parents[index % len(parents)])
                if batch > 1 and index % 3
                else self._random_start()
                for index in range(self._batch_size())
            ]
            attempts = self._try(starts)
            yield from _traps_among(attempts)
            work += sum(attempt.work for attempt in attempts)
            if work > _WORK_ON_IMAGE:
                return
            parents = _most_promising(attempts + parents)

    def off_cloud(self, rows: Array) -> Iterator[Attempt]:
        """Traps with ever more prototypes on these rows of `points`, and the rest on pixels."""
        gaps = self._gaps(rows)
        work, count = 0, 1
        while work < _WORK_OFF_CLOUD:
            starts = []
            for _ in range(self._batch_size()):
                start = self._near_best() if self._rng.random() < 0.5 else self._common(self._free)
                moved = self._rng.choice(self._free, count, replace=False)
                start[moved] = rows[draw(gaps, count, self._rng)]
                starts.append(start)
            attempts = self._try(starts)
            yield from sorted(_traps_among(attempts), key=lambda one: self._gaps(one.chosen).sum())
            work += sum(attempt.work for attempt in attempts)
            if count == self._free:
                return
            count = min(count + 1 + count // 3, self._free)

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

    def _nearest_rows(self, prototypes: Floats) -> Array:
        own = self._own
        return np.asarray(((own**2).sum(axis=1) - 2 * prototypes @ own.T).argmin(axis=1))

    def _near_best(self) -> Array:
        movable = self._best.last.prototypes[~self._best.locked]
        return self._nearest_rows(movable[: self._free])

    def _gaps(self, rows: Array) -> Floats:
        """How far these points lie from the nearest sample, squared."""
        features = self._summary.features
        gaps = [nearest_squared(features, self.points[[row]]).min() for row in rows]
        return np.maximum(gaps, 1e-30, dtype=np.float64)

    def _random_start(self) -> Array:
        """Some prototypes on common colors, and the others stacked on a few of any kind."""
        start = self._common(self._free)
        count = int(self._rng.integers(self._free)) + 1
        start[:count] = self._rng.choice(self._any(int(self._rng.integers(count)) + 1), count)
        return start

    def _changed(self, parent: Attempt) -> Array:
        """Its start or its end, with one prototype moved, perhaps onto another."""
        rng = self._rng
        start = parent.chosen.copy() if rng.random() < 0.5 else self._nearest_rows(parent.end)
        start[rng.integers(self._free)] = rng.choice(start if rng.random() < 0.3 else self._any(1))
        return start

    def _try(self, starts: list[Array]) -> list[Attempt]:
        attempts = map_items(self._attempt, starts)
        self.attempts += attempts
        return attempts

    def _attempt(self, chosen: Array) -> Attempt:
        start, best = np.vstack([self._given, self.points[chosen]]), self._best.last.error
        end, error, sweeps = self._kmeans.ending(start)
        kmeans_excess, inverse_excess = excess(error, best, self._summary), None
        if kmeans_excess >= STUCK + _MARGIN:
            _, error, iterations = self._inverse.ending(start)
            inverse_excess, sweeps = excess(error, best, self._summary), sweeps + 2 * iterations
        work = _WORK_OF_A_RUN + sweeps * len(self._summary) * len(start)
        return Attempt(chosen, end[len(self._given) :], kmeans_excess, inverse_excess, work)


def _traps_among(attempts: list[Attempt]) -> list[Attempt]:
    return sorted((one for one in attempts if one.is_trap), key=lambda one: -one.kmeans_excess)


def _most_promising(attempts: list[Attempt]) -> list[Attempt]:
    """The worst for K-Means, with one for each way of ending, so that the search stays broad."""
    by_ending = {round(one.kmeans_excess, 2): one for one in reversed(attempts)}
    return [by_ending[key] for key in sorted(by_ending, reverse=True)[:_PARENTS]]
