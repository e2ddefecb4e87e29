"""QuPath's GeoJSON as truth and as strokes."""

import gzip
import json
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import points_in_poly

from core.errors import UserError
from core.images.truth.shapes.filling import Rings, paint, runs_by_centers
from tests.test_core.shape_samples import (
    HEIGHT,
    WIDTH,
    areas,
    box,
    collection,
    feature,
    marked_areas,
    object_areas,
    truth_of,
    write,
)

TUMOR = feature([box(10, 10, 30, 20)], "Tumor")
ALL = HEIGHT * WIDTH


@pytest.fixture
def file(tmp_path):
    return lambda *features: write(tmp_path / "a.geojson", collection(*features))


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.integers(0, 1 << 30), st.integers(3, 12))
def test_a_polygon_has_the_pixels_whose_centers_it_holds(seed, corners):
    points = np.random.default_rng(seed).uniform(-10, 40, (corners, 2))
    runs = runs_by_centers(Rings(points, np.array([corners]), np.array([0])), 25, 30)
    centers = np.indices((25, 30))[::-1].reshape(2, -1).T + 0.5
    filled = paint(runs, np.array([0]), np.zeros((25, 30), np.int32))
    assert np.array_equal(filled.ravel(), points_in_poly(centers, points))


@pytest.mark.parametrize("contents", [collection(TUMOR), [TUMOR], TUMOR])
def test_collections_lists_and_single_features_are_alike(tmp_path, contents):
    truth = truth_of(write(tmp_path / "a.json", contents))
    assert areas(truth) == {"background": ALL - 200, "Tumor": 200}
    assert truth.labels[10:20, 10:30].all()
    assert truth.colors[1].tolist() == [200, 0, 0]


def test_encodings_archives_and_bare_nan_change_nothing(tmp_path):
    measured = feature([box(10, 10, 30, 20)], "Tumör", measurements={"Mean": float("nan")})
    text = json.dumps([measured], indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "a.geojson").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "b.geojson").write_bytes(text.encode("utf-16"))
    (tmp_path / "c.geojson.gz").write_bytes(gzip.compress(text.encode()))
    with ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("d.geojson", text)
    for name in ("a.geojson", "b.geojson", "c.geojson.gz", "d.zip"):
        assert areas(truth_of(tmp_path / name))["Tumör"] == 200


@pytest.mark.parametrize(
    "classification",
    [
        {"names": ["Tumor", "Positive"], "color": [200, 0, 0]},
        {"name": "Tumor: Positive", "colorRGB": -3670016},
        {"name": "Positive", "parentClass": {"name": "Tumor"}, "colorRGB": -3670016},
        '{"name": "Tumor: Positive", "color": [200, 0, 0]}',
    ],
)
def test_each_spelling_of_a_class(file, classification):
    truth = truth_of(file(feature([box(0, 0, 5, 5)], classification=classification)))
    assert (truth.names[1], truth.colors[1].tolist()) == ("Tumor: Positive", [200, 0, 0])


def test_holes_islands_and_heights(file):
    island = [[[*point, 7] for point in box(12, 12, 14, 14)]]
    parts = [[box(0, 0, 30, 30), box(10, 10, 20, 20)], island, []]
    assert areas(truth_of(file(feature(parts, "A", shape="MultiPolygon"))))["A"] == 900 - 100 + 4


def test_a_small_annotation_shows_on_a_large_one_that_comes_later(file):
    truth = truth_of(file(TUMOR, feature([box(0, 0, 80, 60)], "Stroma")))
    assert areas(truth) == {"Tumor": 200, "Stroma": ALL - 200}
    assert truth.objects is None


def test_detections_are_objects_and_keep_their_classes(file):
    old = feature([box(14, 12, 18, 15)], "Negative", None) | {"id": "PathCellObject"}
    path = file(TUMOR, feature([box(10, 12, 14, 14)], "Positive", "detection"), old)
    for read_as in ("auto", "objects", "classes"):
        truth = truth_of(path, read_as)
        assert areas(truth) == {
            "background": ALL - 200,
            "Tumor": 180,
            "Positive": 8,
            "Negative": 12,
        }
        assert object_areas(truth) == (None if read_as == "classes" else [8, 12])


def test_annotations_are_objects_if_they_look_so_or_are_said_to_be(file):
    cells = [feature([box(x, 5, x + 5, 10)]) for x in range(0, 50, 5)]
    assert object_areas(truth_of(file(*cells))) == [25] * 10
    merged = file(feature([[box(0, 0, 30, 30)], [box(40, 0, 42, 2)]], "A", shape="MultiPolygon"))
    assert object_areas(truth_of(merged)) is None
    assert object_areas(truth_of(merged, "objects")) == [900, 4]


@pytest.mark.parametrize("kind", ["detection", "annotation"])
def test_only_the_frame_around_unclassified_cells_is_scored(file, kind):
    cells = [feature([box(x, 5, x + 4, 9)], kind=kind) for x in (2, 12, 22)]
    path = file(*cells, feature([box(0, 0, 40, 20)]))
    assert areas(truth_of(path)) == {"background": 800 - 48, "objects": 48}
    assert marked_areas(path) == {"objects": 48}


def test_an_unclassified_annotation_goes_by_its_name(file):
    named = [feature([box(x, 0, x + 2, 2)]) for x in (0, 10, 20)]
    for one, name in zip(named, ["Gland 1", "Gland 2", "Duct"], strict=True):
        one["properties"]["name"] = name
    assert areas(truth_of(file(*named))) == {"background": ALL - 12, "Gland": 8, "Duct": 4}


def test_ignored_classes_are_not_scored_but_are_strokes(file):
    path = file(TUMOR, feature([box(0, 0, 5, 5)], "Ignore*"))
    assert areas(truth_of(path)) == {"background": ALL - 225, "Tumor": 200}
    assert areas(truth_of(path, ignore=("none", "background"))) == {"Tumor": 200, "Ignore*": 25}
    assert marked_areas(path) == {"Tumor": 200, "Ignore*": 25}


def test_lines_and_points_are_marks_and_no_truth(file):
    line = feature([[0.5, 40.5], [9.5, 40.5]], "0", shape="LineString")
    points = feature([[3.9, 3.1], [50, 50]], "background", shape="MultiPoint")
    assert marked_areas(file(TUMOR, line, points)) == {"Tumor": 200, "0": 10, "background": 2}
    truth = truth_of(file(TUMOR, line, points))
    assert truth.names == ("background", "Tumor")
    assert "2 shapes of lines or points" in truth.notes[0]
    with pytest.raises(UserError, match="only lines and points"):
        truth_of(file(line))


def test_coordinates_are_those_of_the_full_resolution(file):
    truth = truth_of(file(feature([box(40, 80, 240, 160)], "A")), downsample=(4.0, 8.0))
    assert areas(truth)["A"] == 500
    assert truth.labels[10:20, 10:60].all()


def test_only_the_shapes_of_the_shown_slice_count(file):
    deeper = feature([box(0, 0, 3, 3)], "Tumor")
    deeper["geometry"]["plane"] = {"c": -1, "z": 1, "t": 0}
    for page, name, area in [(0, "Slice 1", 200), (1, "Slice 2", 9), (1, "Time 2, Slice 1", None)]:
        assert areas(truth_of(file(TUMOR, deeper), page=page, page_name=name)).get("Tumor") == area


def test_an_empty_file_is_all_background_and_no_strokes(file):
    assert areas(truth_of(file())) == {"background": ALL}
    with pytest.raises(UserError, match="nothing is drawn"):
        marked_areas(file())


def test_a_shape_may_spill_over_the_edge_and_a_rare_stray_is_noted(file):
    truth = truth_of(file(*[feature([box(-5, -5, 5, 5)], "A")] * 10, feature([box(90, 0, 95, 5)])))
    assert areas(truth)["A"] == 25
    assert truth.notes[0] == "It has 1 shape outside the image."


def _plain(ring, **more):
    return {"type": "Polygon", "coordinates": [ring], **more}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (
            feature([box(900, 500, 950, 600)]),
            r"\(900, 500\) to \(950, 600\), far outside this 80×60",
        ),
        (feature([box(0, 0, 8000, 6000)]), "far outside"),
        (_plain(box(13.401, 52.51, 13.409, 52.52)), "geographic"),
        (_plain(box(-122, 37, -118, 41)), "geographic"),
        (_plain(box(4e5, 5e6, 5e5, 6e6), crs={"type": "name"}), "geographic"),
        ({"k": 3, "clusters": []}, "not GeoJSON, labelme or COCO"),
        ([1, 2], "not GeoJSON, labelme or COCO"),
        (feature([[[1, 2], [3], [4, 5]]]), "x without a y"),
        (feature([[["a", "b"]]]), "damaged"),
        (feature([1, 2], shape="Blob"), "Blob"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, contents, cause):
    with pytest.raises(UserError, match=f"^a.geojson: .*{cause}"):
        truth_of(write(tmp_path / "a.geojson", contents))


def test_a_file_that_is_cut_short_is_damaged(file):
    whole = (path := file(TUMOR)).read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match="damaged"):
            truth_of(path)
