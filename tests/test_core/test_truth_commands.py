"""How masks reach the command line's scores."""

from pathlib import Path

import numpy as np
import pytest

from tests.pictures import BLUE, GREEN, RED, read_csv, save, slide, stripes


@pytest.fixture(autouse=True)
def three_stripes(tmp_path):
    save(tmp_path / "a.png", stripes(BLUE, RED, GREEN))


def test_extra_clusters_are_named_and_also_scored_joined(cli):
    save(Path("mask.png"), stripes(0, 255, 255))
    text = cli("segment a.png -k 3 --truth mask.png")
    assert "1 cluster must count as wrong" in text
    assert text.index("0.667") < text.index("joined to its best class") < text.rindex("1.000")
    assert "joined" not in cli("segment a.png -k 2 --truth mask.png")


def test_void_is_said_to_be_unscored_unless_told_otherwise(cli):
    save(Path("mask.png"), stripes(0, 1, 255))
    assert "void" in cli("segment a.png -k 3 --truth mask.png")
    for option, classes in (("", 2), ("--ignore none", 3), ("--ignore none --ignore 1", 2)):
        (report,) = cli(f"segment a.png -k 3 --truth mask.png --json {option}")
        assert len(report["truth"]["each"][0]["classes"]) == classes


def test_apply_reads_masks_as_the_project_does_unless_told(cli):
    save(Path("masks/a.png"), stripes(0, 1, 2))
    cli("learn a.png -k 3 --truth-dir masks --truth-as objects --save p.chromaseg")
    for option, classes in (("", 2), ("--truth-as classes", 3)):
        (report,) = cli(
            f"apply p.chromaseg a.png --truth-dir masks --out o --overwrite --json {option}"
        )
        assert len(report["truth"]["each"][0]["classes"]) == classes


def test_masks_beside_their_images_are_not_measured_even_without_truth(cli):
    save(Path("slides/s.png"), slide())
    save(Path("slides/s_mask.png"), (slide()[..., 0] < 100) * np.uint8(255))
    cli("learn slides -k 3 --save p.chromaseg")
    cli("apply p.chromaseg slides --out o --export table")
    assert {row["image"] for row in read_csv("o/areas.csv")} == {"s.png"}
    assert "Left out 1 mask of another image." in cli.err


@pytest.mark.parametrize(
    ("typed", "micrometers"),
    [("2", 2), ("2um", 2), ("2 µm", 2), ("2μm", 2), ("5nm", 0.005), ("1e-2mm", 10), ("3m", 3e6)],
)
def test_a_pixel_size_takes_a_unit(cli, typed, micrometers):
    (report,) = cli(["segment", "a.png", "--json", "--pixel-size", typed])
    assert report["pixel_size_um"] == pytest.approx(micrometers)
