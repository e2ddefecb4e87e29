"""A study's tables: denominators, groups, objects and stacks."""

import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import tifffile

from core.objects.rules import ObjectRules, Threshold
from tests.pictures import GLASS, PURPLE, fluorescence, read_csv, save, save_channels, slide
from tests.test_core.studies import APPLY, edit_project

DOCUMENTED = "image class pixels share share_of_foreground area units pixel_size_um flags error"


def summary(measure, folder="lab/o"):
    return {
        row["group"]: (int(row["n"]), float(row["mean"]), float(row["sd"]) if row["sd"] else None)
        for row in read_csv(f"{folder}/groups.csv")
        if row["measure"] == measure
    }


def described(*values):
    return pytest.approx((len(values), statistics.mean(values), statistics.stdev(values)))


@pytest.mark.parametrize(
    ("option", "stain", "glass"),
    [
        ("", "0.1", "0.6"),
        ("--denominator foreground", "0.25", None),
        ("--denominator stain --denominator Glass", "0.1428571429", "0.8571428571"),
    ],
)
def test_shares_are_of_the_whole_image_unless_told(cli, tree, option, stain, glass):
    cli(f"{APPLY} {option} --pixel-size 2")
    row, area = read_csv("lab/o/images.csv")[0], read_csv("lab/o/areas.csv")[0]
    assert (row["Stain_share"], row.get("Glass_share")) == (stain, glass)
    assert (row["Stain_area_um2"], area.get("share_of_denominator", area["share"])) == (
        "2400",
        stain,
    )
    assert float(row["Stain_mean_blue"]) == pytest.approx(PURPLE[2], abs=0.5)
    assert list(area)[:13] == [*DOCUMENTED.split(), "pixel_size_source", "level_1", "level_2"]


@pytest.mark.parametrize(
    ("option", "message"),
    [("--denominator Soil", "no class “Soil”, only “Stain”"), ("--group-by 3", "0 to 2")],
)
def test_an_impossible_summary_is_refused_before_the_work(cli, tree, option, message):
    cli(f"{APPLY} {option}", status=1)
    assert message in cli.err and not Path("lab/o").exists()


def test_n_counts_the_units_one_level_down(cli, tree):
    cli(APPLY)
    assert summary("Stain_share") == {"control": described(0.1, 0.3), "drug": described(0.45, 0.55)}
    cli(f"{APPLY} --group-by 0")
    assert summary("Stain_share") == {"All images": described(0.2, 0.5)}
    cli(f"{APPLY} --group-by 2")
    by_animal = summary("Stain_share")
    assert (by_animal["drug/m1"], by_animal["drug/m2"]) == (described(0.4, 0.5), (1, 0.55, None))
    book = openpyxl.load_workbook("lab/o/results.xlsx")
    sizes = [len(read_csv(f"lab/o/{name.lower()}.csv")) + 1 for name in book.sheetnames]
    assert [sheet.max_row for sheet in book] == sizes and len(sizes) == 3


def test_left_out_and_unreadable_images_are_listed_and_not_counted(cli, tree):
    (tree / "drug/m2/broken.png").touch()
    for name in ("drug/m1/b.png", "drug/m2/broken.png"):
        edit_project(lambda p, name=name: p.with_entry((tree / name).resolve(), is_left_out=True))
    cli(APPLY)
    assert summary("Stain_share")["drug"] == described(0.4, 0.55)
    assert [row["counted"] for row in read_csv("lab/o/images.csv")] == list("11111010")


def test_areas_without_a_scale_are_not_averaged_with_the_others(cli, tree):
    tifffile.imwrite(
        tree / "drug/m2/b.tif", slide(), imagej=True, resolution=(2, 2), metadata={"unit": "um"}
    )
    cli(APPLY)
    rows = [row for row in read_csv("lab/o/groups.csv") if row["measure"] == "Stain_area_um2"]
    assert [(row["n"], row["mean"]) for row in rows] == [("0", ""), ("1", "300")]


def test_objects_are_counted_and_gathered(cli, tree):
    def counting(project):
        rules = ObjectRules(positive=Threshold("mean_blue", PURPLE[2] + 1))
        classes = [
            replace(c, objects=rules) if c.name == "Stain" else c for c in project.grouping.classes
        ]
        return replace(project, grouping=replace(project.grouping, classes=tuple(classes)))

    for count in (2, 4):
        pixels = np.full((60, 100, 3), GLASS, np.uint8)
        for index in range(count):
            pixels[20:30, 20 * index + 5 : 20 * index + 15] = np.add(
                PURPLE, (0, 0, 3 * (index == 0))
            )
        save(Path(f"cells/{count}/007.png"), pixels)
    edit_project(counting)
    reports = cli("apply p.chromaseg cells --recursive --out o --export objects --json")
    assert [one["objects"][0]["count"] for one in reports] == [2, 4]
    rows = [(r["Stain_count"], r["Stain_labelling_index"]) for r in read_csv("o/images.csv")]
    assert rows == [("2", "0.5"), ("4", "0.25")]
    place = {"image": "4/007.png", "level_1": "4"}
    assert read_csv("o/objects.csv")[2:] == [place | row for row in read_csv("o/4/007/objects.csv")]


@pytest.fixture
def stack(cli):
    """Two time points of three slices. Each slice has its own strip of nuclei: 10 or 20% wide."""
    save_channels(Path("learn.ome.tif"), fluorescence(20, 0))
    cli("learn learn.ome.tif -k 2 --save p.chromaseg")
    planes = [np.stack(list(fluorescence(width, 0).values())) for width in (10, 20)]
    values = np.array([[np.roll(one, 30 * z, axis=2) for z in range(3)] for one in planes])
    metadata = {"axes": "TZCYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    Path("in").mkdir()
    tifffile.imwrite("in/s.ome.tif", values, ome=True, photometric="minisblack", metadata=metadata)


def nuclei(folder="o"):
    rows = read_csv(f"{folder}/images.csv")
    bright = max("12", key=lambda n: float(rows[0][f"Cluster {n}_mean_DAPI"]))
    return [(r.get("time"), r.get("slice"), r[f"Cluster {bright}_share"]) for r in rows]


def test_a_stack_has_a_row_for_each_slice_and_time_point(cli, stack):
    reports = cli("apply p.chromaseg in --planes all --out o --json")
    assert nuclei() == [(t, z, f"0.{t}") for t in "12" for z in "123"]
    assert (reports[-1]["time"], reports[-1]["slice"], reports[-1]["flags"]) == (2, 3, [])
    assert Path("o/s.ome/t2-z3/labels.png").exists()
    assert {(r["time"], r["n"]) for r in read_csv("o/groups.csv")} == {("1", "1"), ("2", "1")}


def test_a_projection_is_over_the_slices_of_each_time_point(cli, stack):
    cli("apply p.chromaseg in --planes all --out o")
    save_channels(Path("in/single.ome.tif"), fluorescence(40, 0))
    cli("apply p.chromaseg in --planes max --out o --overwrite")
    assert nuclei() == [("1", "max", "0.3"), ("2", "max", "0.6"), ("", "", "0.4")]
    assert sorted(path.name for path in Path("o/s.ome").iterdir()) == ["t1-max", "t2-max"]


def test_plain_pages_are_slices_and_must_be_alike_to_be_projected(cli, tree):
    for pixels in (slide(), slide(40, 10, 50)[:30]):
        tifffile.imwrite("pages.tif", pixels, photometric="rgb", append=True, metadata=None)
    reports = cli("apply p.chromaseg pages.tif --planes all --out o --json")
    assert [(one["slice"], one["classes"][0]["share"]) for one in reports] == [(1, 0.2), (2, 0.4)]
    cli("apply p.chromaseg pages.tif --planes max --out o2", status=1)
    assert "pages differ in size" in cli.err


def test_strokes_mark_only_the_slice_that_they_were_drawn_on(cli):
    tifffile.imwrite("s.tif", np.stack([slide(), slide(10, 30, 60)]), photometric="rgb")
    save(Path("marks.png"), np.repeat(np.uint8([[1, 2, 3]] * 60), [20, 30, 50], axis=1))
    cli("learn s.tif --strokes marks.png --save p.chromaseg")
    first, second = cli("apply p.chromaseg s.tif --planes all --out o --json")
    assert first["classes"][0]["share"] == 0.2
    assert second["classes"][0]["share"] == pytest.approx(0.1, abs=0.02)
