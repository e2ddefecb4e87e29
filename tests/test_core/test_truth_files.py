"""The .seg and .mat formats, and finding masks by name."""

import os
from contextlib import suppress
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.io import savemat

from core.errors import UserError
from core.images.truth import find_truth, read_truth, without_masks

LABELS = np.array([[0, 0, 1], [2, 2, 2]])


def seg_text(labels):
    lines = ["format ascii cr", f"width {labels.shape[1]}", f"height {len(labels)}", "data"]
    for y, row in enumerate(labels):
        for label, run in groupby(range(len(row)), row.__getitem__):
            columns = list(run)
            lines.append(f"{label} {y} {columns[0]} {columns[-1]}")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def read_seg(tmp_path_factory):
    path = tmp_path_factory.mktemp("seg") / "a.seg"

    def read(contents, shape=LABELS.shape):
        path.write_bytes(contents)
        (truth,) = read_truth(path, *shape)
        return np.array(truth.names, int)[truth.labels]

    return read


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 400)),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \t\n", " # é\n# note\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
)
def test_seg_round_trip(read_seg, labels, line_end, encoding):
    contents = seg_text(labels).replace("\n", line_end).encode(encoding)
    assert np.array_equal(read_seg(contents, labels.shape), labels)


@given(st.integers(0, 62), st.integers(0, 8), st.binary(max_size=4))
def test_a_damaged_seg_is_read_or_refused(read_seg, start, length, junk):
    contents = seg_text(LABELS).encode()
    with suppress(UserError):
        read_seg(contents[:start] + junk + contents[start + length :])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 1 0 2\n", "", "row 1 have no label"),
        ("2 1 0 2", "2 1 0 3", "line 7 is not a run"),
        ("2 1 0 2", "2 -1 0 2", "line 7 is not four"),
        ("1 0 2 2", "1 0 1 2", "line 6 gives a second label"),
        ("width 3", "", "width"),
        ("width 3", "width 999999999", "too large"),
    ],
)
def test_seg_errors_name_the_cause(read_seg, old, new, cause):
    with pytest.raises(UserError, match=cause):
        read_seg(seg_text(LABELS).replace(old, new).encode())


@pytest.mark.parametrize(
    ("contents", "images"),
    [
        (
            {"groundTruth": [{"Segmentation": LABELS, "Boundaries": LABELS > 0}] * 2},
            ["a.mat, 1 of 2", "a.mat, 2 of 2"],
        ),
        ({"map": LABELS * 1.0, "centroids": np.ones((9, 2)), "note": "text"}, ["a.mat"]),
    ],
)
def test_mat_files(tmp_path, contents, images):
    savemat(tmp_path / "a.mat", contents)
    truths = read_truth(tmp_path / "a.mat", 2, 3)
    assert [truth.source for truth in truths] == images
    assert all(np.array_equal(truth.labels, LABELS) for truth in truths)
    with pytest.raises(UserError, match="another shape"):
        read_truth(tmp_path / "a.mat", 30, 20)


def touch(root, names):
    paths = [root / name for name in names.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return paths


@pytest.mark.parametrize(
    ("folder", "masks", "others"),
    [
        ("t", "t/IMG1.PNG", "t/img10.png t/img1_2.png t/img1.txt t/._img1.png"),
        ("t", "t/img1_7.png t/img1_8.png", "t/img10_7.png t/img1_2.png a/img1_2.jpg"),
        ("t", "t/img1-gt2.png t/img1_mask.png t/mask_img1.png", "t/img1_2_mask.png"),
        ("t", "t/1105/img1.seg t/1107/img1.seg", "t/1105/img11.seg"),
        ("t", "t/img1/labels.png", "t/img1/overlay.png t/img1/masks/1.png t/img10/labels.png"),
        ("t", "t/img1.bmp.png", ""),
        ("t", "t/a/img1.png", "t/b/img1.png"),
        ("a", "a/img1.png", "a/img1_2.bmp a/img1_2.png"),
        (".", "a/img1.png", "b/img1.bmp b/img1.png"),
        (".", "", "b/img1.bmp b/img1.png"),
        (".", "human_seg/img1_7.png", "src_bw/img1.png"),
        ("absent", "", ""),
    ],
)
def test_finding_masks(tmp_path, folder, masks, others):
    image, *_ = touch(tmp_path, f"a/img1.bmp {others}")
    expected = touch(tmp_path, masks)
    assert find_truth(image, tmp_path / folder) == expected


def test_masks_are_dropped_from_a_list_of_images(tmp_path):
    images = touch(tmp_path, "1.bmp 1_2.bmp 2.png 3.jpg alone.png")
    masks = touch(tmp_path, "1.png 1_2.png 2_mask.png truth/3.jpg")
    assert without_masks(masks + images, tmp_path) == images


def test_a_mask_added_later_is_found(tmp_path):
    (image,) = touch(tmp_path, "a.jpg")
    os.utime(tmp_path, (0, 0))
    assert find_truth(image, tmp_path) == []
    assert touch(tmp_path, "a.png") == find_truth(image, tmp_path)
