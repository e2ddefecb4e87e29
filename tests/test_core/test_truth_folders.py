"""Folders in which masks, images and our own results lie together."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from skimage import data

from core.images.truth import LABELS_CHUNK, find_truth, masks_among
from tests.test_core.truth_samples import SHAPES, paletted

PHOTO = Image.fromarray(data.coffee()[:200, :300])
MASK = Image.fromarray(np.array([0, 128, 255], np.uint8)[SHAPES])


def save(picture, root, *names, **saving):
    paths = [root / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, **saving)
    return paths


def save_own_labels(root, name):
    chunk = PngImagePlugin.PngInfo()
    chunk.add_text(LABELS_CHUNK, '["a", "b", "c"]')
    return save(paletted(SHAPES, range(9)), root, name, pnginfo=chunk)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("a.png", "a_Simple Segmentation.tif"),
        ("a.png", "a_Simple Segmentation Stage 2.tiff"),
        ("a.png", "a_Simple Segmentation_.tiff"),
        ("well1_img.tif", "well1_masks.tif"),
        ("Image_07.png", "Label_07.png"),
        ("t3-raw-2.png", "t3-gt-2.png"),
        ("img2d.tif", "mask2d.tif"),
        ("a.png", "a_Object Predictions.png"),
        ("a.png", "a_cp_masks.png"),
        ("a.png", "a_masks.tif"),
        ("a.png", "a-labelled.png"),
        ("a.png", "a-labeled.png"),
        ("a.png", "a-labels.ome.tif"),
        ("a.png", "a.ome.tif"),
        ("a.png", "a.png_mask.png"),
        ("a.png", "a/labels.png"),
        ("a.ome.tif", "a_mask.png"),
        ("a.ome.tif", "a.ome_cp_masks.png"),
        ("a.ome.tif", "a.ome.tif-labels.png"),
        ("a_label.png", "a_label_mask.png"),
    ],
)
def test_the_names_that_other_programs_give(tmp_path, image, mask):
    (image,) = save(PHOTO, tmp_path, image)
    (mask,) = save(MASK, tmp_path, mask)
    others = save(MASK, tmp_path, "a_cp_outlines.png", "a_flows.tif", "b_cp_masks.png")
    assert find_truth(image, tmp_path) == [mask]
    assert masks_among([mask, image, *others]) == {mask: image}


def test_the_mask_in_another_images_folder_does_not_serve_one_called_image(tmp_path):
    (image,) = save(PHOTO, tmp_path, "image.png")
    save(MASK, tmp_path, "other/mask.png")
    assert find_truth(image, tmp_path) == []


def test_probabilities_serve_only_without_a_segmentation(tmp_path):
    (image,) = save(PHOTO, tmp_path, "a.png")
    assert save(MASK, tmp_path, "a_Probabilities.tif") == find_truth(image, tmp_path)
    assert save(MASK, tmp_path, "a_Simple Segmentation.tif") == find_truth(image, tmp_path)


@pytest.mark.parametrize("results", ["01", "out/01", "t/out/deep/01", "t/01", "t/01/k3"])
@pytest.mark.parametrize("mask", ["t/01.png", "t/01_mask.png", "t/01_7.png", "t/masks/01-gt.png"])
def test_our_results_never_outrank_or_join_a_mask(tmp_path, results, mask):
    (image,) = save(PHOTO, tmp_path, "01.jpg")
    save_own_labels(tmp_path, f"{results}/labels.png")
    save(MASK, tmp_path / results, "masks/01-label.png", "layers/01-label.png", "overlay.png")
    assert save(MASK, tmp_path, mask) == find_truth(image, tmp_path)


def test_of_our_results_only_the_labels_serve_as_a_last_resort(tmp_path):
    image, overlay = save(PHOTO, tmp_path, "images/01.jpg", "images/overlay.jpg")
    save(MASK, tmp_path / "t/01", "masks/01-label.png", "k2/masks/01-label.png", "overlay.png")
    assert find_truth(image, tmp_path / "t") == find_truth(overlay, tmp_path / "t") == []
    assert save_own_labels(tmp_path, "t/01/labels.png") == find_truth(image, tmp_path / "t")


def test_results_in_a_folder_of_another_name_are_known_by_their_labels(tmp_path):
    (image,) = save(PHOTO, tmp_path, "01.jpg")
    save_own_labels(tmp_path, "export/labels.png")
    save(MASK, tmp_path, "export/masks/01-label.png")
    assert save(MASK, tmp_path, "t/01.png") == find_truth(image, tmp_path)


@pytest.mark.parametrize(
    ("image", "mask"), [("1.bmp", "1.png"), ("1.png", "1.jpg"), ("1.webp", "1.tif")]
)
def test_pixels_tell_the_mask_of_a_pair_with_one_stem(tmp_path, image, mask):
    (image,), (mask,) = save(PHOTO, tmp_path, image), save(MASK, tmp_path, mask)
    assert masks_among([image, mask]) == {mask: image}
    assert (find_truth(image, tmp_path), find_truth(mask, tmp_path)) == ([mask], [])


def test_photographs_and_unexplained_pictures_stay_images(tmp_path):
    names = ["img1.jpg", "img1.png", "img1_2.png", "img1_label.jpg", "img1_mask.png"]
    files = save(PHOTO, tmp_path, *names, "masks/img1.png")
    files += save(MASK, tmp_path, "logo.png", "logo.gif", "alone_mask.png", "other/img1.png")
    (tmp_path / "img1.tif").write_bytes(b"damaged")
    assert masks_among([*files, tmp_path / "img1.tif"]) == {}


def test_masks_in_a_folder_of_their_own(tmp_path):
    images = save(PHOTO, tmp_path, "day1/images/a.jpg", "day2/images/a.jpg", "day3/a.jpg")
    masks = save(MASK, tmp_path, "day1/masks/a.png", "day2/gt/a_7.png", "day3/labels/a_mask.png")
    assert masks_among(images + masks) == dict(zip(masks, images, strict=True))


def test_ordinary_names_are_settled_without_decoding(tmp_path, monkeypatch):
    image, other = save(PHOTO, tmp_path, "a.png", "b.png")
    (mask,) = save(MASK, tmp_path, "a_mask.png")
    monkeypatch.delattr("core.images.truth.contents.read_raw")
    assert masks_among([image, other, mask]) == {mask: image}
