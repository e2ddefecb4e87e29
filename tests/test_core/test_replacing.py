"""What a new export removes, and what it must leave."""

import json
import os
import shutil
import zlib
from pathlib import Path

import PIL.Image
import pytest

from core.export.records import EXPORT_RECORD
from tests.pictures import load, photograph, read_csv, save
from tests.test_core.folders import SUMMARIES, contents, names, study
from tests.test_core.test_export import exporter_of

EVERY_KIND = "layers,ora,tiff,masks,labels,segmented,overlay,table"
needs_links = pytest.mark.skipif(os.name == "nt", reason="Making links takes a privilege")


@pytest.fixture(autouse=True)
def photo(tmp_path):
    return save(tmp_path / "a.png", photograph(12).pixels)


def test_all_of_the_earlier_export_goes_and_nothing_else(cli):
    cli(f"segment a.png -k 6 --out o --export {EVERY_KIND}")
    Path("o/a/masks/001-patient.png").write_text("mine")
    edited = bytearray(Path("o/a/masks/05-cluster.png").read_bytes())
    edited[60] ^= 1
    Path("o/a/masks/05-cluster.png").write_bytes(edited)
    cli("segment a.png -k 2 --out o --export labels --overwrite")
    assert names("o/a") == ["labels.png", "masks", "masks/001-patient.png", "masks/05-cluster.png"]


def test_without_leave_only_the_same_result_can_be_added(cli):
    cli("segment a.png -k 3 --out o --export labels")
    cli("segment a.png -k 3 --out o --export ora")
    cli("segment a.png -k 2 --out o --export tiff", status=1)
    assert names("o/a") == ["labels.png", "layers.ora"]
    cli("segment a.png -k 2 --out o --export tiff --overwrite")
    assert names("o/a") == ["layers.tif"]


def test_the_window_can_ask_what_would_be_replaced(tmp_path, photo):
    out = tmp_path / "out"
    written = exporter_of(photo).write(out, ["masks", "ora"])
    assert exporter_of(photo).replaced_files(out, ["labels"]) == []
    assert sorted(exporter_of(photo).replaced_files(out, ["ora"])) == sorted(written)
    assert sorted(exporter_of(photo, 2).replaced_files(out, ["labels"])) == sorted(written)


def test_a_sweep_and_a_single_k_replace_each_other_but_not_a_copy(cli):
    options = "a.png --out o --export labels --overwrite"
    cli(f"segment {options} -k 2-4")
    shutil.copytree("o/a/k4", "o/a/k9")
    copy = ["k9", "k9/labels.png"]
    cli(f"segment {options} -k 2-3")
    assert names("o/a") == ["k2", "k2/labels.png", "k3", "k3/labels.png", *copy]
    cli(f"segment {options} -k 2")
    assert names("o/a") == [*copy, "labels.png"]
    cli(f"segment {options} -k 3-4")
    assert names("o/a") == ["k3", "k3/labels.png", "k4", "k4/labels.png", *copy]


def test_a_batch_replaces_the_whole_earlier_batch(cli):
    study(cli)
    cli("segment a.png --out o --export labels")
    cli("apply p.chromaseg slides --out o --truth-dir masks")
    Path("o/s2/notes.txt").write_text("mine")
    Path("slides/s1.png").write_text("damaged")
    cli("apply p.chromaseg slides/s0.png slides/s1.png --out o --export labels --overwrite", 1)
    others = ["a", "a/labels.png", "areas.csv", "s2", "s2/notes.txt"]
    assert names("o") == sorted([*others, *SUMMARIES, "results.xlsx", "s0", "s0/labels.png"])
    cli("apply p.chromaseg slides/s0.png --out o --export table --overwrite")
    assert names("o") == others


def test_scores_go_with_the_last_result_that_they_were_about(cli):
    study(cli)
    options = "--out o --export labels --overwrite"
    cli(f"segment slides --truth-dir masks {options}")
    cli(f"segment a.png slides/s0.png -k 2 {options}")
    assert len(read_csv("o/scores.csv")) == 3 and "earlier scores" in cli.err
    cli(f"segment slides -k 2 {options}")
    assert not list(Path("o").glob("*scores*"))


@needs_links
def test_a_tampered_record_removes_nothing_outside_its_folder(cli, tmp_path):
    cli("segment a.png --out o --export labels")
    Path("o/precious").write_bytes(b"mine")
    Path("o/a/link").symlink_to("..")
    spellings = ["../precious", str(tmp_path / "o/precious"), "link/precious", "", ".", "\0"]
    files = dict.fromkeys(spellings, (4, zlib.crc32(b"mine")))
    Path("o/a", EXPORT_RECORD).write_text(json.dumps({"files": files}))
    cli("segment a.png --out o --export labels --overwrite")
    assert Path("o/precious").read_bytes() == b"mine"


@needs_links
@pytest.mark.parametrize("text", ["", "[1]", '{"files": {"x": 1}}'])
def test_a_damaged_record_counts_as_none_and_is_not_written_through(cli, text):
    Path("o/a").mkdir(parents=True)
    Path("elsewhere").write_text(text)
    Path("o/a", EXPORT_RECORD).symlink_to("../../elsewhere")
    cli("segment a.png --out o --export labels")
    assert Path("elsewhere").read_text() == text


def test_an_export_without_a_record_loses_only_what_is_provably_ours(cli):
    cli("segment a.png -k 6 --out o --export layers,ora,masks,labels,segmented,overlay")
    Path("o/a", EXPORT_RECORD).unlink()
    shutil.copy("o/a/masks/01-cluster.png", "o/a/masks/001-patient.png")
    PIL.Image.fromarray(load("o/a/masks/05-cluster.png")).save("o/a/masks/05-cluster.png")
    shutil.copytree("o", "unlabeled", ignore=shutil.ignore_patterns("labels.png"))
    before = names("unlabeled")
    for out in ("o", "unlabeled"):
        cli(f"segment a.png -k 2 --out {out} --export tiff --overwrite")
    assert names("o/a") == ["layers.tif", "masks", "masks/001-patient.png", "masks/05-cluster.png"]
    assert names("unlabeled") == sorted([*before, "a/layers.tif"])


@needs_links
@pytest.mark.parametrize("other_drive", [False, True])
def test_writing_through_a_link_keeps_it(cli, tmp_path, request, other_drive):
    away = tmp_path / "away"
    if other_drive:
        if not os.access("/dev/shm", os.W_OK):
            pytest.skip("There is no second file system")
        away = Path(f"/dev/shm/chromaseg-test-{os.getpid()}")
        request.addfinalizer(lambda: shutil.rmtree(away))
    away.mkdir()
    (away / "kept.png").write_text("old")
    Path("o/a").mkdir(parents=True)
    Path("o/a/labels.png").symlink_to(away / "kept.png")
    Path("o/a/masks").symlink_to(away)
    cli("segment a.png -k 2 --out o --export labels,masks --overwrite")
    assert Path("o/a/labels.png").is_symlink() and load(away / "kept.png").max() == 1
    assert names(away) == ["01-cluster.png", "02-cluster.png", "kept.png"]


@pytest.mark.parametrize(
    ("source", "target", "command"),
    [
        ("p.chromaseg", "o/areas.csv", "apply p.chromaseg slides"),
        ("masks/s2.png", "o/s0/labels.png", "apply p.chromaseg slides --truth-dir masks"),
        ("masks/s2.png", "o/s0/labels.png", "segment slides --truth-dir masks"),
        ("slides/s2.png", "o/s0/compare.gif", "compare slides -k 1"),
    ],
)
def test_an_input_is_known_under_any_name(cli, source, target, command):
    study(cli)
    Path(target).parent.mkdir(parents=True)
    os.link(source, target)
    cli(f"{command} --out o --overwrite", status=1)
    assert "is an input" in cli.err and Path(target).samefile(source)


def test_an_earlier_file_that_is_now_an_input_stays(cli):
    cli("segment a.png -k 2 --out o --export masks")
    cli("segment a.png --truth o/a/masks/01-cluster.png --out o --export labels --overwrite")
    assert names("o/a") == ["labels.png", "masks", "masks/01-cluster.png"]


def test_a_refused_run_changes_nothing(cli):
    study(cli)
    cli("apply p.chromaseg slides --out o")
    before = contents("o")
    cli("apply p.chromaseg slides --out o --export table", status=1)
    assert contents("o") == before
