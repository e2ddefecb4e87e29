from pathlib import Path

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import linear_sum_assignment
from skimage.color import rgb2lab

from core.base.arrays import read_only
from core.errors import UserError
from core.features.denoise import FILTERS, denoise
from core.features.noise import Noise, add_noise
from tests.shared_data import DATA, needs_data

SKIMAGE_DATA = Path(skimage.data.__file__).parent
NOISES = [Noise("gaussian", 0.01), Noise("speckle", 0.3), Noise("salt-pepper", 0.3)]

dtypes = st.sampled_from([np.uint8, np.uint16])
small_images = arrays(dtypes, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3)))


def load(path):
    with Image.open(path) as image:
        return read_only(np.asarray(image.convert("RGB")))


def as_gray(pixels):
    return read_only(np.repeat(pixels[..., 1:2], 3, axis=2))


def is_left_alone(pixels, included=None):
    result, words = denoise(pixels, "auto", included)
    return result is pixels and words == "no noise found"


def error(pixels, clean):
    return np.sqrt(np.mean((pixels.astype(float) - clean) ** 2))


def assert_filters_match_scipy(pixels):
    median = ndimage.median_filter(pixels, (3, 3, 1), mode="nearest")
    blurred = ndimage.gaussian_filter(pixels.astype(float), (1, 1, 0), mode="nearest", truncate=3)
    np.testing.assert_array_equal(denoise(pixels, "median")[0], median, strict=True)
    np.testing.assert_allclose(denoise(pixels, "gaussian")[0], blurred, rtol=0, atol=0.52)


@pytest.fixture(scope="module")
def cat():
    return load(SKIMAGE_DATA / "chelsea.png")


def test_filters_match_scipy_across_bands(cat):
    assert_filters_match_scipy(cat)


@given(small_images)
def test_filters_match_scipy_on_small_images(pixels):
    assert_filters_match_scipy(read_only(pixels))


@given(small_images)
def test_tiny_images_are_too_small_to_judge(pixels):
    assert is_left_alone(read_only(pixels))


def test_off_does_nothing(cat):
    assert denoise(cat, "off")[0] is cat


def test_a_bad_filter_is_refused(cat):
    with pytest.raises(UserError, match="off, auto, median, gaussian"):
        denoise(cat, "wiener")


@pytest.mark.parametrize(
    "name",
    [
        *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "chessboard_RGB.png"),
        *("coffee.png", "coins.png", "grass.png", "gravel.png", "horse.png", "ihc.png"),
        *("hubble_deep_field.jpg", "logo.png", "page.png", "phantom.png", "retina.jpg"),
    ],
)
def test_auto_leaves_clean_images_alone_even_when_blown_out(name):
    pixels = load(SKIMAGE_DATA / name)
    assert is_left_alone(pixels)
    assert is_left_alone(np.clip(pixels * 2.0 - 80, 0, 255).astype(np.uint8))


@pytest.mark.parametrize("font_mode", ["1", "L"])
def test_auto_leaves_small_text_alone(font_mode):
    page = Image.new("RGB", (200, 200), "white")
    draw = ImageDraw.Draw(page)
    draw.fontmode = font_mode
    for y in range(0, 200, 9):
        line = "It is in fine print; dots, and all. " * 3
        draw.text((0, y), line[y % 17 :], "black", ImageFont.load_default(9))
    assert is_left_alone(np.asarray(page))


@pytest.mark.parametrize(
    "ink",
    [
        pytest.param(lambda y, x: (x + y) % 2 == 0, id="checks"),
        pytest.param(lambda y, x: (x + y) % 5 == 0, id="hatching"),
        pytest.param(lambda y, x: (x % 20 == 3) | (y % 20 == 3), id="grid"),
        pytest.param(lambda y, x: (x % 2 == 0) & (y % 50 == 3), id="dotted lines"),
        pytest.param(lambda y, x: (x % 4 == 1) & (y % 4 == 1), id="stipple"),
    ],
)
def test_auto_leaves_fine_drawings_alone(ink):
    pixels = np.full((200, 200, 3), 255, np.uint8)
    pixels[ink(*np.mgrid[:200, :200])] = 0
    assert is_left_alone(pixels)


@pytest.mark.parametrize("noise", NOISES, ids=lambda noise: noise.kind)
@pytest.mark.parametrize("form", [np.asarray, as_gray, lambda pixels: pixels * np.uint16(257)])
def test_auto_removes_most_of_the_noise(cat, noise, form):
    clean, noisy = form(cat), form(add_noise(cat, noise, 0))
    result, words = denoise(noisy, "auto")
    assert result.dtype == clean.dtype
    assert error(result, clean) < 0.4 * error(noisy, clean)
    for_grain = "Gaussian" if form is as_gray else "wavelet"
    assert words.startswith("median" if noise.kind == "salt-pepper" else for_grain)


@pytest.mark.parametrize("noise", [Noise("gaussian", 0.01), Noise("speckle", 0.06)])
def test_auto_flattens_plain_areas_and_keeps_edges_sharp(noise):
    clean = np.full((200, 300, 3), 60, np.uint8)
    clean[:, 150:] = 160
    result = denoise(add_noise(clean, noise, 0), "auto")[0].astype(float)
    assert result[20:-20, 180:-20].std() < 4.5
    assert result[:, 150].mean() - result[:, 149].mean() > 65


def test_auto_finds_speckle_on_a_subject_against_a_dark_ground(cat):
    clean = cat // 16
    clean[80:220, 150:300] = cat[80:220, 150:300]
    noisy = add_noise(clean, Noise("speckle", 0.06), 0)
    assert is_left_alone(clean)
    assert error(denoise(noisy, "auto")[0], clean) < 0.4 * error(noisy, clean)


def test_auto_keeps_fine_hues_under_light_grain():
    stripes = np.broadcast_to(np.arange(200)[:, None] // 4 % 10 == 0, (200, 200, 3))
    clean = np.where(stripes, np.uint8([180, 100, 20]), np.uint8([20, 100, 180]))
    result = denoise(add_noise(clean, Noise("gaussian", 0.0005), 0), "auto")[0]
    assert np.abs(result[:, 41:43].mean(axis=(0, 1)) - [180, 100, 20]).max() < 5


def test_blocks_and_bands_leave_no_seams(cat, monkeypatch):
    noisy = add_noise(cat[:299], Noise("speckle", 0.06), 0)
    result = denoise(noisy, "auto")[0]
    monkeypatch.setattr("core.features.denoise._BAND_MARGINS", 100)
    monkeypatch.setattr("core.features.denoise._BLOCK_COLUMNS", 464)
    assert np.array_equal(denoise(noisy, "auto")[0], result)


@pytest.mark.parametrize("noise", [Noise("gaussian", 0.01), Noise("speckle", 0.06)])
def test_auto_restores_brightness_that_clipped_noise_took(noise):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (200, 256, 3))
    noisy = add_noise(ramp, noise, 0)
    result = denoise(noisy, "auto")[0]
    losses = [(ramp - pixels.astype(float))[:, 235:].mean() for pixels in (noisy, result)]
    assert abs(losses[1]) < 0.6 * losses[0]  # Not all: clipping also hides some of the noise.


def test_auto_changes_only_the_specks(cat):
    noisy = add_noise(cat, Noise("salt-pepper", 0.05), 0)
    changed = denoise(noisy, "auto")[0] != noisy
    assert set(np.unique(noisy[changed])) == {0, 255}


@pytest.mark.parametrize("noise", NOISES, ids=lambda noise: noise.kind)
@pytest.mark.parametrize("method", FILTERS)
def test_excluded_pixels_neither_change_nor_matter(cat, method, noise):
    y, x = np.indices(cat.shape[:2])
    included = (np.hypot(x - 220, y - 150) < 130) & ((x + y) % 60 > 0)
    noisy = add_noise(cat, noise, 0)
    on_green = np.where(included[..., None], noisy, np.uint8([0, 255, 0]))
    result = denoise(on_green, method, included)[0]
    assert np.array_equal(result[included], denoise(noisy, method, included)[0][included])
    assert np.array_equal(result[~included], on_green[~included])
    assert (result is on_green) == (method == "off")


@given(arrays(bool, (12, 11)), st.sampled_from(FILTERS))
def test_a_flat_color_stays_flat_inside_any_mask(included, method):
    pixels = np.where(included[..., None], np.uint8([200, 90, 30]), np.uint8([0, 255, 255]))
    assert np.array_equal(denoise(pixels, method, included)[0], pixels)


@pytest.mark.parametrize("noise", NOISES, ids=lambda noise: noise.kind)
@pytest.mark.parametrize("columns", [0, 100])
def test_noise_in_excluded_pixels_does_not_count(cat, noise, columns):
    included = np.indices(cat.shape[:2])[1] < columns
    assert is_left_alone(np.where(included[..., None], cat, add_noise(cat, noise, 0)), included)


@pytest.fixture(scope="module")
def photographs():
    return [load(path) for path in sorted((DATA / "bsds" / "images").glob("*.jpg"))]


def three_clusters(pixels):
    colors = rgb2lab(pixels.reshape(-1, 3)[::101])
    return vq(colors, kmeans(colors, 3, iter=4, thresh=1e-3, rng=0)[0])[0]


def agreement(first, second):
    overlap = np.bincount(3 * first + second, minlength=9).reshape(3, 3)
    return overlap[linear_sum_assignment(overlap, maximize=True)].sum() / len(first)


@needs_data
def test_auto_leaves_the_berkeley_photographs_alone(photographs):
    assert all(is_left_alone(pixels) and is_left_alone(as_gray(pixels)) for pixels in photographs)


@needs_data
@pytest.mark.parametrize(
    ("noise", "target"),
    [
        (Noise("speckle", 0.06), 0.92),
        (Noise("gaussian", 0.01), 0.90),
        (Noise("salt-pepper", 0.05), 0.90),
        (Noise("salt-pepper", 0.3), 0.88),
        (Noise("speckle", 0.3), 0.75),
    ],
)
def test_auto_restores_the_clean_segmentation(photographs, noise, target):
    scores = [
        agreement(
            three_clusters(clean), three_clusters(denoise(add_noise(clean, noise, 0), "auto")[0])
        )
        for clean in photographs[1::3]
    ]
    assert np.mean(scores) >= target
