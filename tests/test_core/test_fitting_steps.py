"""Steps of fitting whose absence would leave a plausible result, each on an input that needs it."""

from dataclasses import replace

import numpy as np
import pytest

from core.clustering.run import Run
from core.clustering.samples import SUMMARY_SIZE, Samples
from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.features.pixel_values import ONCE_EACH
from core.models.tuning import tuned_prototypes
from core.pipeline.analysis import analyze
from core.pipeline.color_teaching import taught_by_color
from core.project.images import ProjectImage
from core.project.project import Project
from tests.pictures import BLUE, GLASS, GREEN, RED, photograph, save, stripes


def test_robust_ends_at_the_means_of_all_the_pixels():
    result = segment_image(photograph(1), Settings(6, tol=1e-9))
    samples, labels = result.sampled.samples, result.sample_labels
    assert len(samples) > SUMMARY_SIZE and result.run.last.converged
    for cluster, prototype in enumerate(result.run.last.prototypes):
        own = labels == cluster
        mean = np.average(samples.features[:, own].astype(float), 1, samples.counts[own])
        assert prototype == pytest.approx(mean, abs=1e-3)
    assert result.run.last.counts.tolist() == result.pixels.tolist()


def test_robust_brings_in_far_prototypes_before_any_swap():
    samples = segment_image(photograph(), Settings(1)).sampled.samples
    frames = Run.of(samples, np.full((5, 3), 300.0), Settings(5)).frames
    first_swap = next((n for n, one in enumerate(frames) if one.step == "swap"), len(frames))
    assert frames[0].empty == 4 and frames[first_swap - 1].empty == 0


def test_a_summary_of_many_features_keeps_a_few_far_samples():
    features = np.random.default_rng(0).normal(size=(8, 400_000)).astype(np.float32)
    features[0, 1234:1237] = 300
    summary = Samples(features, ONCE_EACH).summary
    assert len(summary) <= SUMMARY_SIZE and (summary.features[0] == 300).sum() == 3


def test_several_images_share_their_clusters(tmp_path):
    pictures = stripes((170, 0, 0), (0, 100, 0)), stripes((215, 20, 20), GLASS)
    images = tuple(ProjectImage(save(tmp_path / f"{n}.png", one)) for n, one in enumerate(pictures))
    first, second = (analyze(Project(images, Settings(3)), index) for index in (0, 1))
    assert first.class_map.counts[:3].tolist() == [200, 200, 0]
    assert second.class_map.counts[:3].tolist() == [0, 200, 200]


def test_shared_clusters_are_numbered_alike_whichever_image_is_shown(tmp_path):
    pictures = stripes((110, 0, 0), (170, 190, 255)), stripes((255, 150, 150), (0, 0, 110))
    images = tuple(ProjectImage(save(tmp_path / f"{n}.png", one)) for n, one in enumerate(pictures))
    first, second = (analyze(Project(images, Settings(4, space="ab")), index) for index in (0, 1))
    assert np.array_equal(*(one.segmentation.run.last.prototypes for one in (first, second)))


def test_tuning_leaves_a_locked_prototype_in_place():
    points, start = np.linspace(0, 100, 500)[:, None], np.array([[25.0], [75.0]])
    truth = (points[:, 0] > 40).astype(int)
    tuned = tuned_prototypes(points, truth, start, np.arange(2), np.array([True, False]))
    assert tuned[0, 0] == 25 and tuned[1, 0] < 65


def classes_along(tmp_path, image, mask, k):
    entry = ProjectImage(save(tmp_path / "a.png", image))
    entry = replace(entry, truth=(save(tmp_path / "mask.png", mask),))
    class_map = analyze(taught_by_color(analyze(Project((entry,), Settings(k))))).class_map
    return [class_map.names[label] for label in class_map.labels[0, ::10]]


def test_void_teaches_nothing(tmp_path):
    mask = stripes(0, 1, 2)
    mask[2:, 10:] = 255
    assert classes_along(tmp_path, stripes(BLUE, RED, GREEN), mask, 3) == ["0", "1", "2"]


def test_a_cluster_with_no_examples_joins_the_class_of_the_nearest(tmp_path):
    image, mask = stripes(BLUE, GREEN, RED, (240, 70, 60)), stripes(0, 1, 2, 255)
    assert classes_along(tmp_path, image, mask, 4) == ["0", "1", "2", "2"]
