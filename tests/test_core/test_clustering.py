from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from core.base import parallel
from core.base.arrays import EXCLUDED
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import SUMMARY_SIZE, Samples
from core.clustering.segmentation import segment, segment_image
from core.clustering.settings import ALGORITHMS, STARTS, Settings
from core.clustering.starts import make_start
from core.features.color_spaces import SPACES, convert
from core.features.pixel_values import ONCE_EACH, DistinctValues
from core.features.placement import Placement, pixel_placement
from core.features.space import FeatureSpace
from core.images.image import Image
from tests.pictures import BLUE, GREEN, RED, photograph, stripes

PHOTO = photograph()
MAGENTA = Placement("rgb", (255, 0, 255))
LAYOUTS = [("lab", 0), ("ab", 0), ("ab", 0.5), ("rgb", 1)]


def naive_update(points, prototypes, algorithm, p):
    d = np.linalg.norm(points[:, None] - prototypes, axis=2)
    nearest, is_own = (
        d.min(axis=1, keepdims=True),
        np.eye(len(prototypes), dtype=bool)[d.argmin(axis=1)],
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        if algorithm == "weighted":
            u = np.where(is_own, nearest + 2 * d.sum(axis=1, keepdims=True), nearest**2 / d)
        else:
            u = np.where(is_own, 1, (nearest / d) ** (p + 2))
    return u.T @ points / u.sum(axis=0)[:, None]


def every_pixel(image, settings):
    return Samples(FeatureSpace.of(image, settings).features(image.whole()), ONCE_EACH)


@pytest.mark.parametrize(("space", "position"), LAYOUTS)
def test_kmeans_agrees_with_scikit_learn(space, position):
    settings = Settings(5, "kmeans", space, position, "random", max_iter=12, tol=0)
    found = segment_image(PHOTO, settings)
    points = every_pixel(PHOTO, settings).features.T.astype(float)
    peer = KMeans(5, init=found.run.frames[0].prototypes, n_init=1, max_iter=12, tol=0).fit(points)
    np.testing.assert_allclose(found.run.last.prototypes, peer.cluster_centers_, atol=1e-3)
    assert (found.labels.ravel() == peer.labels_).all()
    assert found.run.last.error == pytest.approx(peer.inertia_ / len(points), rel=1e-5)
    assert found.run.iterations == 12


@pytest.mark.parametrize(("space", "position"), LAYOUTS)
@pytest.mark.parametrize(
    ("algorithm", "p"), [("weighted", 4), *(("inverse", p) for p in (1, 2, 4, 7, 13, 16))]
)
def test_weighted_forms_agree_with_their_formulas(algorithm, p, space, position):
    settings = Settings(4, algorithm, space, position, "random", max_iter=4, tol=0, power=p)
    frames = segment_image(PHOTO, settings).run.frames
    points = every_pixel(PHOTO, settings).features.T.astype(float)
    for before, after in zip(frames, frames[1:], strict=False):  # noqa: RUF007
        expected = naive_update(points, before.prototypes, algorithm, p)
        np.testing.assert_allclose(after.prototypes, expected, atol=2e-3)


def test_a_far_prototype_moves_even_when_its_weights_underflow_float32():
    image = Image(stripes((100, 100, 100), (101, 100, 100), (100, 101, 100)))
    settings = Settings(algorithm="inverse", power=16, max_iter=1, tol=0)
    settings = settings.by_hand((pixel_placement(image, 0, 0), MAGENTA))
    start, moved = segment_image(image, settings).run.frames
    points = every_pixel(image, settings).features.T.astype(float)
    np.testing.assert_allclose(
        moved.prototypes, naive_update(points, start.prototypes, "inverse", 16), atol=1e-3
    )


@pytest.mark.parametrize("algorithm", ["kmeans", "weighted", "inverse"])
def test_distinct_colors_with_counts_agree_with_every_pixel(algorithm):
    image = Image(PHOTO.pixels & 0xF0)
    settings = Settings(4, algorithm, start="random", max_iter=10, tol=0)
    sampled = SampledImage.of(image, settings)
    start = make_start(sampled, settings)
    assert len(sampled.samples) < image.width * image.height / 10
    counted, spelled_out = (
        Run.of(s, start, settings).last for s in (sampled.samples, every_pixel(image, settings))
    )
    np.testing.assert_allclose(counted.prototypes, spelled_out.prototypes, atol=1e-3)
    assert counted.counts.tolist() == spelled_out.counts.tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_number_of_threads_changes_no_bit(algorithm, monkeypatch):
    image = Image(np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8))
    mark, shares, results = DistinctValues._mark, [], []
    monkeypatch.setattr(DistinctValues, "_mark", lambda *span: shares.append(span) or mark(*span))
    for threads in (1, 3):
        monkeypatch.setattr(parallel, "THREADS", threads)
        shares.clear()
        results.append(segment_image(image, Settings(5, algorithm, max_iter=6)))
        assert len(shares) == threads, "the count of the colors is split among the threads"
    assert np.array_equal(results[0].run.last.prototypes, results[1].run.last.prototypes)
    assert np.array_equal(results[0].labels, results[1].labels)


@given(st.integers(0, 2**31), st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 9, 256]))
def test_distinct_colors_are_counted_and_painted_back(seed, height, width, levels):
    rng = np.random.default_rng(seed)
    pixels = (255 - rng.integers(0, levels, (height, width, 3))).astype(np.uint8)
    included = rng.random((height, width)) < 0.8
    colors = DistinctValues(Image(pixels, included))
    distinct, counts = np.unique(pixels[included], axis=0, return_counts=True)
    assert np.array_equal(colors.values, distinct) and np.array_equal(colors.counts, counts)
    assert np.array_equal(
        colors.paint(colors.values[:, 1]), np.where(included, pixels[..., 1], EXCLUDED)
    )


def test_kmeans_leaves_far_prototypes_empty_where_the_others_recover():
    settings = Settings().by_hand((MAGENTA,) * 4)
    runs = {
        name: segment_image(PHOTO, replace(settings, algorithm=name)).run for name in ALGORITHMS
    }
    failed = runs.pop("kmeans")
    assert failed.last.counts[1:].tolist() == [0, 0, 0]
    assert np.array_equal(failed.last.prototypes[1:], failed.frames[0].prototypes[1:])
    assert failed.outcome().endswith("1 of 4 clusters used, 3 empty")
    for run in runs.values():
        assert run.last.converged and not run.last.empty
        assert run.last.error < failed.last.error / 4
        assert np.array_equal(run.frames[0].prototypes, failed.frames[0].prototypes)


@pytest.mark.parametrize("algorithm", ["weighted", "inverse", "robust"])
def test_prototypes_on_one_flat_color_come_apart(algorithm):
    image = Image(stripes(RED, GREEN, BLUE))
    settings = Settings(algorithm=algorithm).by_hand((pixel_placement(image, 0, 0),) * 3)
    assert segment_image(image, settings).pixels.tolist() == [200, 200, 200]


AWKWARD = {
    "one pixel": stripes(RED, widths=[1], height=1),
    "flat": stripes(GREEN),
    "black": stripes((0, 0, 0)),
    "two colors": stripes(RED, BLUE),
    "deep and flat": np.full((70, 70, 3), 1234, np.uint16),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("k", [1, 5])
def test_awkward_images_end_finite_and_sensible(algorithm, name, k):
    pixels = AWKWARD[name]
    colors = len(np.unique(pixels.reshape(-1, 3), axis=0))
    for start in STARTS:
        found = segment_image(Image(pixels), Settings(k, algorithm, start=start))
        assert all(
            np.isfinite(f.prototypes).all() and np.isfinite(f.error) for f in found.run.frames
        )
        assert found.run.last.converged
        assert found.pixels.sum() == found.labels.size
        assert np.count_nonzero(found.pixels) <= colors
        if algorithm != "kmeans" and k >= colors:
            assert found.run.last.error < 1e-3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_single_prototype_ends_near_the_mean(algorithm):
    found = segment_image(PHOTO, Settings(1, algorithm, start="far"))
    samples = found.sampled.samples
    assert found.run.last.converged
    assert np.linalg.norm(found.run.last.prototypes[0] - samples.mean) < 0.3 * samples.sigma


@given(
    st.integers(0, 2**31 - 1),
    st.integers(1, 9),
    *map(st.sampled_from, map(list, (ALGORITHMS, SPACES, STARTS))),
    st.sampled_from([0, 0.7]),
)
def test_every_frame_accounts_for_every_pixel(seed, k, algorithm, space, start, position):
    pixels = np.random.default_rng(seed).integers(0, 4, (7, 9, 3), np.uint8) * 80
    found = segment_image(Image(pixels), Settings(k, algorithm, space, position, start, seed=seed))
    for frame in found.run.frames:
        labels = nearest_labels(
            found.sampled.samples.features, frame.prototypes, found.run.tie_order
        )
        assert (
            np.bincount(labels, found.sampled.samples.weights, k).tolist() == frame.counts.tolist()
        )
    assert np.bincount(found.labels.ravel(), minlength=k).tolist() == found.pixels.tolist()


def test_clusters_are_numbered_dark_to_light_unless_placed_by_hand():
    image = Image(stripes((250, 250, 250), (10, 10, 10), (128, 128, 128)))
    for seed in range(4):
        assert segment_image(image, Settings(3, seed=seed, space="rgb")).labels[
            0, ::10
        ].tolist() == [2, 0, 1]
    placed = tuple(pixel_placement(image, x, 0) for x in (0, 10, 20))
    assert segment_image(image, Settings().by_hand(placed)).labels[0, ::10].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("start", "spots"),
    [
        ("corner", {(0, 0), (1, 0), (0, 1), (1, 1)}),
        ("corners", {(0, 0), (149, 0), (0, 99), (149, 99)}),
        ("center", {(75, 50), (75, 49), (74, 50), (76, 50)}),
    ],
)
def test_starts_on_the_image(start, spots):
    settings = Settings(4, position=1, start=start)
    sampled = SampledImage.of(PHOTO, settings)
    assert {
        tuple(np.rint(sampled.space.pixel_positions(p))) for p in make_start(sampled, settings)
    } == spots


def test_starts_avoid_transparent_pixels():
    pixels = stripes((0, 0, 0), RED, widths=[60, 4])
    image = Image(pixels, included=pixels.any(axis=2))
    for start in set(STARTS) - {"far"}:
        settings = Settings(3, space="rgb", start=start)
        assert make_start(SampledImage.of(image, settings), settings).tolist() == [list(RED)] * 3


def test_far_is_the_cube_corner_farthest_from_every_color():
    settings = Settings(2, space="rgb", start="far")
    sampled = SampledImage.of(Image(stripes((0, 200, 0), (0, 255, 90))), settings)
    assert make_start(sampled, settings).tolist() == [[255, 0, 255]] * 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_locked_prototype_stays(algorithm):
    locked = Placement("lab", (50, 0, -30), locked=True)
    run = segment_image(PHOTO, Settings(4, algorithm, placed=(locked,))).run
    assert all(frame.prototypes[run.locked].tolist() == [[50, 0, -30]] for frame in run.frames)


@pytest.mark.parametrize(("space", "position"), LAYOUTS)
def test_robust_matches_ten_restarts_from_every_start(space, position):
    settings = Settings(6, space=space, position=position)
    sampled = SampledImage.of(PHOTO, settings)
    weights = sampled.samples.weights
    peer = KMeans(6, n_init=10, random_state=0).fit(
        sampled.samples.features.T, sample_weight=weights
    )
    for start in STARTS:
        last = segment(sampled, replace(settings, start=start)).run.last
        assert last.converged and not last.empty
        assert last.error <= 1.005 * peer.inertia_ / weights.sum()


@pytest.mark.parametrize("position", [0, 0.02])
def test_robust_finds_a_small_distinct_color(position):
    pixels = np.random.default_rng(0).normal(128, 1.5, (300, 400, 3)).astype(np.uint8)
    pixels[:, 200:] += 60
    pixels[100:104, 50:60] = (255, 0, 0)
    assert 40 in segment_image(Image(pixels), Settings(3, position=position, start="corner")).pixels


def test_robust_shows_its_swaps_and_keeps_to_the_iteration_limit():
    image = Image(
        stripes(RED, (210, 30, 30), GREEN, BLUE, (250, 250, 250), widths=[40, 40, 1, 1, 1])
    )
    placed = tuple(pixel_placement(image, x, 0) for x in (0, 40, 80, 81))
    run = segment_image(image, Settings().by_hand(placed)).run
    assert "swap" in [frame.step for frame in run.frames]
    for limit in range(6):
        assert (
            segment_image(PHOTO, Settings(6, start="far", max_iter=limit)).run.iterations == limit
        )


def test_a_summary_keeps_the_pixels_the_mean_and_the_detail_of_a_dim_image():
    dim = np.random.default_rng(0).integers(900, 1100, (200, 200, 3), np.uint16)
    for image in (photograph(1), Image(dim)):
        samples = SampledImage.of(image, Settings()).samples
        assert 1000 <= len(samples.summary) <= SUMMARY_SIZE
        assert samples.summary.pixels == samples.pixels
        np.testing.assert_allclose(samples.summary.mean, samples.mean, atol=1e-3)


def test_sixteen_bit_stripes_stay_three_clusters():
    pixels = np.repeat(np.array([1000, 1010, 1020], np.uint16), 50)[None, :, None]
    found = segment_image(Image(np.tile(pixels, (40, 1, 3))), Settings(3))
    assert found.labels[0, ::50].tolist() == [0, 1, 2]


def test_a_color_converts_the_same_wherever_it_lies_in_a_block():
    features = convert(np.full((1037, 3), (12345, 54321, 777), np.uint16), "lab")
    assert (features == features[:, :1]).all()
