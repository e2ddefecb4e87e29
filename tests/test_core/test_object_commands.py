"""Counting without the window."""

import csv
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import skimage.data
import tifffile

from core.objects.edits import ObjectEdit
from core.project.file import read_project, write_project
from tests.object_scenes import discs, photographed, scattered
from tests.pictures import save


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def stained(cli):
    """Three blue nuclei, of which two touch, and a larger brown one."""
    pixels = np.full((60, 160, 3), 240, np.uint8)
    pixels[discs((60, 160), (20, 30, 10), (38, 30, 10), (80, 30, 10))] = 70, 70, 150
    pixels[discs((60, 160), (130, 30, 14))] = 110, 70, 40
    save(Path("a.png"), pixels)


def test_segment_counts_and_exports(cli, stained):
    (report,) = cli(
        "segment a.png -k 2 --count #464696 --stains H-DAB --positive DAB:0.05 --pixel-size 0.5 "
        "--export objects,table --out o --json"
    )
    assert report["objects"] == [
        {"class": "Cluster 1", "count": 4, "positive": 1, "labelling_index": 0.25}
    ]
    assert report["intensities"][1]["mean_red"] == 240
    rows, labels = rows_of("o/a/objects.csv"), tifffile.imread("o/a/objects.tif")
    assert [float(row["area"]) * 4 for row in rows] == np.bincount(labels.ravel())[1:].tolist()
    assert [(row["x"], row["units"]) for row in rows if row["positive"] == "1"] == [("130", "µm")]


@pytest.mark.parametrize(
    ("options", "count"),
    [("--no-split", 3), ("--object-filter diameter:,25", 3), ("--object-filter area:400,", 1)],
)
def test_rules_are_options(cli, stained, options, count):
    assert cli(f"segment a.png -k 2 --count 1 {options} --json")[0]["objects"][0]["count"] == count


def test_wrong_rules_are_explained(cli, stained):
    cli("segment a.png --positive dab:0.1", 1)
    assert "add --stains" in cli.err
    cli("segment a.png -k 2 --count Nuclei", 1)
    assert "one of Cluster 1, Cluster 2" in cli.err


def test_a_project_keeps_rules_and_edits(cli, stained):
    cli("learn a.png -k 2 --background #eee --stains h-dab --positive dab:0.05 --save p.chromaseg")
    project = read_project(Path("p.chromaseg"))
    project = project.with_image(0, object_edits=(ObjectEdit("delete", ((80.0, 30.0),)),))
    write_project(Path("p.chromaseg"), project)
    assert read_project(Path("p.chromaseg")).images[0].corrections == ["objects edited"]
    cli("apply p.chromaseg a.png --export objects --out o")
    assert [row["positive"] for row in rows_of("o/a/objects.csv")] == ["1", "0", "0"]


def test_coins_are_counted_from_a_few_strokes(cli):
    save(Path("coins.png"), skimage.data.coins())
    marks = np.zeros(skimage.data.coins().shape, np.uint8)
    marks[52:57, 35:55] = marks[43:48, 320:350] = marks[258:263, 35:60] = marks[
        263:268, 345:368
    ] = 1
    marks[12:17, 10:200] = marks[156:161, 20:360] = marks[227:232, 100:300] = 2
    save(Path("marks.png"), marks)
    cli("learn coins.png --strokes marks.png --count 1 --save p.chromaseg")
    cli("apply p.chromaseg coins.png --export objects --out o")
    assert len(rows_of("o/coins/objects.csv")) == 24


def test_instance_masks_teach_and_score_objects_even_at_another_size(cli):
    for folder in ("images", "truth"):
        Path(folder).mkdir()
    for name, radii, count in (("a", (11, 6), 30), ("b", (17, 9), 20)):
        labels = scattered((150, 150), count, radii, seed=count)
        save(Path(f"images/{name}.png"), photographed(labels))
        PIL.Image.fromarray(labels.astype(np.uint16)).save(f"truth/{name}.png")
    cli("learn images/a.png --truth-dir truth --save p.chromaseg")
    behind, counted = read_project(Path("p.chromaseg")).teaching.classes
    assert (behind.role, behind.objects) == ("background", None) and counted.objects
    (report,) = cli("apply p.chromaseg images/b.png --truth-dir truth --out o --json")
    assert report["truth"]["true_count"] == 20 and report["truth"]["object_f1"] > 0.9
    assert float(rows_of("o/scores.csv")[0]["count"]) == report["truth"]["count"]
    (report,) = cli("segment images/b.png -k 2 --truth truth/b.png --json")
    assert report["truth"]["object_f1"] > 0.9


@pytest.fixture
def drawn(cli, stained):
    """The blue and the brown nuclei as detections of two classes."""
    names = "--name 464696=Blue --name 6e4628=Brown --background f0f0f0"
    cli(f"learn a.png -k 3 {names} --save first.chromaseg")
    cli("apply first.chromaseg a.png --export objects,geojson --out drawn")
    return "--truth drawn/a/annotations.geojson"


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 4), ("--count #464696", 3), ("--count #6e4628", 1), ("--ignore Blue", 1)],
)
def test_objects_of_several_classes_are_scored(cli, drawn, options, count):
    truth = cli(f"segment a.png -k 3 {drawn} {options} --json")[0]["truth"]
    assert [truth[name] for name in ("object_f1", "count", "true_count")] == [1, count, count]


@pytest.mark.parametrize("options", ["", "--color-only"])
def test_objects_of_several_classes_teach_counted_classes(cli, drawn, options):
    cli(f"learn a.png {drawn} {options} --save p.chromaseg")
    (report,) = cli("apply p.chromaseg a.png --out o --json")
    assert {one["class"]: one["count"] for one in report["objects"]} == {"Blue": 3, "Brown": 1}
    foreground = [row["class"] for row in rows_of("o/areas.csv") if row["share_of_foreground"]]
    assert sorted(foreground) == ["Blue", "Brown"]


def test_the_table_of_all_objects_has_every_images_columns(cli):
    pixels = np.uint16(discs((40, 40), (20, 20, 9))) * 900 + 100
    for name, other in (("a", "GFP"), ("b", "RFP")):
        metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", other]}}
        tifffile.imwrite(f"{name}.ome.tif", np.stack([pixels, pixels // 2]), metadata=metadata)
    cli("learn a.ome.tif -k 2 --channels DAPI --count 1 --count 2 --save p.chromaseg")
    cli("apply p.chromaseg a.ome.tif b.ome.tif --export objects --out o")
    rows = [row for row in rows_of("o/objects.csv") if row["mean_DAPI"] == "1000"]
    assert [(row["mean_GFP"], row["mean_RFP"]) for row in rows] == [("500", ""), ("", "500")]


@pytest.mark.parametrize(("planes", "means"), [("all", [40, 700, 300, 90]), ("max", [300, 700])])
def test_objects_of_one_channel_are_judged_by_another(cli, planes, means):
    left, right = (discs((40, 80), (x, 20, 9)) for x in (20, 60))
    nuclei = (left | right) * 900 + 100
    stack = np.uint16([[left * 40 + right * 700, nuclei], [left * 300 + right * 90, nuclei]])
    metadata = {"axes": "ZCYX", "Channel": {"Name": ["GFP", "DAPI"]}}
    tifffile.imwrite("a.ome.tif", stack, metadata=metadata)
    cli("learn a.ome.tif -k 2 --channels dapi --count 2 --positive GFP:500 --save p.chromaseg")
    cli(f"apply p.chromaseg a.ome.tif --planes {planes} --export objects --out o")
    rows = rows_of("o/objects.csv")
    assert [(float(row["mean_GFP"]), row["positive"] == "1") for row in rows] == [
        (mean, mean > 500) for mean in means
    ]
    assert float(rows_of("o/images.csv")[0]["Cluster 2_mean_GFP"]) == np.mean(means[:2])


def test_pages_that_were_learned_as_channels_are_no_reason_to_check_an_image(cli):
    pixels = np.float32(discs((40, 40), (20, 20, 9))) * 9.5 + 1
    for name in "ab":
        tifffile.imwrite(f"{name}.tif", np.stack([pixels, pixels * 2]), photometric="minisblack")
    cli("learn a.tif -k 2 --channels 1,2 --save p.chromaseg")
    (report,) = cli("apply p.chromaseg b.tif --out o --json")
    assert report["flags"] == [] and "mean_Page 2" in report["intensities"][0]
