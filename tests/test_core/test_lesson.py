"""What Explore draws and says about a run."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Voronoi
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import silhouette_samples

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.features.color_spaces import from_rgb
from core.features.placement import Placement
from core.render.animation import Animation
from core.render.marker_layout import fanned_out, number_places
from core.render.projection import cluster_borders, rotation
from tests.pictures import load, photograph, read_csv, save, slide


@pytest.mark.parametrize("algorithm", ["kmeans", "weighted", "inverse"])
def test_the_weights_that_are_shown_are_those_that_move_the_prototypes(algorithm):
    placed = tuple(Placement("rgb", rgb) for rgb in [(90, 40, 20), (200, 150, 90), (0, 255, 0)])
    settings = Settings(algorithm=algorithm, max_iter=1, tol=0).by_hand(placed)
    segmentation = segment_image(photograph(), settings)
    animation, samples = Animation.of_segmentation(segmentation), segmentation.sampled.samples
    state = animation.at(0.5)
    weights = animation.weights(state, samples.features, range(3)) * samples.counts
    pulled = weights.any(axis=1)
    assert pulled.tolist() == [True, True, algorithm != "kmeans"]
    means = weights[pulled] @ samples.features.T / weights[pulled].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(means, state.targets[pulled], atol=1e-2)


def test_prototypes_move_first_and_pixels_follow():
    animation = Animation.of_segmentation(segment_image(photograph(), Settings(4, "kmeans")))
    start, moving, arrived, assigned = map(animation.at, (0, 0.25, 0.5, 1))
    assert np.array_equal(arrived.assigned, start.prototypes) and arrived.frame is start.frame
    np.testing.assert_allclose(arrived.prototypes, assigned.assigned)
    np.testing.assert_allclose(moving.colors, (start.colors + assigned.colors) / 2)
    np.testing.assert_allclose(from_rgb(start.colors, "lab"), start.prototypes, atol=0.05)


@given(st.integers(3, 24), st.integers(0, 99))
def test_the_borders_are_scipys_voronoi_ridges(k, seed):
    points = np.random.default_rng(seed).normal(0, 20, (k, 2))
    borders = cluster_borders(points, 1e7)
    nearest = np.argsort(cdist(borders.mean(axis=1), points), axis=1)[:, :2]
    assert sorted(map(sorted, nearest.tolist())) == sorted(
        map(sorted, Voronoi(points).ridge_points.tolist())
    )
    distances = np.sort(cdist(borders.reshape(-1, 2), points), axis=1)
    np.testing.assert_allclose(distances[:, 0], distances[:, 1], rtol=1e-6)


def test_stacked_and_collinear_prototypes_have_plain_borders():
    borders = cluster_borders(np.array([[0.0, 0], [0, 0], [2, 0], [6, 0]]), 10)
    assert sorted(borders[:, :, 0].tolist()) == [[1, 1], [4, 4]]
    assert not len(cluster_borders(np.zeros((3, 2)), 10))


@given(st.floats(-7, 7), st.floats(-1.5, 1.5))
def test_turning_keeps_distances(yaw, pitch):
    turn = rotation(yaw, pitch)
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-12)


@pytest.mark.parametrize("k", [2, 3, 5, 6])
def test_stacked_markers_and_their_numbers_do_not_hide_each_other(k):
    centers = fanned_out(np.zeros((k, 2)), 12)
    assert pdist(np.vstack([centers, number_places(centers, 15)])).min() > 11.9


def test_compare_prints_a_verdict_and_writes_its_table_and_a_slide(cli):
    save(Path("a.png"), photograph().pixels)
    text = cli("compare a.png -k 5 --start trap --out o --slide")
    assert "searched for" in text and "K-Means got stuck" in text
    rows = read_csv("o/a/compare.csv")
    assert [row["algorithm"] for row in rows] == ["kmeans", "weighted", "inverse", "robust"]
    (alone,) = cli("segment a.png -k 5 --start trap --algorithm kmeans --silhouette --json")
    assert float(rows[0]["error"]) == pytest.approx(alone["error"]) and alone["trap"]["exists"]
    assert float(rows[0]["silhouette"]) == pytest.approx(alone["silhouette"]["euclidean"])
    with PIL.Image.open("o/a/compare.gif") as gif:
        assert gif.size == (1920, 1080)


def test_exported_tables_have_the_silhouette_and_the_scores(cli):
    save(Path("a.png"), pixels := slide()[:20])
    save(Path("masks/a.png"), (pixels[..., 0] < 150) * np.uint8(255))
    cli("segment a.png -k 3 --space rgb --truth-dir masks --out o")
    labels = load("o/a/labels.png").ravel()
    values = silhouette_samples(pixels.reshape(-1, 3).astype(float), labels)
    rows, (scores,) = read_csv("o/a/clusters.csv"), read_csv("o/scores.csv")
    assert [float(row["silhouette"]) for row in rows] == pytest.approx(
        [values[labels == k].mean() for k in range(3)], abs=1e-4
    )
    report = json.loads(Path("o/a/run.json").read_text())
    wholes = rows[0]["image_silhouette"], scores["silhouette"], report["silhouette"]["euclidean"]
    assert list(map(float, wholes)) == pytest.approx([values.mean()] * 3, abs=1e-4)
    assert (
        float(rows[2]["accuracy"])
        == float(scores["accuracy"])
        == report["truth"]["accuracy"]
        == 0.7
    )
