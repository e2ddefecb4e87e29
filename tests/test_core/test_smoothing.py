import io
import tracemalloc

import numpy as np
import PIL.Image
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from core.base import parallel
from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.base.parallel import Canceled, Watcher, watched_by
from core.features.noise import Noise, add_noise
from core.images.channels import WHITE, Channel
from core.images.image import Image
from core.images.tiles import tile_boxes
from core.regions import smoothing
from core.regions.smoothing import guide_gains, smoothed, smoothed_tile, smoothing_halo
from tests.benchmarks.smoothing import effect, patch_counts, segmented_photographs
from tests.shared_data import needs_data

Y, X = np.mgrid[:128, :128] - 63.7
DISC = np.hypot(X, Y) < 40
ANGLES = (0, 10, 22, 35, 45, 68, 90, 120)


def drawn(coverage, paper=200, ink=40, noise=0, quality=None):
    """Ink on paper, and the labels that the nearer of the two gives."""
    values = paper + coverage[..., None] * np.full(3, ink - paper, float)
    values += np.random.default_rng(0).normal(0, noise, values.shape)
    values = values.round().clip(0, 255).astype(np.uint8)
    if quality:
        PIL.Image.fromarray(values).save(file := io.BytesIO(), "JPEG", quality=quality)
        values = np.asarray(PIL.Image.open(file))
    return np.uint8(values.mean(axis=2) < (paper + ink) / 2), Image(values)


def line(degrees, anti_aliased=True):
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    distance = abs(X * sine - Y * cosine)
    coverage = (
        np.clip(1 - distance, 0, 1) if anti_aliased else distance <= max(abs(sine), abs(cosine)) / 2
    )
    return coverage * (np.hypot(X, Y) < 56)


def of_channels(values):
    return Image(
        values, channels=tuple(Channel(str(n), WHITE, 0, 1) for n in range(values.shape[2]))
    )


@pytest.fixture(scope="module")
def photograph():
    values = skimage.data.astronaut()[:300, 60:400]
    return np.uint8(values.mean(axis=2) // 64), Image(values)


@pytest.mark.parametrize("anti_aliased", [False, True])
@pytest.mark.parametrize(
    ("radius", "look"),
    [(6, {}), (6, {"ink": 170}), (6, {"noise": 20}), (6, {"quality": 50}), (1.5, {}), (50, {})],
)
def test_a_thin_line_survives_at_any_angle(anti_aliased, radius, look):
    for degrees in ANGLES:
        coverage = line(degrees, anti_aliased)
        labels, image = drawn(coverage, **look)
        assert smoothed(labels, image, radius)[(coverage >= 0.5) & (labels == 1)].mean() > 0.95


@pytest.mark.parametrize("degrees", [10, 22, 35, 45])
def test_a_line_survives_whose_label_varies_with_its_coverage(degrees):
    _, image = drawn(line(degrees), ink=110, noise=4)
    labels = np.uint8(np.rint((200 - image.values.mean(axis=2)) / 30).clip(0, 3))
    assert (smoothed(labels, image, 6)[line(degrees) >= 0.5] > 0).mean() > 0.9


def test_a_line_of_another_hue_survives_on_coarse_texture():
    gravel, on_line = skimage.data.gravel()[:128, :128, None], line(22, False) > 0
    values = np.where(on_line[..., None], np.uint8([190, 90, 90]), gravel)
    labels = np.uint8(np.where(on_line, 2, gravel[..., 0] > 128))
    assert (smoothed(labels, Image(values), 6)[on_line] == 2).all()


@pytest.mark.parametrize(("side", "noise"), [(1, 0), (2, 0), (2, 10), (3, 20), (5, 20)])
def test_a_small_dot_survives(side, noise):
    stripes = (np.arange(128) + 20) % 32 < side
    dots = np.outer(stripes, stripes)
    assert np.array_equal(smoothed(*drawn(dots, noise=noise), 6), dots)


@pytest.mark.parametrize(
    "noise", [Noise("gaussian", 0.02), Noise("speckle", 0.1), Noise("salt-pepper", 0.05)]
)
def test_speckle_goes(noise):
    values = add_noise(drawn(DISC, 170, 90)[1].values, noise, 0)
    labels = np.uint8(values.mean(axis=2) < 130)
    result = smoothed(labels, Image(values), 6)
    assert patch_counts(labels)[0] > 300
    assert patch_counts(result)[0] <= 3
    assert np.count_nonzero(result != DISC) < 0.1 * np.count_nonzero(labels != DISC)


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize("shift", [-3, -1, 2])
def test_a_border_moves_to_the_edge(blur, shift):
    _, image = drawn(ndimage.gaussian_filter(1.0 * (X > 0), blur))
    assert np.array_equal(smoothed(np.uint8(shift < X), image, 6)[3:-3], (X > 0)[3:-3])


@pytest.mark.parametrize("radius", [2, 6, 50])
def test_corners_stay_sharp(radius):
    square = (abs(X) < 10) & (abs(Y) < 10)
    assert np.array_equal(smoothed(*drawn(square, 150, 110), radius), square)


def test_the_effect_grows_gradually_with_the_radius(photograph):
    labels, image = photograph
    results = [smoothed(labels, image, radius) for radius in (0, 0.5, 0.75, 1, 2, 3, 6, 25)]
    assert results[0] is labels
    assert (np.diff([patch_counts(result)[0] for result in results]) < 0).all()
    steps = np.diff([np.mean(result != labels) for result in results])
    assert 0 < steps.min() <= steps.max() < 0.04


def test_many_labels_on_a_slope_stay_in_place():
    slope = np.hypot(*np.mgrid[:256, :256]) * 0.7
    values = np.uint8(slope)[..., None].repeat(3, axis=2)
    labels = values[..., 0] // 2
    assert (
        np.abs(smoothed(labels, Image(values), 6)[8:-8, 8:-8] - 1.0 * labels[8:-8, 8:-8]).max() <= 2
    )


def test_a_label_s_number_makes_no_difference(photograph):
    labels, image = photograph
    others = np.uint8([UNCLASSIFIED, 127, 0, 9])
    assert np.array_equal(smoothed(others[labels], image, 6), others[smoothed(labels, image, 6)])


def test_16_bits_give_what_8_do_even_when_dim(photograph):
    labels, image = photograph
    for deep in (
        Image(image.values * np.uint16(257)),
        Image(image.values * np.uint16(8), display_gain=257 / 8),
    ):
        assert np.mean(smoothed(labels, deep, 6) == smoothed(labels, image, 6)) > 0.999


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1, 30000), (1e8, -1e9)])
def test_the_unit_of_a_channel_makes_no_difference(photograph, unit, offset):
    labels, image = photograph
    values = image.values[..., :2]
    scaled = of_channels(np.float32(values * [unit, 1.0] + [offset, 0]))
    assert np.mean(smoothed(labels, scaled, 6) == smoothed(labels, of_channels(values), 6)) > 0.999


@pytest.mark.parametrize("count", [1, 3, 64])
def test_a_line_in_one_channel_survives_the_noise_of_the_others(count):
    values = np.random.default_rng(0).normal(0, 1000, (128, 128, count))
    values[..., -1] = values[..., -1] / 1e4 + 3 * line(22, False)
    on_line, specks = line(22, False) > 0, (values[..., 0] > values[..., 0].std() * 2) & (count > 1)
    result = smoothed(np.uint8(on_line | specks), of_channels(np.float32(values)), 6)
    assert result[on_line].all()
    assert result[~on_line].sum() < 20


@pytest.mark.parametrize("as_image", [Image, lambda values: of_channels(np.float32(values))])
def test_excluded_pixels_stay_and_their_values_do_not_matter(photograph, as_image):
    labels, image = photograph
    y, x = np.indices(labels.shape)
    excluded = (np.hypot(x - 150, y - 100) < 50) | ((x + y) % 60 == 0)
    labels = np.where(excluded, np.uint8(EXCLUDED), labels)
    result = smoothed(labels, as_image(image.values), 6)
    assert np.array_equal(result == EXCLUDED, excluded)
    on_green = np.where(excluded[..., None], np.uint8([0, 255, 0]), image.values)
    assert np.array_equal(smoothed(labels, as_image(on_green), 6), result)


@pytest.mark.parametrize("radius", [6, 50])
def test_no_vote_crosses_an_excluded_line(radius):
    inside = np.hypot(X, Y) < 3
    labels = np.uint8(np.where(ndimage.binary_dilation(inside) & ~inside, EXCLUDED, inside))
    _, flat = drawn(0 * X)
    assert np.array_equal(smoothed(labels, flat, radius), labels)
    assert not smoothed(np.uint8(inside), flat, radius).any()


@pytest.mark.parametrize("radius", [0.7, 6, 17.5, 50])
@pytest.mark.parametrize("as_image", [Image, lambda values: of_channels(values[..., :2])])
def test_any_tiling_gives_the_same_labels(photograph, radius, as_image, monkeypatch):
    labels, image = photograph[0].copy(), as_image(photograph[1].values)
    labels[100:103, 50:200] = EXCLUDED
    whole, gains = smoothed(labels, image, radius), guide_gains(labels, image)
    for box in tile_boxes(image, (37, 53)):
        outer = box.grown(smoothing_halo(radius), *labels.shape)
        tile = smoothed_tile(labels[outer.slices], image.values[outer.slices], gains, radius)
        assert np.array_equal(tile[box.within(outer).slices], whole[box.slices])
    monkeypatch.setattr(smoothing, "_TILE_SIDE", 100)
    assert np.array_equal(smoothed(labels, image, radius), whole)


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3))),
    st.floats(0, smoothing.MAX_SMOOTH),
    st.sampled_from([Image, of_channels]),
)
def test_no_label_is_invented_on_any_small_image(values, radius, as_image):
    labels = np.uint8([3, 7, UNCLASSIFIED, EXCLUDED])[values[..., 0] % 4]
    result = smoothed(labels, as_image(values), radius)
    assert np.isin(result, labels).all()
    assert np.array_equal(result == EXCLUDED, labels == EXCLUDED)


def test_working_memory_does_not_grow_with_the_image(photograph, monkeypatch):
    monkeypatch.setattr(parallel, "THREADS", 1)
    monkeypatch.setattr(smoothing, "_TILE_SIDE", 100)
    smoothed(*photograph, 6)
    peaks = []
    for copies in (1, 3):
        labels = np.tile(photograph[0][:, :300], (copies, copies))
        image = Image(np.tile(photograph[1].values[:, :300], (copies, copies, 1)))
        tracemalloc.start()
        smoothed(labels, image, 6)
        peaks.append(tracemalloc.get_traced_memory()[1] - labels.size)
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_it_can_be_canceled(photograph):
    class Impatient(Watcher):
        def checkpoint(self):
            raise Canceled

    with watched_by(Impatient()), pytest.raises(Canceled):
        smoothed(*photograph, 6)


@needs_data
def test_photographs_lose_most_patches_and_keep_most_labels():
    in_total, median, kept = effect(segmented_photographs(3), 6)
    assert min(*in_total, *median) > 10
    assert kept > 0.85
