"""The silhouette: how much nearer a pixel is to its own cluster than to the next."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Floats, read_only
from core.base.label_maps import relabel
from core.base.lazy import lazy
from core.base.parallel import map_chunks
from core.clustering.samples import Samples, draw
from core.clustering.segmentation import Segmentation
from core.evaluation import silhouette_kernels as kernels
from core.features.pixel_values import ONCE_EACH
from core.models.classes import class_of_cluster, one_each
from core.pipeline.class_map import ClassMap

DISTANCES = {"euclidean": "Euclidean", "squared": "Squared Euclidean"}
BANDS = ((0.70, "excellent"), (0.50, "reasonable"), (0.25, "weak"), (-np.inf, "bad"))
BIN_VALUES = np.arange(2 * kernels.STEPS + 1) / kernels.STEPS - 1

# The exact value takes time quadratic in the samples. A large image gets a lower limit, since
# the rest of its work takes longer.
_MOST_EXACT, _MOST_EXACT_IF_LARGE, _LARGE_PIXELS = 200_000, 70_000, 5_000_000
_REPEATS, _STUDENT_95 = 10, 2.262
_DRAWS, _FEWEST_DRAWS = 10_000, 200
_DRAWS_FOR_MAP = 512
_NO_OTHERS = np.empty((4, 0), np.float32), np.empty(0, np.int64)


def band(mean: float) -> str:
    return next(name for floor, name in BANDS if mean > floor)


@dataclass(frozen=True, eq=False)
class Values:
    """The silhouette under one distance."""

    mean: float
    margin: float | None
    """Half the 95% interval of an estimate; None when `mean` is exact."""
    cluster_means: Floats
    """NaN for an empty cluster."""
    histogram: Floats
    """(clusters, bins): how many pixels have each of BIN_VALUES."""
    bins: Bytes | None
    """Each sample's bin, where all were scored."""


class Silhouette:
    def __init__(self, samples: Samples, labels: Bytes, k: int) -> None:
        self._samples, self._labels = samples, read_only(labels)
        self._moments = self._measure_clusters(k)
        self.sizes = self._moments[:, -1]

    @classmethod
    def of(
        cls, segmentation: Segmentation, class_map: ClassMap | None = None
    ) -> "Silhouette | None":
        """Of the classes, or of the clusters. None with fewer than two that have pixels."""
        labels, k = segmentation.sample_labels, segmentation.run.k
        if class_map and class_map.classes != one_each(k):
            labels, k = relabel(labels, class_of_cluster(class_map.classes)), len(class_map.classes)
        silhouette = cls(segmentation.sampled.samples, labels, k)
        return silhouette if np.count_nonzero(silhouette.sizes) > 1 else None

    def values(self, distance: str) -> Values:
        return self.squared if distance == "squared" else self.euclidean

    @lazy
    def squared(self) -> Values:
        return self._score_all(_NO_OTHERS)

    @lazy
    def euclidean(self) -> Values:
        most = _MOST_EXACT_IF_LARGE if self._samples.pixels > _LARGE_PIXELS else _MOST_EXACT
        if len(self._samples) > most * min(5 / len(self._samples.features), 1) ** 0.5:
            return self._estimate()
        return self._score_all(self._others(self._drawn(len(self._samples), 1)[0]))

    def sample_bins(self, distance: str) -> Bytes:
        """Each sample's bin, estimated where the mean is."""
        bins = self.values(distance).bins
        if bins is None:
            others = self._others(self._drawn(_DRAWS_FOR_MAP, 1)[0])
            bins = self._score(self._samples, self._labels, others)[0]
        return bins

    def _measure_clusters(self, k: int) -> Floats:
        samples, origin = self._samples, self._samples.mean

        def work(start: int, stop: int) -> Floats:
            sums = np.zeros((k, len(origin) + 2))
            labels = self._labels[start:stop]
            kernels.add_moments(samples.features, samples.counts, labels, start, origin, sums)
            return sums

        moments: Floats = np.sum(map_chunks(work, len(samples)), axis=0)
        moments[:, :-1] /= np.maximum(moments[:, -1:], 1)
        moments[:, -2] = np.maximum(moments[:, -2] - (moments[:, :-2] ** 2).sum(axis=1), 0)
        moments[:, :-2] += origin
        return moments

    def _drawn(self, most: int, repeats: int) -> list[list[tuple[Array, Floats]]]:
        """For each repeat and cluster, up to `most` samples and weights that stand for it."""
        rng, counts = np.random.default_rng(0), self._samples.counts
        clusters = []
        for cluster, size in enumerate(self.sizes):
            members = np.flatnonzero(self._labels == cluster)
            if len(members) <= most:
                clusters.append([(members, self._samples.weights[members] * 1.0)] * repeats)
                continue
            n = most * repeats
            picks = draw(counts[members], n, rng) if len(counts) else rng.choice(len(members), n)
            weights = np.full(most, size / most)
            clusters.append([(one, weights) for one in members[picks].reshape(repeats, most)])
        return [list(repeat) for repeat in zip(*clusters, strict=True)]

    def _others(self, drawn: list[tuple[Array, Floats]]) -> tuple[Array, Array]:
        members, weights = (np.concatenate(column) for column in zip(*drawn, strict=True))
        features = self._samples.features
        others = np.zeros((1 + kernels.padded_dimensions(len(features)), len(members)), np.float32)
        others[0], others[1 : 1 + len(features)] = weights, features[:, members]
        return others, np.cumsum([0, *(len(one) for one, _ in drawn)])

    def _score(
        self, samples: Samples, labels: Bytes, others: tuple[Array, Array]
    ) -> tuple[Bytes, Floats, Floats]:
        k, bins = len(self.sizes), np.empty(len(samples), np.uint8)

        def work(start: int, stop: int) -> tuple[Floats, Floats]:
            tallies = np.zeros((k, len(BIN_VALUES))), np.zeros(k)
            scratch = np.zeros(len(others[0]) + kernels.BLOCK, np.float32), np.empty(k)
            inputs = samples.features, samples.counts, labels[start:stop], start, self._moments
            kernels.score(*inputs, *others, *scratch, bins[start:stop], *tallies)
            return tallies

        step = max((1 << 27) // (others[0].size + 64 * k), 16)  # A few milliseconds each.
        histograms, sums = zip(*map_chunks(work, len(samples), step), strict=True)
        return bins, sum(histograms[1:], histograms[0]), sum(sums[1:], sums[0])

    def _score_all(self, others: tuple[Array, Array]) -> Values:
        bins, histogram, sums = self._score(self._samples, self._labels, others)
        return self._values(sums, None, histogram, bins)

    def _estimate(self) -> Values:
        """Independent repeats, each scoring one draw per cluster against another."""
        most = max(_DRAWS // int(np.count_nonzero(self.sizes)), _FEWEST_DRAWS)
        drawn = self._drawn(most, 2 * _REPEATS)
        histograms, sums = [], []
        for scored, against in zip(drawn[::2], drawn[1::2], strict=True):
            members = np.concatenate([one for one, _ in scored])
            # A cluster taken whole keeps its counts; draws from a larger one count once each.
            counts = [w if len(w) < most or np.ptp(w) else np.ones(most) for _, w in scored]
            samples = Samples(
                np.ascontiguousarray(self._samples.features[:, members]),
                np.concatenate([ONCE_EACH, *counts]).astype(np.uint32),
            )
            labels = read_only(self._labels[members])
            _, histogram, total = self._score(samples, labels, self._others(against))
            scale = self.sizes / np.maximum(histogram.sum(axis=1), 1)
            histograms.append(histogram * scale[:, None])
            sums.append(total * scale)
        means = np.sum(sums, axis=1) / self.sizes.sum()
        margin = float(_STUDENT_95 * means.std(ddof=1) / np.sqrt(_REPEATS))
        return self._values(np.mean(sums, axis=0), margin, np.mean(histograms, axis=0), None)

    def _values(
        self, sums: Floats, margin: float | None, histogram: Floats, bins: Bytes | None
    ) -> Values:
        means = sums / np.where(self.sizes > 0, self.sizes, np.nan)
        return Values(float(sums.sum() / self.sizes.sum()), margin, means, histogram, bins)
