"""Subfolders: what is listed, what it is called, and where its results and masks are."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.pictures import read_csv, save, slide
from tests.test_core.studies import APPLY, STAIN

pytestmark = pytest.mark.usefixtures("tree")


def mask_of(stain):
    return np.repeat(np.uint8([[0, 1, 2]] * 60), [stain, 30, 70 - stain], axis=1)


def save_masks(folder):
    for name, stain in STAIN.items():
        save(Path(folder, name), mask_of(stain))


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("apply p.chromaseg", "labels.png"),
        ("segment -k 3 --export labels", "labels.png"),
        ("compare -k 1-2", "compare.csv"),
    ],
)
def test_results_mirror_the_tree_and_are_not_taken_for_images(cli, command, file):
    for out in ("lab/slides/one", "lab/slides/one", "lab/slides/two"):
        reports = cli(f"{command} lab/slides --recursive --json --out {out} --overwrite")
        assert list(dict.fromkeys(one["image"] for one in reports)) == list(STAIN)
        assert all(Path(out, name[:-4], file).exists() for name in STAIN)


def test_results_among_the_images_are_not_taken_for_images(cli):
    for _ in range(2):
        reports = cli("apply p.chromaseg lab/slides --recursive --json --out lab/slides")
        assert [one["image"] for one in reports] == list(STAIN)


def test_learn_takes_subfolders_only_when_asked(cli):
    assert len(cli("learn lab/slides --recursive --json --save q.chromaseg")[0]["images"]) == 7
    cli("apply p.chromaseg lab/slides --out o", status=1)
    assert "subfolders, which are not searched" in cli.err


@pytest.mark.skipif(os.name == "nt", reason="Making links takes a privilege")
def test_hidden_folders_loops_and_masks_are_skipped_and_other_links_followed(cli, tree):
    save(tree / ".trash/x.png", slide())
    save(Path("away/x.png"), slide())
    save_masks(tree / "masks")
    for link, target in (("a", tree / "drug"), ("drug/up", "."), ("more", "away")):
        (tree / link).symlink_to(Path(target).resolve())
    Path("away/again").symlink_to(".")
    assert [one["image"] for one in cli(f"{APPLY} --json")] == [*STAIN, "more/x.png"]
    assert "3 links to folders already listed; 7 masks" in cli.err


def test_several_folders_become_a_level_and_an_image_gives_way_to_a_subfolder(cli, tree):
    save(tree / "drug/m1.png", slide())
    cli("apply p.chromaseg lab/slides/control lab/slides/drug --recursive --out o")
    places = [(row["image"], row["level_1"], row["level_2"]) for row in read_csv("o/images.csv")]
    assert places[3:5] == [("control/m2/a.png", "control", "m2"), ("drug/m1.png", "drug", "")]
    assert Path("o/drug/m1-png/labels.png").exists()


@pytest.mark.parametrize("masks", ["lab/truth", "lab/slides/drawn"])
def test_each_image_is_scored_against_its_own_mask_and_never_a_namesakes(cli, tree, masks):
    save_masks(masks)
    Path(masks, "control/m2/a.png").unlink()
    cli(f"{APPLY} --truth-dir {masks}", status=1)
    scores = {row["image"]: row["accuracy"] for row in read_csv("lab/o/scores.csv")}
    assert scores == {name: "1" for name in STAIN if name != "control/m2/a.png"}
    assert "no mask named after this image, in the same subfolders" in cli.err


def test_a_flat_folder_of_masks_serves_the_names_that_are_unique(cli):
    for name in ("a.png", "c.png"):
        save(Path("flat", name), mask_of(10))
    cli(f"{APPLY} --truth-dir flat", status=1)
    assert [row["image"] for row in read_csv("lab/o/scores.csv")] == ["control/m1/c.png"]


def test_overwriting_clears_the_tree_but_for_a_copy_that_the_user_keeps(cli):
    cli(APPLY)
    shutil.copytree("lab/o/drug", "lab/o/kept")
    cli(f"{APPLY} --export table --overwrite")
    assert sorted(path.name for path in Path("lab/o").iterdir()) == ["areas.csv", "kept"]
    assert Path("lab/o/kept/m1/a/labels.png").exists()
