"""Teaching classes with masks and strokes, through the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import skimage.data
import tifffile
from scipy import ndimage

from core.pipeline.analysis import analyze
from core.project.file import read_project
from tests.pictures import GLASS, GREEN, PINK, PURPLE, load, save, save_channels
from tests.scenes import blobs, cells, grainy_and_smooth, iou, middle_strokes, save_pair, stained

LEARN = "learn images --truth-dir truth --save p.chromaseg"


def applied(cli, pixels, *options, path="new.png"):
    """The labels of a new image, and its report."""
    path = Path(path) if pixels is None else save(Path(path), pixels)
    line = f"apply p.chromaseg {path} --out out --export labels --json --overwrite"
    [report] = cli([*line.split(), *options])
    return load(Path("out", path.stem, "labels.png")), report


@pytest.fixture(scope="module")
def learned_cells(tmp_path_factory):
    from core.cli import run

    folder = tmp_path_factory.mktemp("cells")
    for seed in range(2):
        save_pair(folder, f"{seed}", stained(cells(seed), seed), cells(seed))
    line = [
        "learn",
        folder / "images",
        "--truth-dir",
        folder / "truth",
        "--save",
        folder / "p.chromaseg",
    ]
    assert run(list(map(str, line))) == 0
    return folder


@pytest.fixture
def on_cells(cli, learned_cells, monkeypatch):
    monkeypatch.chdir(learned_cells)
    return cli


def test_masks_teach_what_color_alone_cannot(cli, tmp_path):
    options = {"count": 3, "radius": 34, "shape": (200, 240)}
    save_pair(tmp_path, "a", grainy_and_smooth(blobs(0, **options)), blobs(0, **options))
    truth = blobs(1, **options)
    [report] = cli(f"{LEARN} --json")
    assert (
        report["model"] == "taught"
        and iou(applied(cli, grainy_and_smooth(truth, 1))[0] == 1, truth == 1) > 0.9
    )
    [report] = cli(f"{LEARN} --json --color-only --overwrite")
    labels, _ = applied(cli, grainy_and_smooth(truth, 1))
    assert report["model"] == "clusters" and max(iou(labels == n, truth == 1) for n in (0, 1)) < 0.5


@pytest.mark.parametrize(
    "light",
    [1, 0.7, np.linspace(0.6, 1.05, 200)[None, :, None], np.array([[[0.95, 0.9, 0.7]]])],
    ids=["same", "dim", "uneven", "warm"],
)
def test_it_copes_with_other_lighting(on_cells, light):
    labels, report = applied(on_cells, stained(cells(5), 5, light))
    assert min(iou(labels == n, cells(5) == n) for n in range(3)) > 0.85 and not report["flags"]


def test_a_control_without_a_class_reads_zero(on_cells):
    _, report = applied(on_cells, stained(blobs(5), 5))
    assert f"{report['classes'][2]['share']:.1%}" == "0.0%"
    _, report = applied(on_cells, stained(blobs(5) * 0, 5))
    assert report["classes"][0]["share"] == 1


def test_what_is_unlike_anything_taught_stays_unclassified(on_cells):
    pixels = stained(cells(5), 5)
    pixels[:30, :60] = GREEN
    labels, report = applied(on_cells, pixels)
    assert (labels[:30, :60] == 254).all() and (labels == 254).sum() == 1800 and report["flags"]


def test_the_project_gives_its_own_image_one_set_of_labels(on_cells):
    labels, _ = applied(on_cells, None, path="images/1.png")
    project = read_project(Path("p.chromaseg"))
    assert np.array_equal(analyze(project, 1).class_map.labels, labels)


def test_the_same_seed_gives_the_same_model(on_cells):
    def weights(seed):
        on_cells(f"learn images --truth-dir truth --save q.chromaseg --overwrite --seed {seed}")
        return read_project(Path("q.chromaseg")).teaching.weights

    assert weights(0) == read_project(Path("p.chromaseg")).teaching.weights != weights(1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda teaching: teaching["weights"]["first"].update(units=5),
        lambda teaching: teaching["weights"].update(second=teaching["weights"]["first"]),
        lambda teaching: teaching["weights"]["planes"].update(channel_peaks=[1, 1]),
        lambda teaching: teaching["classes"].pop(),
    ],
)
def test_damaged_weights_are_refused(on_cells, damage):
    document = json.loads(Path("p.chromaseg").read_text())
    damage(document["teaching"])
    Path("bad.chromaseg").write_text(json.dumps(document))
    on_cells("apply bad.chromaseg images --out bad", status=1)
    assert "damaged" in on_cells.err


def test_strokes_in_the_middle_of_things_give_borders_on_their_edges(cli):
    truth = blobs(0, count=4, radius=24)
    save(Path("a.png"), stained(truth))
    save(Path("marks.png"), middle_strokes(truth))
    cli("learn a.png --strokes marks.png --save p.chromaseg")
    truth = blobs(1, count=12, radius=11)
    assert iou(applied(cli, stained(truth, 1))[0] == 1, truth == 1) > 0.88


def test_an_unmarked_thing_unlike_every_stroke_is_not_guessed(cli):
    pixels, marks = stained(truth := blobs(0)), middle_strokes(truth)
    pixels[:20, :20], marks[:24, :24] = GREEN, 0
    save(Path("a.png"), pixels)
    save(Path("marks.png"), marks)
    assert "1.2% unclassified" in cli("learn a.png --strokes marks.png --save p.chromaseg")
    labels, _ = applied(cli, None, path="a.png")
    assert (labels[:20, :20] == 254).all() and (labels == 254).sum() == 400


def test_a_class_of_100_pixels_in_4_megapixels_is_learned(cli, tmp_path):
    def scene(seed, top, left):
        labels = np.kron(blobs(seed, (250, 250), 12, 15), np.ones((8, 8), np.uint8))
        labels[top : top + 10, left : left + 10] = 2
        noise = np.random.default_rng(seed).integers(-5, 6, (2000, 2000, 3), np.int16)
        return (np.array([GLASS, PINK, (170, 100, 170)], np.int16)[labels] + noise).astype(
            np.uint8
        ), labels

    save_pair(tmp_path, "a", *scene(0, 1203, 77))
    cli(LEARN)
    pixels, truth = scene(1, 400, 1501)
    assert iou(applied(cli, pixels)[0] == 2, truth == 2) > 0.8


def test_pale_tissue_is_taught_apart_from_glass(cli, tmp_path):
    options, colors = {"count": 2, "radius": 45, "shape": (220, 260)}, (GLASS, (234, 229, 236))
    save_pair(tmp_path, "a", stained(blobs(0, **options), 0, colors=colors), blobs(0, **options))
    cli(LEARN)
    truth = blobs(1, **options)
    assert iou(applied(cli, stained(truth, 1, colors=colors))[0] == 1, truth == 1) > 0.93


def test_features_are_sized_in_micrometers(cli, tmp_path):
    """Two classes that differ only in size, and then an image with pixels half as large."""

    def scene(seed, zoom):
        labels = np.zeros((240, 240), np.uint8)
        labels[:, :120] = blobs(seed, (240, 120), 5, 12) * 2
        labels[:, 120:] = blobs(seed, (240, 120), 16, 6)
        labels = labels.T if seed % 2 else labels
        labels = ndimage.zoom(labels, zoom, order=0, grid_mode=True, mode="nearest")
        return stained(labels, seed, colors=(GLASS, PURPLE, PURPLE)), labels

    for seed in range(3):
        save_pair(tmp_path, f"{seed}", *scene(seed, 1))
    cli(f"{LEARN} --pixel-size 1")
    pixels, truth = scene(7, 2)
    right, wrong = (applied(cli, pixels, "--pixel-size", size)[0] for size in ("0.5", "1"))
    assert iou(right == 1, truth == 1) > 0.75 > 2 * iou(wrong == 1, truth == 1)
    assert "taught at 1 µm" in applied(cli, pixels, "--pixel-size", "4")[1]["flags"][-1]


@pytest.mark.parametrize("channels", [1, 12])
def test_raw_channels_are_taught_too(cli, channels):
    def write(name, seed, gain):
        rng, labels = np.random.default_rng(seed), blobs(seed)
        planes = {f"c{n}": rng.poisson(40, labels.shape) for n in range(channels)}
        planes["c0"] = rng.poisson(gain * (20 + 60 * labels))
        save_channels(Path(name), {key: one.astype(np.uint16) for key, one in planes.items()})
        return labels

    save(Path("marks.png"), middle_strokes(write("a.ome.tif", 0, 1)))
    cli("learn a.ome.tif --strokes marks.png --save p.chromaseg")
    truth = write("b.ome.tif", 1, 1.25)
    assert iou(applied(cli, None, path="b.ome.tif")[0] == 1, truth == 1) > 0.85


def test_classes_are_named_and_marked_by_their_colors(on_cells):
    line = "learn images --truth-dir truth --save q.chromaseg --overwrite --json"
    [report] = on_cells(f"{line} --name #552d82=Nucleus --background #fff")
    assert [(one["name"], one["background"]) for one in report["classes"]] == [
        ("0", True),
        ("100", False),
        ("Nucleus", False),
    ]
    assert report["held_out_accuracy"] > 0.9


def test_one_class_teaches_nothing(cli):
    save(Path("a.png"), stained(blobs(0)))
    save(Path("marks.png"), blobs(0))
    cli("learn a.png --strokes marks.png --save p.chromaseg", status=1)
    assert "Only one class" in cli.err and not Path("p.chromaseg").exists()


def test_strokes_can_teach_by_color_alone(cli):
    save(Path("a.png"), stained(cells(0)))
    save(Path("marks.png"), middle_strokes(cells(0)))
    [report] = cli("learn a.png --strokes marks.png --color-only --save p.chromaseg --json")
    assert sorted(one["name"] for one in report["classes"]) == ["1", "2", "3"]
    assert read_project(Path("p.chromaseg")).teaching is None


def test_a_cut_out_takes_what_was_marked_and_not_its_like(cli):
    truth = np.zeros((120, 300), np.uint8)
    truth[30:90, 20:90] = truth[30:90, 210:280] = 1
    marks = np.zeros_like(truth)
    marks[58:62, 30:80], marks[10:110, 148:152] = 1, 2
    save(Path("a.png"), stained(truth))
    save(Path("marks.png"), marks)
    [report] = cli("segment a.png --strokes marks.png --out out --json")
    labels = load("out/a/labels.png")
    assert iou(labels[:, :150] == 0, truth[:, :150] == 1) > 0.95 and (labels[:, 150:] == 1).all()
    assert [one["name"] for one in report["clusters"]] == ["1", "2"] and report[
        "model"
    ] == "cut out"


def as_paletted(marks):
    picture = PIL.Image.fromarray(marks).convert("P")
    picture.putpalette([255, 255, 255, 200, 0, 0, 0, 0, 0])
    picture.save("marks.png")


@pytest.mark.parametrize(
    "write",
    [
        as_paletted,
        lambda marks: save(Path("marks.png"), np.array([0, 128, 255], np.uint8)[marks]),
        lambda marks: save(
            Path("marks.png"), np.array([(0, 0, 0), (0, 0, 255), (255, 0, 0)], np.uint8)[marks]
        ),
        lambda marks: save(
            Path("marks.png"), np.array([(255,) * 3, (0, 0, 255), (255, 0, 0)], np.uint8)[marks]
        ),
        lambda marks: save(
            Path("marks.png"),
            np.array([(0,) * 4, (0, 0, 0, 255), (255, 0, 0, 255)], np.uint8)[marks],
        ),
        lambda marks: tifffile.imwrite("marks.png", marks.astype(np.uint16) * 300),
    ],
    ids=["palette", "gray", "on black", "on white", "on a clear layer", "deep"],
)
def test_strokes_are_read_however_they_were_saved(cli, write):
    marks = np.zeros((160, 200), np.uint8)
    marks[2:6, 5:190] = 1
    marks[ndimage.binary_erosion(blobs(0), iterations=9)] = 2
    save(Path("a.png"), stained(blobs(0)))
    write(marks)
    cli("segment a.png --strokes marks.png --out out")
    labels = load("out/a/labels.png")
    assert set(np.unique(labels)) == {0, 1} and iou(labels == 1, blobs(0) == 1) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("a.png b.png --strokes m.png", "one --strokes for each image"),
        ("a.png --strokes m.png -k 3", "leave out -k"),
        ("a.png --strokes m.png --flat", "leave out --strokes"),
        ("a.png --flat -k 2-4", "one K"),
        ("a.png --flat --position 1", "--position"),
    ],
)
def test_options_that_would_be_ignored_are_refused(cli, capsys, options, message):
    for name in "abm":
        save(Path(f"{name}.png"), stained(blobs(0)))
    with pytest.raises(SystemExit):
        cli(f"segment {options}")
    assert message in capsys.readouterr().err


def test_three_kinds_of_stroke_tell_the_samples_stroma_from_its_glass(cli):
    marks = PIL.Image.new("L", (512, 512))
    lines = (12, 315, 25, 385), (180, 320, 220, 420), (482, 60, 488, 260), (70, 100, 200, 190)
    for line, value in zip(lines, (1, 2, 2, 3), strict=True):
        PIL.ImageDraw.Draw(marks).line(line, value, 5)
    marks.save("marks.png")
    save(Path("a.png"), skimage.data.immunohistochemistry())
    [report] = cli("learn a.png --strokes marks.png --save p.chromaseg --json")
    glass, stroma, _ = (one["share"] for one in report["classes"])
    assert 0.015 < glass < 0.06 and stroma > 0.25


def test_stored_weights_keep_their_meaning(cli):
    """They rest on the exact features, so any change to those must fail here."""
    shutil.copy(Path(__file__).with_name("fixtures") / "taught.chromaseg", "p.chromaseg")
    labels, _ = applied(cli, stained(cells(5), 5, grain=25))
    assert np.bincount(labels.ravel())[:3].tolist() == pytest.approx([26710, 4097, 989], abs=3)


def test_the_blends_on_a_border_between_unlike_classes_are_classified(cli):
    save(Path("a.png"), stained(blobs(0), colors=((230, 20, 20), (20, 210, 230))))
    save(Path("marks.png"), middle_strokes(blobs(0)))
    cli("learn a.png --strokes marks.png --save p.chromaseg")
    assert applied(cli, None, path="a.png")[1]["unclassified"] == 0


def test_an_image_that_the_model_is_unsure_of_is_flagged(on_cells):
    grainy = np.random.default_rng(0).random((160, 200, 1)) * 0.6 + 0.2
    between = np.uint8(PINK + grainy * np.subtract(GLASS, PINK))
    assert any("unsure of" in flag for flag in applied(on_cells, between)[1]["flags"])
