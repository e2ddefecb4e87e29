"""Samples: feature vectors with pixel counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats, aligned_rows
from core.base.lazy import lazy
from core.clustering.cells import cell_means
from core.clustering.kernels import nearest_squared, sweep

SUMMARY_SIZE = 4000
_THINNED_SIZE = 1 << 17
_MOST_DRAWN_FROM = 1 << 21
_FEWEST_CELLS, _FEWEST_FINE_CELLS = 1000, 3000
_MOST_HALVINGS = 12
_MOST_PIXELS = 2**31
_MOST_GRID_AXES = 5  # With more, a grid gives either a cell per sample or one cell for all.


@dataclass(frozen=True, eq=False)
class Samples:
    features: Array
    """(dimensions, N) float32."""
    counts: Array
    """(N,) uint32, or ONCE_EACH."""
    hidden_error: float = 0.0
    """In a summary, the mean squared distance from a pixel to the sample that stands for it."""

    def __len__(self) -> int:
        return int(self.features.shape[1])

    @lazy
    def weights(self) -> Array:
        """The counts, with ONCE_EACH spelled out."""
        return self.counts if len(self.counts) else np.broadcast_to(np.uint32(1), len(self))

    @lazy
    def pixels(self) -> int:
        return int(self.counts.sum(dtype=np.int64)) or len(self)

    @lazy
    def mean(self) -> Floats:
        origin = self.points(np.array([0]))
        *offset, pixels, _, _ = sweep(self.features, self.counts, origin)[0]
        return np.asarray(origin[0] + np.divide(offset, pixels))

    @lazy
    def sigma(self) -> float:
        """The root of the total variance."""
        return math.sqrt(sweep(self.features, self.counts, self.mean[None])[0, -1] / self.pixels)

    def points(self, indices: Array) -> Floats:
        """Some samples, as prototypes."""
        return np.ascontiguousarray(self.features[:, indices].T, np.float64)

    def holding(self, pixels: Array) -> Array:
        """The indices of the samples that hold these pixels, counting through all of them."""
        if not len(self.counts):
            return pixels
        return np.searchsorted(np.cumsum(self.counts, dtype=np.int64), pixels, side="right")

    @lazy
    def summary(self) -> "Samples":
        """At most SUMMARY_SIZE samples that stand for all, among which rare ones survive."""
        return self if len(self) <= SUMMARY_SIZE else self._summarized(_FEWEST_CELLS)

    @lazy
    def fine_summary(self) -> "Samples":
        """Slower to run than `summary`, but a run from a bad start goes the same way more often."""
        return self if len(self) <= 2 * SUMMARY_SIZE else self._summarized(_FEWEST_FINE_CELLS)

    @lazy
    def thinned(self) -> "Samples":
        """Few enough to be run hundreds of times, yet so many that runs end as they do on all."""
        if len(self) <= _THINNED_SIZE:
            return self
        if len(self.counts) or len(self) <= _MOST_DRAWN_FROM:
            return self._drawn(_THINNED_SIZE)
        stretch = len(self) // (_MOST_DRAWN_FROM // 2)  # One pixel from each, at a random place.
        firsts = np.arange(0, len(self) - stretch + 1, stretch)
        chosen = firsts + np.random.default_rng(0).integers(stretch, size=len(firsts))
        return Samples(self.features.take(chosen, axis=1), self.counts)._drawn(_THINNED_SIZE)

    def _summarized(self, fewest_cells: int) -> "Samples":
        gridded = len(self.features) <= _MOST_GRID_AXES
        return self._gridded(fewest_cells) if gridded else self._drawn(SUMMARY_SIZE)

    def _drawn(self, size: int) -> "Samples":
        """Half drawn evenly and half by squared distance from the mean, and weighted to match."""
        spread = nearest_squared(self.features, self.mean[None])
        odds = 1 + spread / np.float32(self.sigma**2 or 1)
        drawn = draw(odds * self.weights, size, np.random.default_rng(0))
        chosen, times = np.unique(drawn, return_counts=True)
        shares = times / odds[chosen]
        counts = np.maximum(np.rint(shares * (self.pixels / shares.sum())), 1)
        return Samples(np.ascontiguousarray(self.features[:, chosen]), counts.astype(np.uint32))

    def _gridded(self, fewest_cells: int) -> "Samples":
        """The means of grid cells, whose size follows the spread."""
        cell = (self.sigma or 1e-6) / (10 if len(self.features) <= 3 else 4)
        cells = Samples(*cell_means(self.features, self.counts, self.mean, cell))
        for _ in range(_MOST_HALVINGS):
            if len(cells) >= fewest_cells or cells.sigma >= self.sigma * (1 - 1e-6):
                break
            cell /= 2
            cells = Samples(*cell_means(self.features, self.counts, self.mean, cell))
        fine = cells
        while len(cells) > SUMMARY_SIZE:
            cell *= max((len(cells) / SUMMARY_SIZE) ** (1 / 3), 1.05)
            cells = Samples(*cell_means(fine.features, fine.counts, self.mean, cell))
        return Samples(cells.features, cells.counts, max(self.sigma**2 - cells.sigma**2, 0.0))


def pool(parts: Sequence[Samples]) -> Samples:
    """The samples of several images as one set, in which every pixel counts the same."""
    features = aligned_rows(len(parts[0].features), sum(map(len, parts)))
    np.concatenate([part.features for part in parts], axis=1, out=features)
    shrink = max(sum(part.pixels for part in parts) / _MOST_PIXELS, 1)
    counts = np.ceil(np.concatenate([part.weights for part in parts]) / shrink)
    return Samples(features, counts.astype(np.uint32))


def draw(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Indices drawn in proportion to `weights`, which are not all zero."""
    cumulative = np.cumsum(weights, dtype=np.float64)
    return np.asarray(cumulative.searchsorted(rng.random(size) * cumulative[-1], side="right"))
