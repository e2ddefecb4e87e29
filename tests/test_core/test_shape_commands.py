"""Finding files of shapes, and scoring, teaching and exporting with them."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import tifffile

from core.images.truth import find_truth
from core.pipeline.editing import with_masks
from core.project.images import ProjectImage
from core.project.project import Project
from tests.pictures import BLUE, RED, save
from tests.test_core.shape_samples import (
    HEIGHT,
    WIDTH,
    box,
    coco,
    collection,
    feature,
    labelme,
    outlined,
    truth_of,
    write,
)


def scene(path, left=10):
    pixels = np.full((HEIGHT, WIDTH, 3), BLUE, np.uint8)
    pixels[10:40, left : left + 30] = RED
    return save(Path(path), pixels)


def matches(folder, image="img1.png"):
    return [path.relative_to(folder).as_posix() for path in find_truth(folder / image, folder)]


@pytest.mark.parametrize(
    "name",
    [
        *("img1.geojson", "IMG1.png.geojson", "img1.geojson.gz", "img1.png - Series 1.geojson"),
        *(
            "img1.json",
            "img1.roi",
            "img1.npy",
            "img1_rois.zip",
            "RoiSet_img1.zip",
            "img1/RoiSet.zip",
        ),
    ],
)
def test_shapes_are_matched_by_name(tmp_path, name):
    scene(tmp_path / "img1.png")
    write(tmp_path / name, collection())
    assert matches(tmp_path) == [name]
    assert matches(tmp_path, "img2.png") == []


def test_other_files_of_the_same_name_do_not_hide_a_mask(tmp_path):
    save(tmp_path / "img1.png", np.eye(9, dtype=np.uint8))
    write(tmp_path / "img1.json", {"exposure": 20})
    for name in ("img1.npy", "img1_seg.npy"):
        np.save(tmp_path / name, [1])
    with ZipFile(tmp_path / "img1.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    assert find_truth(tmp_path.parent / "img1.jpg", tmp_path) == [tmp_path / "img1.png"]


def test_a_coco_file_is_matched_by_what_it_lists_as_that_changes(tmp_path):
    write(tmp_path / "sets/train.json", coco({"img1.png": []}))
    write(tmp_path / "sets/val.json", coco({"img2.png": []}))
    assert (matches(tmp_path), matches(tmp_path, "img30.png")) == (["sets/train.json"], [])
    write(tmp_path / "sets/val.json", coco({"img30.png": []}))
    assert matches(tmp_path, "img30.png") == ["sets/val.json"]


def test_a_mask_or_the_shapes_of_another_image_come_before_a_guess(tmp_path):
    scene(tmp_path / "img1.png"), scene(tmp_path / "img1_cells.png")
    write(tmp_path / "img1_cells.json", collection())
    write(tmp_path / "all.json", coco({"img1.png": []}))
    assert matches(tmp_path) == ["all.json"]
    np.save(tmp_path / "img1.npy", [1])
    assert matches(tmp_path) == ["img1.npy"]


def test_a_damaged_coco_file_is_matched_so_that_it_is_reported(tmp_path):
    (tmp_path / "all.json").write_text(json.dumps(coco({"img1.png": []}))[:-9])
    assert matches(tmp_path) == ["all.json"]


@pytest.fixture
def coco_set(tmp_path):
    scene(tmp_path / "set/a.png"), scene(tmp_path / "set/b.png", 40)
    cells = {"a.png": [outlined(box(10, 10, 40, 40))], "b.png": [outlined(box(40, 10, 70, 40))]}
    return write(tmp_path / "set/all.json", coco(cells))


@pytest.mark.parametrize("how", ["--truth-dir set", "--truth set/all.json"])
def test_one_coco_file_scores_and_teaches_a_folder(cli, coco_set, how):
    scored = cli(f"segment set -k 2 {how} --json")
    cli(f"learn set {how} --save p.chromaseg")
    scored += cli("apply p.chromaseg set --truth-dir set --out out --json")
    assert [one["truth"]["iou"] for one in scored] == pytest.approx([1] * 4, abs=0.01)


def test_a_coco_file_goes_to_each_open_image_that_it_lists(coco_set):
    paths = [coco_set.with_name(name) for name in ("a.png", "b.png", "c.png")]
    project = with_masks(Project(tuple(map(ProjectImage, paths))), paths[0], [coco_set])
    assert [one.truth for one in project.images] == [(coco_set,), (coco_set,), ()]


@pytest.mark.parametrize(
    "strokes",
    [
        labelme(("Red", "line", [[18, 25], [32, 25]]), ("Blue", "line", [[60, 5], [60, 50]])),
        collection(
            feature([[15, 25], [35, 25]], "Red", shape="LineString"),
            feature([box(50, 5, 70, 55)], "Blue"),
        ),
    ],
)
def test_strokes_bring_their_class_names(cli, tmp_path, strokes):
    scene(tmp_path / "a.png")
    write(tmp_path / "a.json", strokes)
    (report,) = cli("segment a.png --strokes a.json --json")
    assert {one["name"]: one["pixels"] for one in report["clusters"]} == {"Red": 900, "Blue": 3900}


def test_our_export_is_a_truth_only_when_it_is_asked_for(cli, tmp_path):
    scene(tmp_path / "a.png")
    cli("segment a.png -k 2 --out out --export geojson,table")
    assert len(json.loads(Path("out/a/annotations.geojson").read_text())["features"]) == 2
    assert find_truth(Path("a.png"), Path("out")) == []
    (report,) = cli("segment a.png -k 2 --truth out/a/annotations.geojson --json")
    assert report["truth"]["iou"] == 1


def test_exported_detections_are_the_counted_objects(cli, tmp_path):
    pixels = np.full((HEIGHT, WIDTH, 3), BLUE, np.uint8)
    for left in (5, 30, 55):
        pixels[20:32, left : left + 12] = RED
    save(tmp_path / "a.png", pixels)
    cli("segment a.png -k 2 --out out --export geojson,objects")
    path, labels = Path("out/a/annotations.geojson"), tifffile.imread("out/a/objects.tif")
    properties = [one["properties"] for one in json.loads(path.read_text())["features"]]
    measured = [one["measurements"]["area"] for one in properties if "measurements" in one]
    assert measured == np.bincount(labels.ravel())[1:].tolist()
    assert measured.count(144) == 3
    assert np.array_equal(truth_of(path).objects, labels)
