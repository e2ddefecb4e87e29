"""The public data sets, as they are really stored."""

import numpy as np
import pytest
from PIL import Image

from core.errors import UserError
from core.images.truth import find_truth, read_truth, without_masks
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

IMAGES = {
    "bsds": "images/*.jpg",
    "horses": "**/horse*.*",
    "alpert": "*/*/src_color/*.png",
    "wbc": "*/*.bmp",
    "photos": "*.jpg",
}


def images_of(name):
    files = sorted((DATA / name).glob(IMAGES[name]))
    assert files
    return [file for file in files if file.parent.name not in ("truth", "mask")]


def size_of(image):
    with Image.open(image) as opened:
        return opened.height, opened.width


def truths_of(image, folder):
    masks = find_truth(image, DATA / folder)
    assert masks, image
    return [truth for mask in masks for truth in read_truth(mask, *size_of(image))]


def test_each_seg_equals_a_segmentation_in_its_mat():
    checked = 0
    for image in images_of("bsds"):
        people = truths_of(image, "bsds/truth")
        assert 5 <= len(people) <= 8
        for seg in find_truth(image, DATA / "bsds/seg"):
            (truth,) = read_truth(seg, *size_of(image))
            assert any(np.array_equal(truth.labels, person.labels) for person in people), seg
            checked += 1
    assert checked == 30


def test_horses():
    for image in images_of("horses"):
        (truth,) = truths_of(image, "horses")
        assert truth.names == (("0", "1") if image.suffix == ".png" else ("0", "255")), image
        assert truth.labels.shape == size_of(image)


def test_painted_objects():
    for image in images_of("alpert"):
        paints = ("#0000ff", "#ff0000") if "2obj" in image.parts else ("#ff0000",)
        assert {truth.names for truth in truths_of(image, "alpert")} == {("unpainted", *paints)}


def test_blood_cells():
    images = images_of("wbc")
    assert without_masks(sorted(DATA.glob("wbc/*/*")), DATA / "wbc") == images
    for image in images:
        (truth,) = truths_of(image, "wbc")
        assert truth.names == ("0", "128", "255"), image
        stored = np.array(Image.open(image.with_suffix(".png")))
        assert np.array_equal(truth.labels, np.round(stored / 128))


@pytest.mark.parametrize("name", IMAGES)
def test_photographs_are_refused(name):
    for image in images_of(name):
        with pytest.raises(UserError, match="photograph"):
            read_truth(image, *size_of(image))
