"""ImageJ's selections, labelme, COCO and NumPy files, as truth and as strokes."""

import base64
import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from core.errors import UserError
from tests.shared_data import DATA, needs_data
from tests.test_core.shape_samples import (
    HEIGHT,
    WIDTH,
    areas,
    box,
    coco,
    labelme,
    marked_areas,
    object_areas,
    outlined,
    truth_of,
    write,
)

ALL = HEIGHT * WIDTH


def boxed(left, top, right, bottom, roitype=ROI_TYPE.RECT, **more):
    return ImagejRoi(roitype=roitype, left=left, top=top, right=right, bottom=bottom, **more)


def through(points, roitype=ROI_TYPE.POLYGON, **more):
    roi = ImagejRoi.frompoints(points, name="0001-0002")
    for name, value in {"roitype": roitype, **more}.items():
        setattr(roi, name, value)
    return roi


@pytest.fixture
def roi_set(tmp_path):
    def save(*rois):
        with ZipFile(tmp_path / "RoiSet.zip", "w") as archive:
            archive.writestr("__MACOSX/._1.roi", b"not a selection")
            for index, roi in enumerate(rois):
                archive.writestr(f"{index}.roi", roi.tobytes())
        return tmp_path / "RoiSet.zip"

    return save


def test_a_roi_set_is_objects(roi_set):
    truth = truth_of(roi_set(boxed(2, 3, 12, 8), boxed(20, 10, 51, 30, ROI_TYPE.OVAL)))
    y, x = np.indices((HEIGHT, WIDTH)) + 0.5
    assert truth.names == ("background", "objects")
    assert np.array_equal(truth.objects == 1, (x > 2) & (x < 12) & (y > 3) & (y < 8))
    assert np.array_equal(truth.objects == 2, np.hypot((x - 35.5) / 15.5, (y - 20) / 10) <= 1)


def test_imagej_gives_a_center_on_an_edge_to_the_left(tmp_path):
    through([[0, 0], [4, 0], [0, 4]]).tofile(tmp_path / "a.roi")
    assert truth_of(tmp_path / "a.roi").labels.sum(axis=1)[:5].tolist() == [4, 3, 2, 1, 0]


def test_composites_rounded_corners_and_splines(roi_set):
    square = [0, 0, 0, 1, 40, 0, 1, 40, 40, 1, 0, 40, 4]
    arch = [0, 5, 30, 2, 20, -10, 35, 30, 4]  # A parabola holds two thirds of its box.
    path = np.array(square + arch, np.float32)
    composite = boxed(0, 0, 40, 40, multi_coordinates=path, shape_roi_size=len(path))
    spline = through([[30, 10], [50, 30], [30, 50], [10, 30]], options=ROI_OPTIONS.SPLINE_FIT)
    for roi, area in [
        (composite, 1600 - 400),
        (boxed(0, 0, 40, 40, rounded_rect_arc_size=20), 1600 - 400 + np.pi * 100),
        (spline, 1220),
    ]:
        assert areas(truth_of(roi_set(roi)))["objects"] == pytest.approx(area, abs=8)


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        ([{"name": one} for one in ("cell 1", "cell 2", "dirt")], ["cell", "dirt"]),
        ([{"name": one} for one in ("type 1", "type 1-1", "type 2")], ["type 1", "type 2"]),
        ([{"name": one} for one in ("CD3", "CD8", "Ki-67")], ["CD3", "CD8", "Ki-67"]),
        ([{"group": one} for one in (1, 1, 2)], ["Group 1", "Group 2"]),
        ([{"stroke_color": b"\xff\xff\0\0"}, {}] * 2, ["#ff0000", "#ffff00"]),
    ],
)
def test_selections_are_classed_by_name_group_or_color(roi_set, given, classes):
    path = roi_set(*(boxed(9 * n, 0, 9 * n + 5, 5, **one) for n, one in enumerate(given)))
    assert list(truth_of(path).names[1:]) == list(marked_areas(path)) == classes


def test_imagejs_lines_and_points_are_marks(roi_set):
    line = ImagejRoi(roitype=ROI_TYPE.LINE, x1=5, y1=9, x2=14, y2=9, stroke_width=3, name="type 1")
    points = through([[40, 40], [50, 45]], ROI_TYPE.POINT, name="type 2")
    assert marked_areas(roi_set(line, points)) == {"type 1": 30, "type 2": 2}
    points.counters = np.array([0, 3], np.uint8)
    points.counter_positions = np.zeros(2, np.uint32)
    assert marked_areas(roi_set(points)) == {"Counter 0": 1, "Counter 3": 1}


def test_selections_follow_the_slice_and_the_level(roi_set):
    path = roi_set(boxed(0, 0, 8, 8, position=1), boxed(100, 0, 120, 20, position=2))
    truth = truth_of(path, page=1, page_name="Slice 2", downsample=(2.0, 2.0))
    assert areas(truth)["objects"] == truth.labels[:10, 50:60].sum() == 100


def test_damaged_selections_are_refused(tmp_path, roi_set):
    (tmp_path / "a.roi").write_bytes(through(box(0, 0, 9, 9)).tobytes()[:70])
    (tmp_path / "b.zip").write_bytes(roi_set(boxed(0, 0, 9, 9)).read_bytes()[:-30])
    for path, cause in [("a.roi", "damaged"), ("b.zip", "damaged"), (roi_set(), "neither")]:
        with pytest.raises(UserError, match=cause):
            truth_of(tmp_path / path)


@pytest.mark.parametrize(
    ("kind", "points", "area"),
    [
        ("polygon", box(10, 10, 20, 15), 66),  # labelme includes the outline.
        ("rectangle", [[20, 15], [10, 10]], 66),
        ("oriented_rectangle", box(10, 10, 20, 15)[:4], 66),
        ("circle", [[30, 30], [33, 34]], 97),
        ("point", [[30, 30]], 97),
        ("line", [[10, 30], [29, 30]], 200),
        ("linestrip", [[10, 30], [20, 30], [29, 30]], 200),
    ],
)
def test_each_of_labelmes_shapes(tmp_path, kind, points, area):
    path = write(tmp_path / "a.json", labelme(("cat", kind, points)))
    assert areas(truth_of(path))["cat"] == marked_areas(path)["cat"] == area


def test_a_labelme_mask_lies_at_its_corner(tmp_path):
    Image.fromarray(np.tri(4, dtype=np.uint8)).save(png := io.BytesIO(), "PNG")
    contents = labelme(("cat", "mask", [[7, 5], [10, 8]]))
    contents["shapes"][0]["mask"] = base64.b64encode(png.getvalue()).decode()
    labels = truth_of(write(tmp_path / "a.json", contents)).labels
    assert np.array_equal(labels[5:9, 7:11], np.tri(4))
    assert labels.sum() == 10


def test_labelmes_groups_order_and_special_labels(tmp_path):
    def square(name, x, group=None, side=10):
        return name, "rectangle", [[x, 0], [x + side - 1, side - 1]], group

    shapes = [square("cat", 0, 1), square("cat", 20, 1), square("dog", 40, 1)]
    shapes += [square("_background_", 0, side=2), square("__ignore__", 45)]
    path = write(tmp_path / "a.json", labelme(*shapes))
    assert areas(truth_of(path)) == {"background": ALL - 346, "cat": 196, "dog": 50}
    assert object_areas(truth_of(path)) == [196, 50]
    assert marked_areas(path) == {"cat": 196, "dog": 50, "_background_": 4}
    assert areas(truth_of(path, size=(120, 160)))["dog"] == pytest.approx(200, rel=0.06)


def test_labelme_of_another_image_is_refused_unless_named_after_this_one(tmp_path):
    path = write(tmp_path / "a.json", labelme(("cat", "point", [[9, 9]]), image=r"..\x\Old.JPG"))
    assert not truth_of(path, path=Path("old.png")).notes
    assert "Old.JPG" in truth_of(path, path=Path("a.png")).notes[0]
    with pytest.raises(UserError, match=r"another image, “Old.JPG”.*b\.json"):
        truth_of(path, path=Path("b.png"))
    with pytest.raises(UserError, match="80×60 and the image is 60×60"):
        truth_of(path, size=(60, 60))


def test_coco_gives_each_image_its_own_objects(tmp_path):
    seed = outlined(box(2, 2, 4, 4), box(40, 40, 44, 44), category_id=2)
    images = {"x\\A.JPG": [seed, outlined(box(0, 0, 10, 10))], "y/a.jpg": [], "b.jpg": [seed]}
    path = write(tmp_path / "all.json", coco(images))
    truth = truth_of(path, path=Path("x/a.jpg"))
    assert areas(truth) == {"background": ALL - 116, "seed": 20, "cell": 96}
    assert object_areas(truth) == [20, 96]
    assert areas(truth_of(path, path=Path("y/a.jpg"))) == {"background": ALL}
    assert areas(truth_of(path, size=(30, 40), path=Path("b.png")))["seed"] == 5
    for name, cause in [("z/a.jpg", "several of its images"), ("c.jpg", "none of its 3 images")]:
        with pytest.raises(UserError, match=cause):
            truth_of(path, path=Path(name))


# As pycocotools 2.0.11 fills and encodes this polygon.
STAR = [3.3, 1.2, 21.7, 6.1, 9.4, 8.8, 12.5, 19.9, -2.0, 7.5]
STAR_COUNTS = "54f13N2N2O100O1O10O01OHfNOY10kNNU11;000001N10001OZ`3"


def test_cocos_polygons_and_both_run_lengths_agree(tmp_path):
    def read(segmentation, **how):
        path = write(tmp_path / "a.json", coco({"a.jpg": [{"segmentation": segmentation}]}))
        return truth_of(path, **how).labels

    filled = read([STAR])
    lengths = np.diff(np.flatnonzero(np.diff(filled.T.ravel(), prepend=2, append=2))).tolist()
    for counts in (STAR_COUNTS, lengths):
        mask = {"counts": counts, "size": [HEIGHT, WIDTH]}
        assert np.array_equal(read(mask), filled)
        assert np.array_equal(
            read(mask, size=(20, 27)), filled[1::3, (np.arange(27) * 2 + 1) * 80 // 54]
        )
    with pytest.raises(UserError, match="do not add up"):
        read({"counts": STAR_COUNTS[:-3], "size": [HEIGHT, WIDTH]})


def test_a_crowd_has_a_class_but_is_no_object_and_a_box_is_not_scored(tmp_path):
    crowd = {
        "segmentation": {"counts": [0, 150, ALL - 150], "size": [HEIGHT, WIDTH]},
        "iscrowd": 1.0,
    }
    only_boxed = {"segmentation": [], "bbox": [50, 50, 5, 4]}
    path = write(tmp_path / "a.json", coco({"a": [crowd, outlined(box(9, 9, 12, 12)), only_boxed]}))
    truth = truth_of(path)
    assert areas(truth) == {"background": ALL - 179, "cell": 159}
    assert (object_areas(truth), truth.crowds.sum()) == ([9], 150)
    assert marked_areas(path) == {"cell": 159}
    assert object_areas(truth_of(write(path, coco({"a": [crowd | {"attributes": {}}]})))) == [150]
    with pytest.raises(UserError, match="only bounding boxes"):
        truth_of(write(path, coco({"a": [only_boxed]})))


LABELS = np.repeat([0, 1, 2, 1], 20) * np.ones((HEIGHT, 1), int)


@pytest.mark.parametrize(
    "array",
    [
        LABELS.astype(">i4"),
        np.asfortranarray(LABELS, np.float16),
        LABELS[None, :, :, None],
        np.eye(3, dtype=bool)[LABELS],
        np.moveaxis(np.eye(3)[LABELS] * 0.7 + 0.1, 2, 0),
        np.array([[0, 0, 0], [0, 0, 200], [200, 0, 0]], np.uint8)[LABELS],
    ],
)
def test_labels_in_any_layout_of_an_array(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert np.array_equal(truth_of(tmp_path / "a.npy").labels, LABELS)


def test_a_pickle_is_never_loaded(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "loaded",)

    np.save(tmp_path / "a_seg.npy", {"masks": LABELS, "more": Touches()})
    with pytest.raises(UserError, match=r"Cellpose.*--save_png"):
        truth_of(tmp_path / "a_seg.npy")
    assert not (tmp_path / "loaded").exists()


def test_other_arrays_are_refused(tmp_path):
    path = tmp_path / "a.npy"
    for array, cause in [
        (np.arange(5), "shape"),
        (LABELS.T, "another shape"),
        ([["a"]], "numbers"),
    ]:
        np.save(path, array)
        with pytest.raises(UserError, match=cause):
            truth_of(path)
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(UserError, match="damaged"):
        truth_of(path)


@needs_data
def test_one_labelme_annotation_in_three_forms():
    drawn, *saved = (
        truth_of(DATA / "instruments" / f"2011_000003.{suffix}", size=(338, 500))
        for suffix in ("json", "npy", "png")
    )
    assert drawn.names == ("background", "person", "bottle")
    for truth in saved:
        assert np.array_equal(truth.included, drawn.included)
        assert np.array_equal(np.array([0, 2, 1])[truth.labels], drawn.labels)
