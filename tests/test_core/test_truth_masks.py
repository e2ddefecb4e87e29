"""Generated masks of each kind."""

import json
from functools import partial
from itertools import product

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from scipy.ndimage import gaussian_filter
from skimage import data

from core.errors import UserError
from core.images.truth import LABELS_CHUNK, MaskOptions, read_truth
from tests.test_core.truth_samples import SHAPES, X, Y, paletted, save_and_read

GRAYS = np.array([0, 128, 255], np.uint8)
COLORS = np.array([[0, 0, 0], [0, 0, 255], [255, 0, 0]], np.uint8)
GRAY_NAMES, COLOR_NAMES = ("0", "128", "255"), ("0", "#0000ff", "#ff0000")
PHOTO = data.camera()[100:300, 100:400]


@pytest.fixture
def read(tmp_path):
    return partial(save_and_read, tmp_path)


def blurred(mask, sigma):
    return gaussian_filter(mask.astype(float), sigma, axes=(0, 1)).round().astype(mask.dtype)


@pytest.mark.parametrize(
    ("values", "suffix", "names"),
    [
        (GRAYS, ".png", GRAY_NAMES),
        (COLORS, ".bmp", COLOR_NAMES),
        (np.array([0, 1, 2], np.uint8), ".png", ("0", "1", "2")),
        (np.array([0, 300, 301], np.uint16), ".png", ("0", "300", "301")),
        (np.array([1, 5, 20_000_001], np.int32), ".tif", ("1", "5", "20000001")),
        (np.array([0, 0.5, 1], np.float32), ".tif", ("0", "0.5", "1")),
    ],
)
def test_label_images_are_exact(read, values, suffix, names):
    truth = read(values[SHAPES], suffix)
    assert (truth.names, truth.included, truth.source) == (names, None, f"mask{suffix}")
    assert truth.labels.dtype == np.uint8 and np.array_equal(truth.labels, SHAPES)
    assert np.array_equal(truth.pixels, np.bincount(SHAPES.ravel()))
    assert np.abs(truth.colors.astype(int) - np.roll(truth.colors, 1, 0)).max(1).min() >= 40


def test_a_palette_names_classes_by_color_unless_they_share_one(read):
    assert read(paletted(2 - SHAPES, COLORS[::-1])).names == COLOR_NAMES
    assert read(paletted(SHAPES, [[9, 9, 9]] * 3)).names == ("0", "1", "2")


@pytest.mark.parametrize(("values", "names"), [(GRAYS, GRAY_NAMES), (COLORS, COLOR_NAMES)])
@pytest.mark.parametrize(
    ("sigma", "quality"), [(0, 30), (0, 75), (0, 95), (0.6, 0), (2, 0), (5, 0), (1.5, 80)]
)
def test_soft_and_lossy_masks(read, values, names, sigma, quality):
    mask = blurred(values[SHAPES], sigma)
    truth = read(mask, ".jpg", quality=quality) if quality else read(mask)
    assert truth.names == names
    assert (truth.labels == SHAPES).mean() > 0.99
    assert (truth.labels[:, :150] == 1).sum() < 20  # No fringe of the class in between.


@pytest.mark.parametrize(("values", "names"), [(GRAYS, GRAY_NAMES), (COLORS, COLOR_NAMES)])
def test_a_jpeg_saved_again_as_png(read, tmp_path, values, names):
    Image.fromarray(values[SHAPES]).save(tmp_path / "first.jpg")
    truth = read(np.array(Image.open(tmp_path / "first.jpg")))
    assert len(truth.names) == 3 and (truth.labels == SHAPES).mean() > 0.99


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_names_do_not_depend_on_the_other_classes(read, suffix):
    assert read(GRAYS[SHAPES % 2], suffix).names == GRAY_NAMES[:2]
    assert read(COLORS[SHAPES % 2], suffix).names == COLOR_NAMES[:2]
    assert read(COLORS[SHAPES * 0], suffix).names == ("0",)


@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize("value", [128, 60])
@pytest.mark.parametrize(
    "where", [np.s_[180:182, 20:22], np.s_[190, 10:290], (np.arange(160, 195), np.arange(35))]
)
def test_small_and_thin_classes_survive(read, sigma, value, where):
    mask = blurred(GRAYS[(SHAPES > 0) * 2], sigma)
    mask[where] = value
    truth = read(mask)
    assert truth.names == ("0", str(value), "255")
    assert (truth.labels[where] == 1).all() and truth.pixels[1] == mask[where].size


def test_a_thin_outline_class_survives(read):
    radius = np.hypot(Y - 100, X - 150)
    assert read(GRAYS[(radius < 61).astype(int) + (radius < 60)]).names == GRAY_NAMES


def test_the_ridge_of_a_soft_line_is_no_class(read):
    assert read(blurred(GRAYS[((SHAPES > 0) | (Y == 190)) * 2], 0.8)).names == ("0", "255")


def test_small_and_thin_classes_survive_jpeg(read):
    mask = GRAYS[(SHAPES > 0) * 2]
    mask[171:181, 21:31] = 128
    assert read(mask, ".jpg").names == GRAY_NAMES
    lines = (X + 2 * Y) % 60 < 2
    assert (read(GRAYS[lines * 2], ".jpg").labels == lines).all()


@pytest.mark.parametrize("strays", [2, 150])
def test_stray_pixels_join_their_surroundings(read, strays):
    random, mask = np.random.default_rng(0), GRAYS[SHAPES]
    mask.flat[random.choice(mask.size, strays)] = random.integers(1, 128, strays)
    truth = read(mask)
    assert truth.names == GRAY_NAMES and (truth.labels != SHAPES).sum() <= strays // 20


@pytest.mark.parametrize("side", [1, 2, 7, 10])
@pytest.mark.parametrize("shuffled", [False, True])
def test_hundreds_of_classes(read, side, shuffled):
    numbers = np.random.default_rng(0).permutation(600) if shuffled else np.arange(600)
    mask = (numbers[Y // 10 * 30 + X // 10] + 1) * (np.maximum(Y % 10, X % 10) < side)
    truth = read(mask.astype(np.uint16), how=MaskOptions("classes"))
    assert truth.labels.dtype == np.uint16 and np.array_equal(truth.labels, mask - mask.min())


def test_masks_in_transparency(read):
    alpha = blurred(GRAYS[(SHAPES > 0) * 2], 1)
    for colors, names in [
        (COLORS[SHAPES * 0], ("0", "255")),
        (np.dstack([PHOTO] * 3), ("transparent", "opaque")),
        (COLORS[1 + (X < 150)], ("transparent", *COLOR_NAMES[1:])),
    ]:
        truth = read(np.dstack([colors, alpha]))
        assert truth.names == names and ((truth.labels > 0) == (SHAPES > 0)).mean() > 0.999


@pytest.mark.parametrize(("opacity", "suffix"), [(1, ".png"), (1, ".jpg"), (0.5, ".png")])
def test_paint_on_a_gray_photograph(read, opacity, suffix):
    cover = opacity * blurred(GRAYS[(SHAPES > 0) * 2], 0.7)[..., None] / 255
    mask = cover * COLORS[1 + (X < 150)] + (1 - cover) * PHOTO[..., None]
    truth = read(mask.round().astype(np.uint8), suffix)
    assert truth.names[0] == "unpainted" and (truth.labels == SHAPES).mean() > 0.99
    assert opacity < 1 or truth.names[1:] == COLOR_NAMES[1:]


def test_unknown_values_are_left_out(read):
    truth = read(np.where(Y < 10, np.nan, SHAPES).astype(np.float32), ".tif")
    assert truth.names == ("0", "1", "2") and np.array_equal(truth.included, Y >= 10)


def test_our_own_labels_are_exact(read):
    indices = SHAPES.copy()
    indices[0], indices[1], indices[5, 5] = 254, 255, 4
    names, chunk = ["glass", "nucleus", "cell", "absent", "dot"], PngImagePlugin.PngInfo()
    chunk.add_text(LABELS_CHUNK, json.dumps(names))
    picture = paletted(indices, [[index] * 3 for index in range(256)])
    truth = read(picture, pnginfo=chunk)
    assert truth.names == tuple(names) and truth.pixels[3:].tolist() == [0, 1]
    assert np.array_equal(truth.included, Y > 1) and np.array_equal(truth.labels[2:], indices[2:])
    chunk = PngImagePlugin.PngInfo()
    chunk.add_text(LABELS_CHUNK, '["glass"]')
    with pytest.raises(UserError, match="class names"):
        read(picture, pnginfo=chunk)


def test_another_size_is_scaled_and_another_shape_refused(read):
    truth = read(GRAYS[SHAPES], size=(400, 600))
    assert np.array_equal(truth.labels, SHAPES.repeat(2, 0).repeat(2, 1))
    assert read(GRAYS[SHAPES], size=(67, 100)).labels.shape == (67, 100)
    with pytest.raises(UserError, match=r"^mask\.png: .*300×200.*200×300"):
        read(GRAYS[SHAPES], size=(300, 200))


@pytest.mark.parametrize("suffix", [".bmp", ".jpg", ".gif"])
@pytest.mark.parametrize(
    ("name", "backdrop"), [("moon", 0), *product(["camera", "coffee", "coins"], [0, 150])]
)
def test_photographs_are_refused(read, name, suffix, backdrop):
    photo = getattr(data, name)()[::2, ::2]
    margins = [(backdrop, backdrop)] * 2 + [(0, 0)] * (photo.ndim - 2)
    with pytest.raises(UserError, match="photograph"):
        read(np.pad(photo, margins, constant_values=255), suffix)


@pytest.mark.parametrize("contrast", [1, 0.2])
@pytest.mark.parametrize(("name", "suffix"), [("coffee", ".png"), ("coins", ".jpg")])
def test_a_small_photograph_on_a_wide_backdrop_is_refused(read, name, suffix, contrast):
    photo = np.array(Image.fromarray(getattr(data, name)()).resize((60, 60))) * contrast
    margins = [(250, 250)] * 2 + [(0, 0)] * (photo.ndim - 2)
    with pytest.raises(UserError, match="photograph"):
        read(np.pad(photo.astype(np.uint8), margins), suffix)


@pytest.mark.parametrize("quality", [75, 90, 100])
@pytest.mark.parametrize("labels", [np.minimum(SHAPES, 1), SHAPES, np.array([0, 3, 7])[SHAPES]])
def test_small_labels_in_a_jpeg(read, labels, quality):
    truth = read(labels.astype(np.uint8), ".jpg", quality=quality)
    assert truth.names == tuple(map(str, np.unique(labels)))
    assert (np.array(truth.names, int)[truth.labels] == labels).mean() > 0.98


def test_labels_that_a_jpeg_has_erased_get_a_note(read):
    assert "one value" in read(np.minimum(SHAPES, 1).astype(np.uint8), ".jpg", quality=50).notes[0]


@pytest.mark.parametrize("grays", [GRAYS[::2], GRAYS])
def test_a_finely_detailed_jpeg(read, grays):
    field = gaussian_filter(np.random.default_rng(0).random(X.shape), 1)
    labels = np.digitize(field, np.quantile(field, np.arange(1, len(grays)) / len(grays)))
    truth = read(grays[labels], ".jpg")
    assert truth.names == tuple(map(str, grays)) and (truth.labels == labels).mean() > 0.999


def test_a_small_patch_of_pure_color_keeps_its_name_in_a_jpeg(read):
    mask = COLORS[SHAPES // 2]
    mask[151:163, 203:215] = COLORS[2]
    assert read(mask, ".jpg").names == COLOR_NAMES


@pytest.mark.parametrize("name", ["a.png", "a.mat", "a.seg"])
@pytest.mark.parametrize("contents", [None, b"", b"\xff\x00 nonsense" * 40])
def test_unreadable_files_get_one_line(tmp_path, name, contents):
    if contents is not None:
        (tmp_path / name).write_bytes(contents)
    with pytest.raises(UserError, match=rf"\A{name}: [^\n]+\Z") as caught:
        read_truth(tmp_path / name, 10, 10)
    assert str(caught.value).count(name) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (5, 60)])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_tiny_masks(read, shape, suffix):
    mask = GRAYS[np.arange(np.prod(shape)) * 3 // np.prod(shape)].reshape(shape)
    assert read(mask, suffix).pixels.sum() == mask.size
