"""Values of a mask that are not scored."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

from core.errors import UserError
from core.images.truth import MaskOptions
from tests.test_core.truth_samples import SHAPES, X, Y, discs, paletted, save_and_read

VOC = np.zeros((256, 3), np.uint8)
VOC[1], VOC[2], VOC[255] = (128, 0, 0), (0, 128, 0), (224, 224, 192)
BAND = (Y > 95) & (Y < 101)


@pytest.fixture
def read(tmp_path):
    return partial(save_and_read, tmp_path)


def stripes(values, dtype):
    return np.array(values, dtype)[X * len(values) // X.shape[1]]


@pytest.mark.parametrize(
    ("labels", "void", "dtype"),
    [
        ([0, 1], 255, np.uint8),
        ([0, 15], 255, np.uint8),
        ([1, 2, 3], 255, np.int32),
        ([0, 3, 12, 140], 255, np.uint8),
        ([0, 1, 2], 65535, np.uint16),
        ([0, 1, 2], 2**32 - 1, np.uint32),
        ([0, 1], -1, np.int8),
        ([0, 1, 2], -100, np.int64),
        ([1, 2], -9999, np.float32),
    ],
)
def test_void_beside_labels_is_not_scored(read, labels, void, dtype):
    mask = stripes(labels, dtype)
    mask[BAND] = void
    truth = read(mask, ".tif")
    assert truth.names == tuple(map(str, labels)) and np.array_equal(truth.included, ~BAND)
    assert truth.pixels.tolist() == [(mask == label).sum() for label in labels]
    assert truth.notes == (f"Pixels of {void} are void, and not scored.",)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0, 255], np.uint8),
        ([0, 128, 255], np.uint8),
        ([0, 85, 255], np.uint8),
        ([0, 29, 76, 150, 255], np.uint8),
        (range(0, 256, 15), np.uint8),
        ([0, 32768, 65535], np.uint16),
        ([-1, 1], np.int8),
        ([-32768, 0, 32767], np.int16),
    ],
)
def test_spread_values_stay_classes(read, values, dtype):
    truth = read(stripes(values, dtype), ".tif")
    assert (truth.names, truth.included) == (tuple(map(str, values)), None)


def test_stray_pixels_do_not_turn_white_into_void(read):
    mask = np.where(SHAPES, 255, 0).astype(np.uint8)
    mask[3, 3], mask[9, 9] = 1, 2
    assert read(mask).names == ("0", "255")


@pytest.mark.parametrize("saved_as", ["voc", "rgb", "transparent", "other palette", "gray palette"])
def test_void_in_a_palette(read, saved_as):
    palettes = {
        "other palette": np.random.default_rng(0).integers(256, size=(256, 3)),
        "gray palette": np.arange(256).repeat(3),
    }
    picture = paletted(np.where(BAND, 255, SHAPES), palettes.get(saved_as, VOC))
    saving = {"transparency": 255} if saved_as == "transparent" else {}
    truth = read(picture.convert("RGB") if saved_as == "rgb" else picture, **saving)
    assert sorted(truth.pixels) == sorted(np.bincount(SHAPES[~BAND]))
    assert np.array_equal(truth.included, ~BAND)


def test_0_and_255_in_vocs_palette_are_two_classes_unless_255_is_an_outline(read):
    assert read(paletted((SHAPES > 0) * 255, VOC)).names == ("0", "#e0e0c0")
    assert read(paletted(BAND * 255, VOC)).names == ("0",)


@pytest.mark.parametrize(("count", "void"), [(30, True), (250, True), (255, False)])
def test_255_among_instances_is_void_unless_the_numbers_reach_it(read, count, void):
    numbers = discs(count)
    truth = read(np.where((Y > 190) & void, 255, numbers).astype(np.uint8))
    assert np.array_equal(truth.objects, numbers) and (truth.included is not None) == void


@pytest.mark.parametrize("value", ["128", "#808080", "128.0"])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_ignoring_a_gray(read, value, suffix):
    truth = read(stripes([0, 128, 255], np.uint8), suffix, how=MaskOptions(ignore=(value,)))
    assert truth.names == ("0", "255") and np.array_equal(truth.included, X // 100 != 1)


@pytest.mark.parametrize("value", ["2", "#00800A"])
def test_ignoring_by_index_or_color(read, value):
    picture = paletted(SHAPES, [(0, 0, 0), (128, 0, 0), (0, 128, 10)])
    truth = read(picture, how=MaskOptions(ignore=(value,)))
    assert truth.names == ("0", "#800000") and np.array_equal(truth.included, SHAPES != 2)


def test_void_can_be_kept_as_a_class(read):
    truth = read(stripes([0, 1, 255], np.uint8), how=MaskOptions(ignore=("none",)))
    assert (truth.names, truth.notes) == (("0", "1", "255"), ())


def test_ignoring_what_is_absent_or_everything(read):
    mask = Image.fromarray(stripes([0, 255], np.uint8))
    assert "no value 7" in read(mask, how=MaskOptions(ignore=("7",))).notes[0]
    with pytest.raises(UserError, match=r"mask\.png: .*nothing to score"):
        read(mask, how=MaskOptions(ignore=("0", "255")))
