"""Pixel sizes and value ranges, from the files that were learned on to the others."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from core.images.formats import stored
from core.pipeline.analysis import analyze
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.exclusion import Region
from tests.pictures import GREEN, read_csv, save, slide


def calibrated(name, size):
    metadata = {"PhysicalSizeX": size, "PhysicalSizeY": size}
    tifffile.imwrite(name, slide(), ome=True, metadata=metadata)


def scales(cli, options=""):
    cli(f"apply p.chromaseg same.tif other.tif none.png --out o --overwrite {options}")
    rows = {row["image"]: row for row in read_csv("o/areas.csv")}.values()
    return [(r["pixel_size_um"], r["pixel_size_source"], "measured at" in r["flags"]) for r in rows]


@pytest.fixture
def files(cli):
    for name, size in (("learn.tif", 0.25), ("same.tif", 0.25), ("other.tif", 1.5)):
        calibrated(name, size)
    save(Path("none.png"), slide())


def test_no_file_inherits_another_files_calibration(cli, files):
    cli("learn learn.tif --save p.chromaseg")
    assert scales(cli) == [("0.25", "file", False), ("1.5", "file", False), ("", "", False)]
    assert scales(cli, "--pixel-size 1.5") == [
        ("0.25", "file", True),
        ("1.5", "file", False),
        ("1.5", "option", False),
    ]


def test_a_typed_size_corrects_files_that_declare_the_same_and_serves_those_with_none(cli, files):
    cli("learn learn.tif --save p.chromaseg --pixel-size 0.5")
    assert scales(cli) == [
        ("0.5", "project", True),
        ("1.5", "file", True),
        ("0.5", "project", False),
    ]


@pytest.fixture
def reduced_slide(tmp_path, monkeypatch):
    """Read at half of its 100 × 60 pixels."""
    with tifffile.TiffWriter(tmp_path / "slide.tif", ome=True) as tiff:
        tiff.write(slide(), subifds=1)
        tiff.write(slide()[::2, ::2], subfiletype=1)
    monkeypatch.setattr(stored, "MAX_PIXELS", 2000)
    return tmp_path / "slide.tif"


def test_typed_sizes_and_regions_refer_to_full_resolution(cli, reduced_slide):
    (report,) = cli("segment slide.tif -k 3 --pixel-size 0.25 --json")
    assert (report["width"], report["clusters"][0]["area"]) == (50, 20 * 60 * 0.25**2)
    region = Region(((0, 0), (20, 0), (20, 60), (0, 60)))
    class_map = analyze(Project((ProjectImage(reduced_slide, (region,)),))).class_map
    assert np.flatnonzero(class_map.labels[-1] == 255).tolist() == list(range(10))


DEPTHS = [(np.uint16, 4), (np.uint16, 16), (np.uint16, 64), (np.float32, 0.37), (np.float32, 1e-6)]


@pytest.mark.parametrize(("dtype", "factor"), DEPTHS)
def test_deep_color_gets_the_safeguards_of_8_bits(cli, dtype, factor):
    pen = slide(0, 40, 60, seed=1)
    pen[:6] = GREEN
    images = {"learn": slide(), "pen": pen, "dim": slide(0, 40, 60, seed=2, light=0.75)}
    images["dark"] = slide(100, 0, 0, seed=3)
    for name, pixels in images.items():
        tifffile.imwrite(f"{name}.tif", pixels.astype(dtype) * dtype(factor), photometric="rgb")
    cli("learn learn.tif -k 3 --background #f0f0f0 --save p.chromaseg")
    reports = cli("apply p.chromaseg pen.tif dim.tif dark.tif --out o --json")
    shares = [[one["share"] for one in r["classes"]] + [r["unclassified"]] for r in reports]
    assert shares == [[0, 0.36, 0.54, 0.1], [0, 0.4, 0.6, 0], [1, 0, 0, 0]]


@pytest.mark.parametrize("factor", [4, 16, 64])
@pytest.mark.parametrize("stray", ["hot pixels", "padding"])
def test_stray_values_do_not_take_the_safeguards_away(cli, factor, stray):
    learning, pen = slide().astype(np.uint16) * factor, slide(0, 40, 60, seed=1)
    if stray == "padding":
        learning[:, 90:] = 65535
    else:
        learning[[3, 40], [70, 95], [0, 2]] = 30000, 65535
    pen[:6] = GREEN
    tifffile.imwrite("learn.tif", learning)
    tifffile.imwrite("pen.tif", pen.astype(np.uint16) * factor)
    (learned,) = cli("learn learn.tif -k 3 --background #f0f0f0 --save p.chromaseg --json")
    own, marked = cli("apply p.chromaseg learn.tif pen.tif --out o --json")
    counts = [1200, 1800, 3000 if stray == "padding" else 2998]
    for rows in (learned["clusters"], own["classes"]):
        assert [one["pixels"] for one in rows] == counts
    assert (marked["classes"][0]["pixels"], marked["unclassified"]) == (0, 0.1)


@pytest.mark.parametrize(("background", "side"), [(100, 1), (3000, 2)])
def test_spots_on_a_dark_or_even_field_are_no_strays(cli, background, side):
    field = np.random.default_rng(0).integers(background, background + 20, (100, 100), np.uint16)
    field[50 : 50 + side, 50 : 50 + side] = 30000
    save(Path("spots.png"), field)
    (report,) = cli("segment spots.png -k 2 --json")
    assert [one["pixels"] for one in report["clusters"]] == [10000 - side**2, side**2]


def test_the_value_range_holds_every_learning_image_and_what_exceeds_it_is_unclassified(cli):
    for name, pixels, factor in (
        ("a", slide(100, 0, 0), 7),
        ("b", slide(), 16),
        ("c", slide(), 250),
    ):
        tifffile.imwrite(f"{name}.tif", pixels.astype(np.uint16) * factor)
    (learned,) = cli("learn a.tif b.tif -k 4 --save p.chromaseg --json")
    assert [one["pixels"] for one in learned["clusters"]] == [6000, 1200, 1800, 3000]
    assert cli("apply p.chromaseg c.tif --out o --json")[0]["unclassified"] == 1


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_float_control_is_not_stretched_into_stain(cli, unit):
    control = np.random.default_rng(0).normal(10, 1, (60, 100))
    stained = control + np.repeat([190, 0], [20, 80])
    for name, values in (("control", control), ("stained", stained)):
        tifffile.imwrite(f"{name}.tif", (values * unit).astype(np.float32))
    cli("learn stained.tif -k 2 --save p.chromaseg")
    (report,) = cli("apply p.chromaseg control.tif --out o --json")
    assert [one["share"] for one in report["classes"]] == [1, 0]


@pytest.mark.parametrize("option", ["--name #00ff00=Stain", "--background #00ff00"])
def test_a_color_unlike_every_class_is_an_error(cli, option):
    save(Path("a.png"), slide())
    cli(f"learn a.png -k 3 --save p.chromaseg {option}", status=1)
    assert "#00ff00 is unlike every class" in cli.err and not Path("p.chromaseg").exists()
