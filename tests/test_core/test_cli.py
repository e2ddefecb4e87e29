import csv
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from core.cli import segmenting
from tests.pictures import BLUE, GREEN, RED, load, photograph, save, slide, stripes

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def three_stripes(tmp_path):
    save(tmp_path / "a.png", stripes(BLUE, RED, GREEN, widths=[5, 10, 25]))


def test_segment_reports_the_documented_keys(cli):
    save(Path("mask.png"), stripes(0, 255, widths=[15, 25]))
    (report,) = cli(
        "segment a.png -k 3 --space rgb --json --silhouette --truth mask.png --pixel-size 2 --out o"
    )
    assert {
        key: report[key]
        for key in ("image", "width", "height", "k", "converged", "error", "pixel_size_um")
    } == {
        "image": "a.png",
        "width": 40,
        "height": 20,
        "k": 3,
        "converged": True,
        "error": 0,
        "pixel_size_um": 2,
    }
    assert report["clusters"][0] == {
        "prototype": list(BLUE),
        "color": "#1428b4",
        "pixels": 100,
        "share": 0.125,
        "area": 400,
    }
    assert report["silhouette"]["euclidean"] == 1 and report["silhouette"]["exact"]
    assert report["truth"]["accuracy"] == 0.875
    assert report["truth"]["confusion"] == [[200, 0], [0, 500], [100, 0]]
    assert set(report["seconds"]) == {"load", "segment", "silhouette", "export"}
    assert sorted(path.name for path in Path("o/a").iterdir()) == [
        ".chromaseg-export.json",
        "clusters.csv",
        "clusters.xlsx",
        "labels.png",
        "layers",
        "run.json",
    ]


def test_the_readable_table_names_empty_clusters(cli):
    text = cli("segment a.png --algorithm kmeans --at 0,0 --color #00ffff --at 39,19")
    assert "2 of 3 clusters used, 1 empty" in text and "#00ffff       0  empty" in text


def test_a_range_gives_a_result_per_k_and_names_the_peak(cli):
    reports = cli("segment a.png -k 1-3 --json --out o --export labels")
    assert [report["k"] for report in reports] == [1, 2, 3] and reports[0]["silhouette"] is None
    assert "peaks at K = 3" in cli.err
    assert load("o/a/k2/labels.png").max() == 1


def test_a_failing_file_gives_one_line_and_the_others_go_on(cli):
    Path("empty.png").touch()
    Path("nothing").mkdir()
    reports = cli("segment empty.png missing.png nothing a.png --json", status=1)
    assert [report["image"] for report in reports] == ["a.png"]
    assert sorted(cli.err.splitlines()) == [
        "chromaseg: empty.png: the file is empty.",
        "chromaseg: missing.png: there is no such file.",
        "chromaseg: nothing: there are no images in this folder.",
    ]


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(segmenting, "classified", exhaust)
    cli("segment a.png", status=1)
    assert cli.err.startswith("chromaseg: a.png: There is not enough memory.")


@pytest.mark.parametrize(
    "options",
    [
        *(
            "-k 0",
            "-k 129",
            "-k 5-2",
            "-k x",
            "--seed -1",
            "--tol nan",
            "--position -1",
            "--power 17",
        ),
        *(
            "--noise snow:1",
            "--noise speckle",
            "--color red",
            "--at 1",
            "--at 1,1 -k 3",
            "--pixel-size 0",
        ),
        *("--export labels", "--out o --export jpeg", "--plane 0"),
    ],
)
def test_wrong_usage_exits_with_2(cli, options):
    with pytest.raises(SystemExit, match="2"):
        cli(f"segment a.png {options}")


def test_a_point_outside_the_image_fails_that_file(cli):
    cli("segment a.png --at 40,0", status=1)
    assert "outside this 40×20 image" in cli.err


def test_output_is_replaced_only_with_overwrite(cli):
    cli("segment a.png --out o")
    cli("segment a.png --out o -k 2", status=1)
    assert "--overwrite" in cli.err and load("o/a/labels.png").max() > 1
    cli("segment a.png --out o -k 2 --overwrite")
    assert load("o/a/labels.png").max() == 1


def test_pages_are_announced_and_can_be_chosen(cli):
    first, second = (PIL.Image.fromarray(stripes(color)) for color in (RED, BLUE))
    first.save("pages.tif", save_all=True, append_images=[second])
    cli("segment pages.tif -k 1")
    assert "--plane: 1 is Page 1; 2 is Page 2" in cli.err
    assert cli("segment pages.tif -k 1 --plane 2 --json")[0]["clusters"][0]["color"] == "#1428b4"


def test_a_folder_is_scored_into_one_csv(cli):
    for name, border in (("one", 10), ("two", 15)):
        save(Path(f"set/{name}.bmp"), stripes(RED, BLUE))
        save(Path(f"set/{name}.png"), stripes(0, 1, widths=[border, 20 - border]))
    text = cli("segment set -k 2 --truth-dir set --out o --export labels")
    with Path("o/scores.csv").open(encoding="utf-8-sig") as file:
        assert [row["accuracy"] for row in csv.DictReader(file)] == ["1", "0.75"]
    assert "Means over 2 images" in text and "0.875" in text


def test_learn_and_apply(cli):
    for index in range(2):
        save(Path(f"learn/{index}.png"), slide(seed=index))
    save(Path("new/control.png"), slide(0, 20, 80, light=0.85))
    cli("learn learn -k 3 --save p.chromaseg --background #fff --name 552d82=Stain --pixel-size .5")
    (report,) = cli("apply p.chromaseg new --out o --json --export table")
    assert report["classes"][:2] == [
        {"name": "Stain", "pixels": 0, "share": 0, "share_of_foreground": 0, "area": 0},
        {"name": "Cluster 2", "pixels": 1200, "share": 0.2, "share_of_foreground": 1, "area": 300},
    ]
    assert (report["unclassified"], report["pixel_size_um"]) == (0, 0.5)
    assert [path.name for path in Path("o").iterdir()] == ["areas.csv"]
    cli("learn learn --save p.chromaseg", status=1)
    assert "exists already" in cli.err


def test_the_experiments(cli):
    save(Path("photo.png"), photograph(8).pixels)
    runs = cli("compare photo.png --start far --json --out o")
    assert [(one["algorithm"], one["empty"]) for one in runs] == [
        ("kmeans", 3),
        ("weighted", 0),
        ("inverse", 0),
        ("robust", 0),
    ]
    assert load("o/photo/compare.gif").shape[1] > 4 * 280
    assert [one["space"] for one in cli("compare a.png --spaces --json")] == [
        "lab",
        "ab",
        "rgb",
        "hsv",
        "luv",
    ]
    assert len(cli("stress a.png --json")[0]["runs"]["inverse"]) == 55
    (noise,) = cli("noise photo.png --kind gaussian --levels 0,0.05 --json")
    assert (
        noise["levels"][0]["agreement"]["kmeans"] == 1 > noise["levels"][1]["agreement"]["kmeans"]
    )


def test_the_command_line_never_imports_qt(cli):
    script = "import sys, main; print(main.main(), [m for m in sys.modules if 'PySide' in m])"
    arguments = [
        "segment",
        Path("a.png").resolve(),
        "--out",
        Path("o").resolve(),
        "--export",
        "animation",
    ]
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=ROOT, capture_output=True)
    assert done.stdout.splitlines()[-1] == b"0 []"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_ctrl_c_stops_cleanly(cli):
    save(Path("big.png"), np.random.default_rng(0).integers(0, 256, (700, 700, 3), np.uint8))
    options = [
        "a.png",
        "big.png",
        "-k",
        "64",
        "--algorithm",
        "inverse",
        "--tol",
        "0",
        "--max-iter",
        "5000",
        "--json",
        "--out",
        "o",
    ]
    command = [sys.executable, ROOT / "main.py", "segment", *options]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # A background job ignores it.
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"chromaseg: Interrupted.\n")
    assert [path.name for path in Path("o").iterdir()] == ["a"]
