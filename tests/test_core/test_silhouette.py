import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.evaluation import silhouette as module
from core.evaluation.experiments import agreement, noise_curves, peaks, stress_test
from core.evaluation.silhouette import BIN_VALUES, Silhouette, band
from core.features.placement import Placement
from core.images.image import Image
from tests.pictures import BLUE, GREEN, RED, photograph, stripes


@pytest.mark.parametrize(
    ("distance", "metric"), [("euclidean", "euclidean"), ("squared", "sqeuclidean")]
)
@pytest.mark.parametrize(("space", "position"), [("lab", 0), ("ab", 0), ("ab", 1), ("rgb", 1)])
def test_every_pixel_agrees_with_scikit_learn(distance, metric, space, position):
    image = Image(photograph(10).pixels & 0xF8)
    found = segment_image(image, Settings(6, space=space, position=position))
    points = found.sampled.space.features(image.whole()).T.astype(float)
    expected = silhouette_samples(points, found.labels.ravel(), metric=metric)
    silhouette = Silhouette.of(found)
    values = silhouette.values(distance)
    assert values.margin is None
    assert values.mean == pytest.approx(expected.mean(), abs=1e-5)
    by_cluster = [expected[found.labels.ravel() == cluster].mean() for cluster in range(6)]
    np.testing.assert_allclose(values.cluster_means, by_cluster, atol=1e-5)
    painted = found.sampled.pixel_values.paint(silhouette.sample_bins(distance))
    np.testing.assert_allclose(BIN_VALUES[painted].ravel(), expected, atol=0.0051)


def test_a_lone_pixel_scores_zero_and_empty_clusters_are_skipped():
    image = Image(stripes(RED, BLUE, widths=[5, 1], height=1))
    placed = tuple(Placement("rgb", rgb) for rgb in (RED, GREEN, BLUE))
    values = Silhouette.of(
        segment_image(image, Settings(algorithm="kmeans").by_hand(placed))
    ).euclidean
    np.testing.assert_allclose(values.cluster_means, [1, np.nan, 0])
    assert values.mean == pytest.approx(5 / 6)


def test_one_cluster_has_no_silhouette():
    assert Silhouette.of(segment_image(Image(stripes(RED)), Settings(3))) is None


@pytest.mark.parametrize("position", [0, 1])
def test_the_estimates_interval_holds_the_exact_value(position, monkeypatch):
    found = segment_image(photograph(2), Settings(5, position=position))
    exact = Silhouette.of(found)
    exact_mean, exact_bins = exact.euclidean.mean, exact.sample_bins("euclidean")
    monkeypatch.setattr(module, "_MOST_EXACT", 1000)
    estimated = Silhouette.of(found)
    assert 0 < estimated.euclidean.margin < 0.01
    assert abs(estimated.euclidean.mean - exact_mean) < estimated.euclidean.margin
    assert (
        np.abs(BIN_VALUES[estimated.sample_bins("euclidean")] - BIN_VALUES[exact_bins]).mean()
        < 0.03
    )


def test_twelve_red_pixels_among_a_million_gray_get_their_own_score():
    pixels = np.random.default_rng(0).normal(30_000, 200, (1000, 1000, 3)).astype(np.uint16)
    pixels[500, :12] = (65535, 0, 0)
    placed = Placement("rgb", (117, 117, 117)), Placement("rgb", (255, 0, 0))
    silhouette = Silhouette.of(
        segment_image(Image(pixels), Settings(algorithm="kmeans").by_hand(placed))
    )
    assert silhouette.sizes[1] == 12 and silhouette.euclidean.margin is not None
    assert silhouette.euclidean.cluster_means[1] == pytest.approx(1)


def test_bands():
    assert [band(x) for x in (0.71, 0.7, 0.5, 0.25, -1)] == [
        "excellent",
        "reasonable",
        "weak",
        "bad",
        "bad",
    ]


def test_peaks_include_later_ones_but_not_a_mere_rise_at_the_end():
    assert peaks([None, 0.7, 0.5, 0.6, 0.4, 0.45]) == [1, 3]
    assert peaks([0.1, 0.2]) == [1]
    assert peaks([None]) == peaks([]) == []


def test_agreement_ignores_numbering_and_excluded_pixels():
    clean = np.array([[0, 0, 1, 1, 255]], np.uint8)
    assert agreement(np.array([[1, 1, 0, 1, 255]], np.uint8), clean, 2) == 0.75


def test_the_stress_test_runs_every_algorithm_from_the_same_starts():
    found = segment_image(photograph(8), Settings(4))
    starts = list(stress_test(found.sampled, found.settings))
    assert len(starts) == 55
    for trials in starts:
        assert all(
            np.array_equal(t.run.frames[0].prototypes, trials[0].run.frames[0].prototypes)
            for t in trials
        )
    kmeans, _, _, robust = (
        [trial.run.last for trial in trials] for trials in zip(*starts, strict=True)
    )
    assert any(end.empty for end in kmeans) and not any(end.empty for end in robust)
    assert max(end.error for end in robust) < 1.005 * min(end.error for end in kmeans)


def test_agreement_falls_with_noise_and_denoising_restores_it():
    image, levels = photograph(2), (0, 0.3)
    (_, none), (_, plain) = noise_curves(image, Settings(3), "salt-pepper", levels)
    _, (_, filtered) = noise_curves(image, Settings(3, denoise="auto"), "salt-pepper", levels)
    assert set(none.values()) == {1}
    assert plain["robust"] < 0.7 < 0.88 < filtered["robust"]
