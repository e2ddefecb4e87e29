"""Telling where thousands of runs would end, at a fraction of their cost."""

import math
from collections.abc import Sequence
from dataclasses import replace

from core.base.arrays import Floats
from core.base.parallel import map_items
from core.clustering.excess import excess
from core.clustering.iteration import Ending
from core.clustering.run import quick_runs
from core.clustering.samples import Samples
from core.clustering.settings import Settings

_OPENING_ITERATIONS = 4


class Forecast:
    """Runs the middle of each run on the summary, and only its two ends on the samples.

    A summary is too coarse to tell bunched prototypes apart, and K-Means can come to rest between
    its cells where the samples would let it slide on.
    """

    def __init__(self, samples: Samples, settings: Settings, best: float, doubtful: float) -> None:
        """A run that ends less than `doubtful` above the `best` error is believed as it is."""
        self._samples, self._summary, self._settings = samples, samples.fine_summary, settings
        self._best, self._doubtful = best, doubtful
        opening = min(_OPENING_ITERATIONS, settings.max_iter)
        self._opening = quick_runs(samples, replace(settings, max_iter=opening))
        self._middle = quick_runs(
            self._summary, replace(settings, max_iter=settings.max_iter - opening)
        )
        self._closing = quick_runs(samples, settings)
        self._closed: dict[float, Ending] = {}
        self.work = 0
        """The distances measured so far, from a sample to a prototype."""

    def excesses(self, starts: Sequence[Floats]) -> list[float]:
        """How far above the best error each run ends."""
        return [self._excess(ending) for ending in self._endings(starts)]

    def _excess(self, ending: Ending) -> float:
        return excess(ending.error, self._best, self._samples)

    def _endings(self, starts: Sequence[Floats]) -> list[Ending]:
        if self._summary is self._samples:
            return self._counted(map_items(self._closing.ending, starts), self._samples)
        rough = self._counted(map_items(self._rough_ending, starts), self._summary)
        self.work += len(starts) * _OPENING_ITERATIONS * len(self._samples) * self._settings.k
        keys = [self._key(ending) for ending in rough]
        new = {
            key: ending.prototypes
            for key, ending in zip(keys, rough, strict=True)
            if key is not None and key not in self._closed
        }
        closed = self._counted(map_items(self._closing.ending, [*new.values()]), self._samples)
        self._closed.update(zip(new, closed, strict=True))
        return [
            ending if key is None else self._closed[key]
            for key, ending in zip(keys, rough, strict=True)
        ]

    def _rough_ending(self, start: Floats) -> Ending:
        return self._middle.ending(self._opening.ending(start).prototypes)

    def _key(self, ending: Ending) -> float | None:
        """Shared by the runs that ended alike, or None if this one needs no closing."""
        above = self._excess(ending)
        out_of_iterations = ending.iterations + _OPENING_ITERATIONS >= self._settings.max_iter
        if above < self._doubtful or out_of_iterations:
            return None
        # K-Means comes to an exact rest, while the weighted forms stop somewhere near theirs.
        return round(math.log1p(above), 4 if self._settings.algorithm == "kmeans" else 3)

    def _counted(self, endings: list[Ending], samples: Samples) -> list[Ending]:
        self.work += sum(one.iterations + 1 for one in endings) * len(samples) * self._settings.k
        return endings
