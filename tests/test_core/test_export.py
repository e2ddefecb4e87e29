import errno
import io
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from core.base.file_names import folder_names, safe_name
from core.base.files import inputs_at
from core.clustering.settings import Settings
from core.errors import UserError
from core.evaluation.judgment import Judgment
from core.export import pictures
from core.export.exporter import KINDS, Exporter
from core.export.tables import clipboard_text
from core.images.reading import read_image
from core.images.truth import read_truth
from core.models.class_edits import renamed
from core.pipeline.analysis import analyze
from core.pipeline.editing import with_classes
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale
from core.regions.exclusion import Region
from tests.pictures import BLUE, GREEN, RED, load, photograph, save, stripes


def exporter_of(path, k=3, regions=(), name=None, pixel_size_um=None):
    entry = ProjectImage(path, regions, scale=pixel_size_um and TypedScale(pixel_size_um))
    analysis = analyze(Project((entry,), Settings(k)))
    if name:
        analysis = analyze(with_classes(analysis, lambda c: renamed(c, 0, name)), 0, analysis)
    return Exporter.of(Judgment(analysis))


def stacked(folder):
    return sum(imagecodecs.png_decode(path.read_bytes()) for path in (folder / "layers").iterdir())


@pytest.fixture
def striped(tmp_path):
    return save(tmp_path / "in.png", stripes(BLUE, RED, GREEN, widths=[5, 10, 15]))


def test_layers_stack_back_into_the_image_with_its_transparency(tmp_path):
    pixels = photograph(1).pixels
    rgba = np.dstack(
        [
            np.tile(pixels, (2, 1, 1)),
            np.random.default_rng(0).integers(0, 256, (800, 600), np.uint8),
        ]
    )
    triangle = Region(((0, 0), (90, 0), (0, 90)))
    exporter_of(save(tmp_path / "in.png", rgba), regions=(triangle,)).write(tmp_path, ["layers"])
    assert np.array_equal(stacked(tmp_path), rgba * (rgba[..., 3:] > 0))
    assert (tmp_path / "layers" / "255-excluded.png").exists()


def test_layers_keep_the_depth_and_the_profile(tmp_path):
    deep = np.random.default_rng(0).integers(0, 65536, (20, 30, 3), np.uint16)
    wide_gamut = imagecodecs.cms_profile("adobergb")
    tifffile.imwrite(tmp_path / "in.tif", deep, photometric="rgb", iccprofile=wide_gamut)
    exporter_of(tmp_path / "in.tif").write(tmp_path, ["layers", "tiff"])
    assert np.array_equal(stacked(tmp_path)[..., :3], deep)
    with PIL.Image.open(tmp_path / "layers" / "01-cluster.png") as layer:
        assert layer.info["icc_profile"] == wide_gamut
    assert np.array_equal(
        tifffile.imread(tmp_path / "layers.tif").sum(axis=0), deep.transpose(2, 0, 1)
    )


def test_exports_are_upright_and_carry_no_private_metadata(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Secret Artist"
    exif.get_ifd(0x8825)[0x001B] = b"Secret place"
    source = save(tmp_path / "Secret folder" / "in.png", stripes(BLUE, RED, height=20), exif=exif)
    written = exporter_of(source, 2).write(tmp_path / "out", KINDS)
    assert load(tmp_path / "out" / "labels.png")[[0, -1], 0].tolist() == [0, 1]
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert sorted([*written, tmp_path / "out" / ".chromaseg-export.json"]) == sorted(files)
    assert b"Secret" in source.read_bytes()
    assert not any(b"Secret" in path.read_bytes() for path in files)


def test_the_pictures_and_the_table(tmp_path, striped):
    exporter_of(striped, name="=核 <a>", pixel_size_um=0.5).write(tmp_path, KINDS)
    expected = stripes(0, 1, 2, widths=[5, 10, 15])
    assert np.array_equal(load(tmp_path / "labels.png"), expected)
    assert read_truth(tmp_path / "labels.png", 20, 30)[0].names[0] == "=核 <a>"
    assert np.array_equal(load(tmp_path / "masks" / "02-cluster.png"), (expected == 1) * 255)
    assert np.array_equal(read_image(tmp_path / "segmented.png").pixels, load(striped))
    changed = (load(tmp_path / "overlay.png")[..., :3] != load(striped)).any(axis=2)
    assert np.flatnonzero(changed.any(axis=0)).tolist() == [4, 14]
    assert (tmp_path / "clusters.csv").read_bytes().decode().splitlines()[:2] == [
        '\ufeff"label","color","class","pixels","share","share_of_foreground","area","units",'
        '"pixel_size_um","pixel_size_source","silhouette","image_silhouette"',
        '0,"#1428b4","\'=核 <a>",100,0.1666666667,0.1666666667,25,"µm²",0.5,"typed",1,1',
    ]
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["seed"] == 0
    stack = read_image(tmp_path / "layers.tif")
    assert stack.pixel_size_um == pytest.approx(0.5) and len(stack.planes) == 3


@pytest.mark.parametrize("excludes", [False, True])
def test_labels_have_no_transparency_which_imagej_would_flatten(tmp_path, striped, excludes):
    regions = (Region(((0, 0), (9, 0), (0, 9))),) * excludes
    exporter_of(striped, regions=regions).write(tmp_path, ["labels", "segmented"])
    assert b"tRNS" not in (tmp_path / "labels.png").read_bytes()
    assert (load(tmp_path / "labels.png")[0, 0] == 255) == excludes
    with PIL.Image.open(tmp_path / "segmented.png") as picture:
        assert picture.has_transparency_data == excludes


def test_the_stack_is_contiguous_as_imagej_needs_to_read_its_names(tmp_path, striped):
    exporter_of(striped, name="核 µ 🧫").write(tmp_path, ["tiff"])
    with tifffile.TiffFile(tmp_path / "layers.tif") as stack:
        assert stack.series[0].dataoffset and stack.byteorder == ">"
        assert stack.imagej_metadata["Labels"] == ["核 µ 🧫", "Cluster 2", "Cluster 3"]


@pytest.mark.parametrize("kinds", [["ora"], ["ora", "layers"]])
def test_openraster_follows_its_specification(tmp_path, striped, kinds):
    exporter_of(striped, name='<a & "b">\x07').write(tmp_path, kinds)
    with zipfile.ZipFile(tmp_path / "layers.ora") as archive:
        first = archive.infolist()[0]
        assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
        assert archive.read(first) == b"image/openraster"
        root = ElementTree.fromstring(archive.read("stack.xml"))
        assert (root.get("w"), root.get("h")) == ("30", "20")
        assert [one.get("name") for one in root.iter("layer")] == [
            '<a & "b">',
            "Cluster 2",
            "Cluster 3",
        ]
        layers = sum(load(io.BytesIO(archive.read(one.get("src")))) for one in root.iter("layer"))
        assert np.array_equal(layers, load(io.BytesIO(archive.read("mergedimage.png"))))
        assert np.array_equal(layers[..., :3], load(striped))
        assert load(io.BytesIO(archive.read("Thumbnails/thumbnail.png"))).shape == (20, 30, 4)


def test_the_animation_ends_on_the_result(tmp_path):
    exporter = exporter_of(save(tmp_path / "in.png", photograph(8).pixels), 2)
    exporter.write(tmp_path, ["animation"])
    with PIL.Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames > 5
        gif.seek(gif.n_frames - 1)
        canvas = np.array(gif.convert("RGB"))[40:290, 20:420].reshape(-1, 1, 3)
    assert np.abs(canvas - exporter.class_map.colors).max(axis=2).min(axis=1).max() < 10


def test_nothing_is_replaced_without_leave_and_an_input_never(tmp_path, striped):
    exporter_of(striped).write(tmp_path, ["layers", "labels"])
    (tmp_path / "layers" / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="exists already"):
        exporter_of(striped, 2).write(tmp_path, ["layers"])
    exporter_of(striped, 2).write(tmp_path, ["layers", "labels"], overwrite=True)
    assert sorted(path.name for path in (tmp_path / "layers").iterdir()) == [
        "01-cluster.png",
        "02-cluster.png",
        "notes.txt",
    ]
    labels = tmp_path / "labels.png"
    with pytest.raises(UserError, match="is an input"):
        exporter_of(labels).write(tmp_path, ["labels"], inputs_at([labels]), overwrite=True)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_export_leaves_nothing_and_keeps_the_earlier_one(
    tmp_path, striped, monkeypatch, code
):
    def fail(path, _):
        path.write_bytes(b"half")
        raise OSError(code, "It cannot be written")

    exporter_of(striped).write(tmp_path / "old", ["layers"])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    monkeypatch.setattr(pictures, "write_overlay", fail)
    for folder in (tmp_path / "old", tmp_path / "new" / "deeper"):
        with pytest.raises(UserError, match=r"Cannot write to .*: It cannot be written"):
            exporter_of(striped, 2).write(folder, ["layers", "overlay"], overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert not (tmp_path / "new").exists()


@given(st.text(max_size=300))
def test_any_text_becomes_one_file_name(text):
    name = safe_name(text)
    assert Path(name).name == name and name not in (".", "..") and "\\" not in name
    assert 0 < len(name.encode()) <= 201


def test_inputs_with_one_stem_do_not_collide():
    paths = map(Path, ["a.png", "A.jpg", "x/a.png", "a-png.tif", "b.png", "areas.csv.png"])
    names = folder_names(list(paths), ["areas.csv"])
    assert names == ["a-png-2", "A-jpg", "a-png-3", "a-png", "b", "areas.csv-png"]


def test_text_that_looks_like_a_formula_stays_text():
    row = ["=1+1", "+a", "-b", "@c", "\t=d", "plain", -0.5, None]
    assert clipboard_text([row]) == "'=1+1\t'+a\t'-b\t'@c\t\"'\t=d\"\tplain\t-0.5\t\n"
