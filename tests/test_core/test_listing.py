import shutil
from pathlib import Path

import pytest

from core.errors import UserError
from core.images.listing import SUBFOLDER, LeftOut, list_images
from tests.test_core.folders import study


def test_a_listing_accounts_for_every_visible_entry(tmp_path):
    for name in ("a.png", "b.CZI", "c.czi", "README", ".DS_Store", "Thumbs.db", "day2.png/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    listing = list_images([tmp_path, tmp_path / "a.png"])
    assert listing.images == (tmp_path / "a.png",)
    assert LeftOut(tmp_path / "day2.png", SUBFOLDER) in listing.left_out
    assert listing.summary() == (
        "Left out 3 files that are not supported images by their extension (.czi, none); "
        "1 subfolder, which is not searched; 1 repeat of an image already listed."
    )
    named = [tmp_path / name for name in ("b.CZI", "c.czi", "README", "day2.png")]
    assert list_images([tmp_path, *named]).summary() == ""


def test_a_folder_without_images_says_what_it_has(tmp_path):
    (tmp_path / "day1").mkdir()
    with pytest.raises(UserError, match=r"no images in this folder\. Left out 1 subfolder"):
        list_images([tmp_path])


@pytest.mark.parametrize(
    "command",
    [
        "apply p.chromaseg slides --out o --truth-dir slides",
        "segment slides --truth slides/s0_mask.png",
    ],
)
def test_a_folder_run_says_what_it_left_out(cli, command):
    study(cli, 1)
    shutil.copy("masks/s0.png", "slides/s0_mask.png")
    Path("slides/more").mkdir()
    assert len(cli(f"{command} --json")) == 1
    assert "1 subfolder, which is not searched; 1 mask of another image." in cli.err
