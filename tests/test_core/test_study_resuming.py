"""Running a study again: what is measured, what is refused, and what is never lost."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import PIL.Image
import pytest

from core.cli import applying
from core.pipeline.analysis import analyze
from core.pipeline.fitting import fitted_project
from core.regions.exclusion import Region
from core.study import method
from core.study.journal import JOURNAL
from tests.pictures import read_csv, save, slide
from tests.test_core.folders import contents
from tests.test_core.studies import APPLY, STAIN, edit_project

pytestmark = pytest.mark.usefixtures("tree")
either_extent = pytest.mark.parametrize("extent", ["", "--export table"])
RIGHT_HALF = Region(((50, 0), (100, 0), (100, 60), (50, 60)))


def tables(folder="lab/o"):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


def tables_afresh(cli, extent=""):
    cli(f"{APPLY.replace('lab/o', 'lab/fresh')} {extent}")
    return tables("lab/fresh")


def with_entry(name, **changes):
    return lambda project: project.with_entry(Path("lab/slides", name).resolve(), **changes)


@either_extent
def test_only_new_and_changed_files_are_measured(cli, tree, measured, extent):
    cli(f"{APPLY} {extent}")
    assert measured() == list(STAIN)
    save(tree / "drug/m3/a.png", slide())
    save(tree / "drug/m1/b.png", slide(5, 30, 65))
    (tree / "control/m1/b.png").touch()
    (tree / "control/m2/a.png").unlink()
    assert "Measured 2 new or changed, of 7" in cli(f"{APPLY} {extent}")
    assert measured() == ["drug/m1/b.png", "drug/m3/a.png"]
    assert tables() == tables_afresh(cli, extent) and not Path("lab/o/control/m2").exists()


def test_a_change_that_keeps_the_size_and_the_time_is_seen(cli, tree, measured):
    before = save(tree / "x.bmp", slide()).stat()
    cli(APPLY)
    measured()
    os.utime(save(tree / "x.bmp", slide(5, 30, 65)), ns=(before.st_atime_ns, before.st_mtime_ns))
    cli(APPLY)
    assert measured() == ["lab/slides/x.bmp"]


@pytest.mark.parametrize("options", ["", "--export table", "--overwrite"])
def test_an_interrupted_study_goes_on(cli, measured, monkeypatch, options):
    def interrupt(title, *_):
        if "m2" in title:
            raise KeyboardInterrupt
        return ""

    with monkeypatch.context() as patch:
        patch.setattr(applying, "_text", interrupt)
        cli(f"{APPLY} {options}", status=130)
    assert len(read_csv("lab/o/areas.csv")) == 12 and not Path("lab/o/report.html").exists()
    measured()
    cli(f"{APPLY} {options}")
    assert set(measured()) <= set(list(STAIN)[4:]) and tables() == tables_afresh(cli, options)


@pytest.mark.skipif(os.name == "nt", reason="It needs a named pipe")
def test_a_killed_study_goes_on(cli, tree, measured):
    os.mkfifo(last := tree / "drug/m2/z.png")
    command = [sys.executable, Path(__file__).parents[2] / "main.py", *APPLY.split(), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert all(process.stdout.readline() for _ in STAIN)
        process.kill()
    with Path("lab/o", JOURNAL).open("a") as journal:
        journal.write('{"type":"image","ima')
    last.unlink()
    save(last, slide())
    cli(APPLY)
    assert measured() == ["drug/m2/z.png"] and tables() == tables_afresh(cli)
    assert not list(Path("lab/o").rglob(".chromaseg-work-*"))


def test_a_correction_measures_one_image_and_leaving_one_out_none(cli, measured):
    cli(APPLY)
    measured()
    edit_project(with_entry("drug/m1/a.png", regions=(RIGHT_HALF,)))
    edit_project(with_entry("drug/m2/a.png", is_left_out=True))
    cli(APPLY)
    assert measured() == ["drug/m1/a.png"] and tables() == tables_afresh(cli)
    rows = [
        (r["Stain_share"], r["counted"], r["corrections"]) for r in read_csv("lab/o/images.csv")
    ]
    assert rows[4:] == [
        ("0.8", "1", "region excluded"),
        ("0.5", "1", ""),
        ("", "0", "left out of the study"),
    ]
    assert read_csv("lab/o/areas.csv")[-1]["pixels"] == ""


def test_names_denominators_and_groups_measure_none(cli, measured):
    def renamed(project):
        classes = [
            replace(c, name=c.name.replace("Stain", "DAB")) for c in project.grouping.classes
        ]
        grouping = replace(project.grouping, classes=tuple(classes))
        return fitted_project(analyze(project.edited(grouping=grouping)))

    cli(f"{APPLY} --denominator Stain,Tissue")
    measured()
    edit_project(renamed, Path("lab/o/project.chromaseg"))
    cli("apply lab/o/project.chromaseg lab/slides --out lab/o --group-by 2")
    row = read_csv("lab/o/images.csv")[0]
    assert measured() == [] and (row["DAB_share"], row["shares_of"]) == ("0.25", "DAB and Tissue")
    assert read_csv("lab/o/groups.csv")[0]["group"] == "control/m1"
    with PIL.Image.open("lab/o/drug/m1/a/labels.png") as labels:
        labels.load()
        assert json.loads(labels.info["Chromaseg"])[0] == "DAB"
    assert Path("lab/o/project-used.chromaseg").exists()


@either_extent
@pytest.mark.parametrize("other", ["model", "version", "--no-balance", "--pixel-size 2", "images"])
def test_other_results_are_refused_and_then_replaced_whole(
    cli, measured, monkeypatch, other, extent
):
    cli(command := f"{APPLY} {extent}")
    before = contents("lab/o")
    if other == "model":
        edit_project(lambda project: replace(project, min_speck=5))
    elif other == "version":
        monkeypatch.setattr(method, "__version__", "99")
    elif other == "images":
        shutil.copytree("lab/slides", "lab/others")
        command = command.replace("slides", "others")
    else:
        command += f" {other}"
    measured()
    cli(command, status=1)
    assert "--overwrite" in cli.err and contents("lab/o") == before
    cli(f"{command} --overwrite")
    assert measured() == list(STAIN)


def test_a_part_of_a_study_does_not_replace_the_whole(cli):
    cli(APPLY)
    cli(APPLY.replace("slides", "slides/drug"), status=1)
    assert "with other images" in cli.err and len(read_csv("lab/o/images.csv")) == 7


def test_a_changed_mask_is_scored_again(cli, measured):
    for name in STAIN:
        save(Path("masks", name), (slide()[..., 1] > 200).astype("uint8"))
    cli(f"{APPLY} --truth-dir masks")
    measured()
    save(Path("masks/drug/m1/b.png"), (slide()[..., 1] > 100).astype("uint8"))
    cli(f"{APPLY} --truth-dir masks")
    assert measured() == ["drug/m1/b.png"] and len(read_csv("lab/o/scores.csv")) == 7


def test_what_the_user_edited_stays_and_what_they_deleted_comes_back(cli, tree, measured):
    cli(APPLY)
    mine = [Path("lab/o", name) for name in ("results.xlsx", "drug/m1/a/labels.png", "notes.txt")]
    for file in mine:
        file.write_text("mine")
    Path("lab/o/drug/m2/a/overlay.png").unlink()
    save(tree / "drug/m1/a.png", slide(5, 30, 65))
    cli(APPLY, status=1)
    assert all(file.read_text() == "mine" for file in mine) and "results-new.xlsx" in cli.err
    row = read_csv("lab/o/images.csv")[4]
    assert row["Stain_share"] == "0.05" and "labels.png exists" in row["error"]
    assert Path("lab/o/drug/m2/a/overlay.png").exists()


def test_an_edited_lone_table_stays(cli):
    cli(f"{APPLY} --export table")
    Path("lab/o/areas.csv").write_text("mine")
    cli(f"{APPLY} --export table", status=1)
    assert tables()["areas.csv"] == b"mine" and len(read_csv("lab/o/areas-new.csv")) == 21


@either_extent
def test_overwriting_or_deleting_a_finished_study_starts_afresh(cli, measured, extent):
    cli(f"{APPLY} {extent}")
    cli(f"{APPLY} {extent} --overwrite")
    shutil.rmtree("lab/o")
    cli(f"{APPLY} {extent}")
    assert measured() == sorted([*STAIN] * 3)


def test_the_saved_project_gives_the_same_tables_also_after_a_move(cli, tree, measured):
    save(tree / "drug/m2/dim.png", slide(light=0.8))
    edit_project(with_entry("drug/m1/a.png", regions=(RIGHT_HALF,)))
    options = "--no-balance --pixel-size 0.37 --denominator foreground --group-by 2 --planes max"
    cli(f"{APPLY} {options} --export objects")
    first = tables()
    Path("elsewhere/deeper").mkdir(parents=True)
    Path("lab").rename(lab := Path("elsewhere/deeper/moved"))
    measured()
    cli(f"apply {lab}/o/project.chromaseg {lab}/slides --out {lab}/o")
    assert measured() == [] and tables(lab / "o") == first
    cli(f"apply {lab}/o/project.chromaseg {lab}/slides --out again")
    assert len(measured()) == 8 and tables("again") == first and len(first) == 4
