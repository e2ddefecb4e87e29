"""The kernels with every number of features, against scikit-learn and the formulas."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin, silhouette_score

from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.samples import SUMMARY_SIZE, Samples
from core.clustering.settings import Settings
from core.evaluation.silhouette import Silhouette
from core.features.pixel_values import ONCE_EACH
from tests.test_core.test_clustering import naive_update

each_dimension = pytest.mark.parametrize("dimensions", [1, 2, 3, 4, 5, 6, 7, 8, 13, 64])


def blobs(dimensions, count=1500, spread=1.0):
    rng = np.random.default_rng(dimensions)
    centers = rng.normal(0, 2, (5, dimensions))
    points = centers[rng.integers(5, size=count)] + rng.normal(0, spread, (count, dimensions))
    return points.astype(np.float32).astype(float)


def samples_of(points):
    return Samples(np.ascontiguousarray(points.T, np.float32), ONCE_EACH)


@each_dimension
def test_kmeans_agrees_with_scikit_learn(dimensions):
    points = blobs(dimensions)
    run = Run.of(samples_of(points), points[:4], Settings(4, "kmeans", max_iter=8, tol=0))
    peer = KMeans(4, init=points[:4], n_init=1, max_iter=8, tol=0).fit(points)
    np.testing.assert_allclose(run.last.prototypes, peer.cluster_centers_, atol=1e-4)
    labels = nearest_labels(samples_of(points).features, points[:9])
    assert np.array_equal(labels, pairwise_distances_argmin(points, points[:9]))


@each_dimension
@pytest.mark.parametrize("algorithm", ["weighted", "inverse"])
def test_the_weighted_forms_agree_with_their_formulas(dimensions, algorithm):
    points = blobs(dimensions)
    start = points[:4] + 0.1
    run = Run.of(samples_of(points), start, Settings(4, algorithm, max_iter=1, tol=0))
    expected = naive_update(points, start, algorithm, 4)
    np.testing.assert_allclose(run.last.prototypes, expected, atol=1e-4)


@each_dimension
def test_the_silhouette_agrees_with_scikit_learn(dimensions):
    points = blobs(dimensions)
    labels = nearest_labels(samples_of(points).features, points[:2])
    silhouette = Silhouette(samples_of(points), labels, 2)
    assert silhouette.euclidean.mean == pytest.approx(silhouette_score(points, labels), abs=1e-5)
    squared = silhouette_score(points, labels, metric="sqeuclidean")
    assert silhouette.squared.mean == pytest.approx(squared, abs=1e-5)


@each_dimension
def test_a_sample_midway_gets_one_label_wherever_it_lies_in_a_block(dimensions):
    rng = np.random.default_rng(0)
    for prototypes in rng.normal(0, 50, (40, 2, dimensions)):
        midway = np.tile(prototypes.mean(axis=0), (1063, 1))
        assert np.ptp(nearest_labels(samples_of(midway).features, prototypes)) == 0


@pytest.mark.parametrize("dimensions", [6, 20, 64])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_robust_finds_every_blob_and_a_rare_one_in_any_unit(dimensions, unit):
    points = blobs(dimensions, 30_000, spread=0.3)
    points[:25] += 60
    samples = samples_of(points * unit)
    assert len(samples.summary) <= SUMMARY_SIZE
    run = Run.of(samples, np.tile(points[100] * unit, (6, 1)), Settings(6))
    peer = KMeans(6, n_init=10, random_state=0).fit(points)
    assert run.last.error / unit**2 <= 1.005 * peer.inertia_ / len(points)
    assert 25 in run.last.counts
