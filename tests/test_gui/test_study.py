"""The Measure workspace's study: from a dropped folder, through corrections, to saved results."""

import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from core.base.parallel import checkpoint
from core.models.class_edits import with_background
from core.regions.strokes import Stroke
from core.study.method import Method
from tests.pictures import GLASS, PURPLE, read_csv, save, slide
from tests.test_core.folders import contents
from tests.test_core.studies import STAIN, save_tree


@pytest.fixture
def folder(user, stained, tmp_path):
    user.open(stained)
    user.switch_to("measure")
    user.context.classes.rename(0, "Stain")
    user.settle()
    user.context.classes.change(lambda classes: with_background(classes, [2]))
    user.settle()
    return save_tree(tmp_path / "slides")


@pytest.fixture
def studied(monkeypatch):
    """Gives the images that the study measured since it was last called."""
    names, measure = [], Method.measure

    def recording(self, path, *more):
        names.append("/".join(path.parts[-3:]))
        return measure(self, path, *more)

    def take():
        taken, names[:] = sorted(names), []
        return taken

    monkeypatch.setattr(Method, "measure", recording)
    return take


def panel(user):
    return user.window.stage.image_page.study.panel


def cells(user, title, table=None):
    model = (table or panel(user).table).model()
    titles = [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]
    return [
        model.index(row, [" ".join(one.split()) for one in titles].index(title)).data()
        for row in range(model.rowCount())
    ]


def open_row(user, name):
    table, index = panel(user).table, [one.image.name for one in panel(user).rows.rows].index(name)
    table.scrollTo(table.model().index(index, 0))
    user.click(table.viewport(), QPoint(60, table.rowViewportPosition(index) + 5))


def choose_denominator(user, text):
    menu = panel(user).denominator.menu()
    menu.aboutToShow.emit()
    next(one for one in menu.actions() if one.text() == text).trigger()
    user.settle()


def test_doubtful_images_come_first_and_a_row_shows_its_image(user, folder):
    save(folder / "drug/m2/dim.png", slide(40, 10, 50, light=0.8))
    (folder / "drug/m2/broken.png").touch()
    (folder / "notes.txt").touch()
    user.drop(folder)
    assert cells(user, "Image")[:3] == ["broken.png", "dim.png", "a.png"]
    assert cells(user, "Stain share")[:3] == ["–", "40.0%", "10.0%"]
    assert cells(user, "Level 1")[:3] == ["drug", "drug", "control"]
    assert panel(user).state.text() == "9 images · 1 failed · 1 to check"
    assert user.controls.images.others.text().startswith("Left out 1 file")
    open_row(user, "drug/m2/broken.png")
    assert not user.errors() and panel(user).rows.current == 0
    user.view("original")
    open_row(user, "drug/m2/a.png")
    assert user.sees(50, 30) == pytest.approx(PURPLE, abs=8)
    user.controls.images.learned.activated.emit(0)
    user.settle()
    assert user.sees(60, 30) == pytest.approx(GLASS, abs=8) and panel(user).rows.current is None


def test_a_long_remark_is_shown_whole(user, folder):
    save(folder / "a.png", slide(light=0.8))
    user.drop(folder)
    table = panel(user).table
    wide = table.rowHeight(0)
    table.setFixedWidth(220)
    assert table.rowHeight(0) > wide >= table.rowHeight(1)


def test_an_edit_measures_only_what_it_affects(user, folder, studied):
    user.drop(folder)
    assert studied() == list(STAIN)
    open_row(user, "drug/m1/a.png")
    user.click(user.controls.exclude.rectangle)
    user.drag(user.canvas, user.at(50, -1), user.at(100, 60))
    assert studied() == ["drug/m1/a.png"]
    assert float(cells(user, "Stain share")[4][:-1]) == pytest.approx(80, abs=2)
    assert "Region excluded" in panel(user).rows.tip(panel(user).rows.open_row)
    user.context.classes.rename(0, "DAB")
    user.settle()
    choose_denominator(user, "The Foreground")
    user.click(panel(user).leave_out_button)
    assert studied() == [] and cells(user, "DAB share")[3:5] == ["50.0%", "–"]
    user.controls.clean_up.size_box.setValue(5)
    assert not user.context.study.is_current and not panel(user).save.isEnabled()
    user.settle()
    assert studied() == list(STAIN) and user.context.study.is_current


@pytest.mark.parametrize("by_key", [False, True])
def test_cancel_keeps_finished_rows_and_never_old_ones(user, folder, monkeypatch, by_key):
    def slow(self, path, *more):
        while "drug" in path.parts and not go_on.wait(0.01):
            checkpoint()
        return measure(self, path, *more)

    user.drop(folder)
    go_on, measure, study = threading.Event(), Method.measure, user.context.study
    monkeypatch.setattr(Method, "measure", slow)
    user.controls.clean_up.size_box.setValue(5)
    user.until(study.changed, lambda: study.is_current and study.snapshot.waiting == 3)
    assert cells(user, "Stain share")[3:] == ["30.0%", "–", "–", "–"]
    if by_key:
        user.press("Escape")
    else:
        user.click(user.controls.images.start)
    assert panel(user).state.text() == "4 of 7 images" and not study.is_measuring
    go_on.set()
    user.click(user.controls.images.start)
    assert cells(user, "Stain share")[4:] == ["40.0%", "50.0%", "55.0%"]


def test_groups_sorting_copying_and_the_filmstrip(user, folder):
    user.drop(folder)
    shown = panel(user)
    header = shown.table.horizontalHeader()
    for _ in range(2):
        user.click(header.viewport(), QPoint(header.sectionViewportPosition(3) + 20, 5))
    assert cells(user, "Stain share")[:3] == ["55.0%", "50.0%", "40.0%"]
    QTest.keyClick(shown.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert "drug/m2/a.png\tdrug\tm2\t1\t0.55\t" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    user.click(shown.views["Filmstrip"])
    user.click(shown.strip.viewport(), shown.strip.box_of(1).center())
    assert shown.height() < 150 and user.document.entry.path == folder / "drug/m1/b.png"
    user.click(shown.views["Groups"])
    groups = shown.groups
    assert [cells(user, one, groups.table) for one in ("n", "Mean")] == [
        ["2"] * 2,
        ["20.0%", "50.0%"],
    ]
    assert groups.plot.numbers()[1] == ("control", "m1", pytest.approx(0.1))
    color = user.class_map.classes[0].color
    picture = groups.plot.grab().toImage()
    seen = {
        picture.pixelColor(x, y).getRgb()[:3]
        for x in range(picture.width())
        for y in range(picture.height())
    }
    assert color in seen
    groups.level.activated.emit(2)
    user.settle()
    assert cells(user, "n", groups.table) == ["3", "1", "2", "1"]


def test_saving_measures_nothing_and_writes_what_apply_does(
    user, folder, studied, cli, monkeypatch
):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.switch_to("explore")
    user.press("Ctrl+B")
    open_row(user, "drug/m1/a.png")
    user.click(user.controls.exclude.rectangle)
    user.drag(user.canvas, user.at(50, -1), user.at(100, 60))
    studied()
    user.click(panel(user).save)
    user.click(panel(user).report)
    out = folder / "chromaseg-results"
    assert studied() == [] and list(map(Path, opened)) == [out / "report.html"]
    cli(["apply", out / "project.chromaseg", folder, "--out", out])
    assert studied() == []
    cli(["apply", out / "project.chromaseg", folder, "--out", "again"])
    ours, theirs = contents(out), contents("again")
    same = [name for name in theirs if name.endswith((".csv", ".png"))]
    assert len(same) == 17 and all(ours[name] == theirs[name] for name in same)


def test_a_saved_study_reopens_with_its_rows_and_waits_to_measure_new_ones(user, folder, studied):
    user.drop(folder)
    user.click(panel(user).save)
    save(folder / "drug/m3/a.png", slide())
    studied()
    user.context.study._live._measured.clear()  # As after a restart.
    user.answers.append("Don't Save")
    user.drop(folder / "chromaseg-results/project.chromaseg")
    assert panel(user).state.text() == "7 of 8 images" and studied() == []
    user.click(user.controls.images.start)
    user.click(panel(user).save)
    assert studied() == ["drug/m3/a.png"] and len(user.questions) == 1
    assert len(read_csv(folder / "chromaseg-results/images.csv")) == 8


def test_other_results_are_replaced_only_when_agreed_and_an_open_table_is_named(user, folder):
    form, out = user.controls.results, folder.parent / "typed"
    user.drop(folder)
    form.out.text.clear()
    QTest.keyClicks(form.out.text, str(out))
    QTest.keyClick(form.out.text, Qt.Key.Key_Return)
    user.click(form.check_images, QPoint(6, form.check_images.height() // 2))
    user.click(panel(user).save)
    before = contents(out)
    assert "report.html" in before and "drug" not in before
    user.click(user.controls.images.balance, QPoint(6, form.check_images.height() // 2))
    user.click(panel(user).save)
    assert "other results" in user.questions[-1] and contents(out) == before
    (out / "~$results.xlsx").touch()
    user.answers.append("Replace")
    user.click(panel(user).save)
    assert "results.xlsx is open in another program" in user.errors()[0]
    assert not panel(user).report.isVisible() and panel(user).save.isEnabled()


def test_a_folder_without_images_says_so_once(user, folder):
    user.drop(folder)
    user.click(user.controls.images.recursive, QPoint(6, 8))
    (message,) = user.errors()
    assert "no images in this folder" in message and not panel(user).rows.rows


def test_a_row_of_a_stack_opens_its_own_plane(user, folder):
    stack = np.stack([slide(10, 30, 60), slide(40, 30, 30)])
    tifffile.imwrite(folder / "0.tif", stack, photometric="rgb")
    user.drop(folder)
    user.choose(user.controls.images.planes, "all")
    assert cells(user, "Image")[:2] == ["0.tif (slice 1)", "0.tif (slice 2)"]
    for index, pixels in ((1, 2400), (0, 600)):
        panel(user).rows.open(index)
        user.settle()
        assert user.class_map.counts[0] == pixels and panel(user).rows.current == index


def test_a_taught_study_of_apply_goes_on_in_the_window(user, stained, cli, studied):
    folder = save_tree(Path("slides").absolute())
    save(Path("marks.png"), np.repeat(np.uint8([[1, 2, 3]] * 60), [20, 30, 50], axis=1))
    cli("learn slide.png --strokes marks.png --background eeecf0 --save p.chromaseg")
    cli("apply p.chromaseg slides --recursive --out o")
    user.drop(Path("o/project.chromaseg").absolute())
    user.switch_to("measure")
    studied()
    user.click(user.controls.images.start)
    open_row(user, "drug/m1/a.png")
    user.context.classes.rename(0, "DAB")
    user.settle()
    assert studied() == [] and "–" not in cells(user, "DAB share")
    repaints = (Stroke(user.class_map.classes[0].id, ((90, 30),), 8),)
    user.document.edit(
        user.document.project.with_entry(folder / "drug/m1/a.png", repaints=repaints)
    )
    user.settle()
    user.click(panel(user).save)
    assert studied() == ["drug/m1/a.png"] and not user.questions
    assert read_csv("o/images.csv")[4]["corrections"] == "repainted"


@pytest.mark.parametrize("has_new_file", [False, True])
def test_a_reopened_study_measures_a_corrected_image_again(user, folder, studied, has_new_file):
    user.drop(folder)
    user.click(panel(user).save)
    if has_new_file:
        save(folder / "drug/m3/a.png", slide())
    user.switch_to("explore")
    user.answers.append("Don't Save")
    user.drop(folder / "chromaseg-results/project.chromaseg")
    assert panel(user).isVisible()
    studied()
    open_row(user, "drug/m1/a.png")
    user.click(user.controls.exclude.rectangle)
    user.drag(user.canvas, user.at(50, -1), user.at(100, 60))
    assert studied() == ["drug/m1/a.png"]
    assert float(cells(user, "Stain share")[4][:-1]) == pytest.approx(80, abs=2)
    user.controls.clean_up.size_box.setValue(5)
    user.settle()
    assert studied() == (["drug/m1/a.png"] if has_new_file else list(STAIN))


def test_the_status_line_is_busy_only_while_a_study_is_measured(user, folder, monkeypatch):
    def slow(self, path, *more):
        while not go_on.wait(0.01):
            checkpoint()
        return measure(self, path, *more)

    user.drop(folder)
    go_on, measure, status = threading.Event(), Method.measure, user.window.statusBar()
    monkeypatch.setattr(Method, "measure", slow)
    user.controls.clean_up.size_box.setValue(5)
    user.until(
        status._timer.timeout, lambda: status.task.isVisible() and user.context.study.is_measuring
    )
    user.until(status._timer.timeout, lambda: status.task.text() == "Measuring…")
    go_on.set()
    user.settle()
    assert not status.task.isVisible() and not status._timer.isActive()
