"""Instance masks, and the masks of classes that resemble them."""

from functools import partial

import numpy as np
import pytest
from scipy.io import savemat
from scipy.ndimage import distance_transform_edt

from core.errors import UserError
from core.images.truth import MaskOptions, read_truth
from tests.test_core.truth_samples import SHAPES, X, Y, discs, paletted, save_and_read

OBJECTS = ("background", "objects")


@pytest.fixture
def read(tmp_path):
    return partial(save_and_read, tmp_path)


def mosaic(count):
    """Regions that fill the image, numbered from 0."""
    seeds = np.zeros(X.shape, int)
    seeds.flat[np.random.default_rng(0).choice(X.size, count, replace=False)] = np.arange(count) + 1
    return seeds[tuple(distance_transform_edt(seeds == 0, return_indices=True)[1])] - 1


@pytest.mark.parametrize("count", [3, 7, 8, 90])
@pytest.mark.parametrize("radius", [1, 9])
@pytest.mark.parametrize(
    ("dtype", "highest"), [(np.uint8, 0), (np.uint16, 60_000), (np.int32, 10**9), (np.float32, 0)]
)
def test_numbered_objects(read, count, radius, dtype, highest):
    ids = np.random.default_rng(count).choice(highest or count, count, replace=False) + 1
    mask = np.append(0, ids)[discs(count, radius)].astype(dtype)
    truth = read(mask, ".tif")
    assert truth.names == OBJECTS and np.array_equal(truth.labels, mask > 0)
    assert np.array_equal(truth.objects, mask)
    assert truth.notes == (f"It is read as {count} objects against background.",)


@pytest.mark.parametrize("count", [5, 100])
@pytest.mark.parametrize("background", [0, 255])
@pytest.mark.parametrize("with_palette", [False, True])
def test_a_color_for_each_object(read, count, background, with_palette):
    colors = np.random.default_rng(0).integers(256, size=(count + 1, 3), dtype=np.uint8)
    colors[0], numbers = background, discs(count)
    truth = read(paletted(numbers, colors) if with_palette else colors[numbers])
    assert truth.names == OBJECTS and np.array_equal(truth.labels, numbers > 0)
    assert len(np.unique(truth.objects)) == count + 1


def test_cells_that_touch(read):
    mask = (mosaic(200) + 1) * (np.hypot(Y - 100, X - 150) < 110)
    assert np.array_equal(read(mask.astype(np.uint16)).labels, mask > 0)


def test_one_or_two_objects_need_a_further_sign(read):
    two = discs(2).astype(np.uint8)
    assert read(two).names == ("0", "1", "2")
    assert read(two.astype(np.uint16)).names == OBJECTS
    assert read(two, stem="a_cp_masks").names == OBJECTS
    assert read(two // 2, stem="a_cp_masks").names == OBJECTS


@pytest.mark.parametrize(
    "mask",
    [
        SHAPES,
        np.where(discs(300), discs(300) % 3 + 1, 0),
        np.where(discs(300), discs(300) % 12 + 1, 0),
        np.clip(5 - np.hypot(Y - 100, X - 150) // 9, 0, 5),
        X // 25,
        discs(3) * 85,
        mosaic(12),
        mosaic(150),
    ],
    ids=["large", "scattered", "12 scattered", "rings", "stripes", "grays", "regions", "mosaic"],
)
def test_classes_stay_classes(read, mask):
    truth = read(mask.astype(np.uint8))
    assert truth.objects is None and len(truth.names) == len(np.unique(mask))


def test_only_a_mat_that_is_no_bsds_segmentation_holds_objects(tmp_path):
    for name, classes in [("Segmentation", 21), ("inst_map", 2)]:
        savemat(tmp_path / "a.mat", {name: discs(20)})
        assert len(read_truth(tmp_path / "a.mat", *X.shape)[0].names) == classes


def test_the_reading_can_be_chosen(read):
    numbers = discs(20).astype(np.uint8)
    assert len(read(numbers, how=MaskOptions("classes")).names) == 21
    for mask in (np.minimum(numbers, 1) * 255, np.minimum(numbers, 2)):
        truth = read(mask, how=MaskOptions("objects"))
        assert truth.names == OBJECTS and np.array_equal(truth.objects, numbers)
    with pytest.raises(UserError, match="auto, classes or objects"):
        MaskOptions("cells")


def test_objects_are_scaled_with_their_mask(read):
    truth = read(discs(20).astype(np.uint8), size=(400, 600))
    assert np.array_equal(truth.objects, discs(20).repeat(2, 0).repeat(2, 1))
