"""The public data sets, as they are really stored."""

import numpy as np
import pytest
from PIL import Image

from core.errors import UserError
from core.images.truth import MaskOptions, find_truth, masks_among, read_truth, without_masks
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

IMAGES = {
    "bsds": "images/*.jpg",
    "horses": "**/horse*.*",
    "alpert": "*/*/src_color/*.png",
    "wbc": "*/*.bmp",
    "coffee": "images/*",
    "superalloy": "images/*",
    "nuclei": "images/*",
    "photos": "*.jpg",
}


def images_of(name):
    files = sorted((DATA / name).glob(IMAGES[name]))
    assert files
    return [file for file in files if file.parent.name not in ("truth", "mask")]


def size_of(image):
    with Image.open(image) as opened:
        return opened.height, opened.width


def truths_of(image, folder, **options):
    masks = find_truth(image, DATA / folder)
    assert masks, image
    return [
        truth
        for mask in masks
        for truth in read_truth(mask, *size_of(image), MaskOptions(**options))
    ]


def test_each_seg_equals_a_segmentation_in_its_mat():
    checked = 0
    for image in images_of("bsds"):
        people = truths_of(image, "bsds/truth")
        assert 5 <= len(people) <= 8
        assert all(person.objects is None and person.included is None for person in people)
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
    masks = {image.with_suffix(".png"): image for image in images}
    assert masks_among([*images, *masks]) == masks
    for image in images:
        (truth,) = truths_of(image, "wbc")
        assert truth.names == ("0", "128", "255"), image
        stored = np.array(Image.open(image.with_suffix(".png")))
        assert np.array_equal(truth.labels, np.round(stored / 128))


def test_the_border_of_a_cut_out_is_a_class_until_it_is_ignored():
    for image in sorted(DATA.glob("grabcut/images/*")):
        assert truths_of(image, "grabcut/truth")[0].included is None
        (truth,) = truths_of(image, "grabcut/truth", ignore=("128",))
        stored = np.array(Image.open(DATA / f"grabcut/truth/{image.stem}.png").convert("L"))
        assert truth.names == ("0", "255")
        assert truth.pixels.tolist() == [(stored == 0).sum(), (stored == 255).sum()]


def test_leaves_alloys_and_textures():
    leaves = {truths_of(image, "coffee")[0].names for image in images_of("coffee")}
    assert leaves == {("0", "#00b000"), ("0", "#00b000", "#ff0000")}
    alloys = {truths_of(image, "superalloy")[0].names for image in images_of("superalloy")}
    assert alloys == {("unpainted", "#0000ff", "#ff0000")}
    (textures,) = read_truth(DATA / "outex/gt.png", 512, 512)
    assert len(textures.names) == 5 and textures.included is None


def test_nuclei():
    for mask in [*DATA.glob("nuclei/truth/*"), DATA / "instruments/mask2d.tif"]:
        (truth,) = read_truth(mask, *size_of(mask))
        assert truth.names == ("background", "objects"), mask
        assert np.array_equal(truth.objects, Image.open(mask))


def test_the_void_of_a_labeling_tool():
    mask = DATA / "instruments/2011_000003.png"
    (truth,) = read_truth(mask, *size_of(mask))
    assert len(truth.names) == 3
    assert np.array_equal(truth.included, np.array(Image.open(mask)) != 255)


@pytest.mark.parametrize("name", IMAGES)
def test_photographs_are_refused(name):
    for image in images_of(name):
        with pytest.raises(UserError, match="photograph"):
            read_truth(image, *size_of(image))
