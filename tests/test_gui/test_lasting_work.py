"""Classes, channels and unsaved work, through the window."""

import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog

from core.cli import run
from gui.commands import recovery
from gui.dialogs.export import ExportDialog
from tests.pictures import (
    BLUE,
    GLASS,
    RED,
    fluorescence,
    load,
    photograph,
    read_csv,
    save,
    save_channels,
    slide,
    stripes,
)
from tests.test_gui.test_lab_work import name_the_selection


def save_project(user, path):
    user.picks.append(path)
    user.press("Ctrl+Shift+S")
    return path


def exclude_rectangle(user, first, second):
    user.window.tools.choose(user.window.tools.rectangle)
    user.drag(user.canvas, user.at(*first), user.at(*second))


@pytest.mark.parametrize(("k", "specks"), [(3, 0), (5, 40), (7, 6)])
def test_the_window_its_exports_and_the_command_line_agree(
    user, photo, tmp_path, capsys, k, specks
):
    user.open(photo, k)
    user.controls.clean_up.size_box.setValue(specks)
    user.controls.scale.pixel_size.setValue(2)
    user.settle()
    user.context.display.set(selected=frozenset([0, 2]))
    user.press("Ctrl+G")
    exclude_rectangle(user, (10, 10), (60, 40))
    user.window.tools.choose(user.window.tools.color)
    user.click(user.canvas, user.at(75, 35))
    counts = [int(cell.replace(",", "")) for cell in user.cells(1)]
    assert user.cells(4) == [
        f"{4 * count:,}" if count >= 250 else str(4 * count) for count in counts
    ]

    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    for kind in ("labels", "table"):
        dialog.kinds[kind].setChecked(True)
    user.click(dialog.export)
    folder = tmp_path / "photo-segments"
    assert [int(row["pixels"]) for row in read_csv(folder / "clusters.csv")] == counts
    project = save_project(user, tmp_path / "p.chromaseg")
    assert run(["apply", str(project), str(photo), "--out", str(tmp_path / "o"), "--json"]) == 0
    classes = json.loads(capsys.readouterr().out)["classes"]
    assert [(one["pixels"], one["area"]) for one in classes] == [(n, 4 * n) for n in counts]
    assert np.array_equal(load(folder / "labels.png"), load(tmp_path / "o/photo/labels.png"))


def test_a_class_keeps_its_name_and_color_until_it_is_deleted(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(1, 200, 200))
    pixels = stripes(BLUE, RED, (220, 80, 30), GLASS, widths=[30, 30, 10, 30], height=60)
    user.open(save(tmp_path / "a.png", pixels), k=4)
    user.select_row(2)
    name_the_selection(user, "Orange")
    user.click(user.metrics.class_buttons["color"])
    user.press("Esc")
    assert user.sees(65, 30) != user.sees(45, 30)
    user.controls.main.k.setValue(3)
    user.drop(save_project(user, tmp_path / "p.chromaseg"))
    assert (user.cells(0)[-1], user.cells(2)[-1]) == ("Orange", "empty")
    user.controls.main.k.setValue(4)
    user.settle()
    assert user.cells(0)[2] == "Orange" and user.sees(65, 30) == (1, 200, 200)
    user.select_row(2)
    user.switch_to("measure")
    user.click(user.metrics.class_buttons["delete"])
    assert user.cells(0)[2] == "Cluster 3" and not user.document.project.grouping.classes


def test_a_region_leaves_named_classes_where_they_are_until_fit_again(user, photo):
    user.open(photo)
    user.switch_to("measure")
    user.select_row(0)
    name_the_selection(user, "Dark")
    before = user.class_map.labels[:, 100:]
    exclude_rectangle(user, (0, 0), (90, 99))
    assert np.array_equal(user.class_map.labels[:, 100:], before)
    assert "stay as they were" in user.hint
    user.click(user.controls.main.fit_again)
    assert not np.array_equal(user.class_map.labels[:, 100:], before)
    assert not user.controls.main.fit_again.isVisible() and user.cells(0)[0] == "Dark"


def test_channels_are_chosen_and_shown_without_changing_a_number(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(255, 0, 0))
    planes = fluorescence()
    user.open(save_channels(tmp_path / "a.ome.tif", planes | {"Cy5": planes["GFP"] // 8}))
    form, result = user.controls.channels, user.document.result
    assert form.isVisible() and not user.controls.main.space.isVisible()
    assert user.sees(5, 30)[2] > 240
    user.click(form.color)
    form.low.setValue(500)
    user.settle()
    assert user.sees(5, 30)[0] > 240 and user.class_map.labels is result.analysis.class_map.labels
    QTest.mouseMove(user.canvas, user.at(5, 30))
    assert f"DAPI: {planes['DAPI'][30, 5]}, GFP" in user.window.status.readout.text()

    axes = user.window.stage.image_page.space_bar.across
    assert axes.currentText().startswith("PC 1")
    axes.setCurrentIndex(1)
    axes.activated.emit(1)
    assert axes.currentText() == "GFP"
    assert np.argmax([user.marker(index).x() for index in range(3)]) == 1

    box = form.names.visualItemRect(form.names.item(0))
    user.click(form.names.viewport(), QPoint(box.left() + 10, box.center().y()))
    assert user.class_map.image.used_channels == ("GFP", "Cy5") and not axes.isVisible()
    user.press("Ctrl+Z")
    assert form.names.item(0).checkState() == Qt.CheckState.Checked


CHANGES = {
    "K": lambda user: user.controls.main.k.setValue(5),
    "specks": lambda user: user.controls.clean_up.size_box.setValue(9),
    "space": lambda user: user.choose(user.controls.main.space, "rgb"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_to_a_saved_project_is_asked_about(user, striped, photo, tmp_path, change):
    user.open(striped)
    save_project(user, tmp_path / "p.chromaseg")
    assert not user.window.isWindowModified()
    CHANGES[change](user)
    user.drop(photo)
    assert user.questions == ["Save the changes to p.chromaseg first?"]
    assert user.window.isWindowModified() and user.document.entry.path == striped
    user.press("Ctrl+Z")
    assert not user.window.isWindowModified()


def test_placed_prototypes_and_masks_are_work_but_settings_and_a_samples_mask_are_not(
    user, striped
):
    user.click(user.window.stage.welcome.samples[4])
    user.open(striped, k=5)
    assert not user.questions
    user.window.masks.use(
        [save(striped.with_name("m.png"), stripes(0, 1, widths=[45] * 2, height=60))]
    )
    assert not user.window.close()
    user.press("Ctrl+Z")
    user.click(user.controls.main.by_hand)
    user.click(user.canvas, user.at(5, 5))
    assert not user.window.close() and len(user.questions) == 2


def test_work_comes_back_after_a_crash_with_its_pasted_image(user, striped):
    QGuiApplication.clipboard().setImage(QImage(str(striped)))
    user.press("Ctrl+V")
    QGuiApplication.clipboard().clear()
    user.select_row(0)
    name_the_selection(user, "Sky")
    keeper, root = user.window.files.recovery, recovery.recovery_root()
    user.until(
        keeper.updated, lambda: any("Sky" in f.read_text() for f in root.glob("*/*.chromaseg"))
    )
    assert not keeper.offer(), "a window that is still open is left alone"
    (own,) = root.iterdir()
    shutil.copytree(own, root / "crashed", ignore=shutil.ignore_patterns("lock"))
    user.document.entry.path.unlink()
    user.answers[:] = ["Don't Save", "Recover"]
    user.drop(save(striped, slide()))
    assert keeper.offer()
    user.settle()
    assert user.cells(0)[0] == "Sky" and user.sees(45, 30) == RED and user.window.isWindowModified()
    user.answers.append("Don't Save")
    assert user.window.close() and not list(root.iterdir())


def test_moved_images_with_one_name_are_located_apart(user, tmp_path):
    days = [save(tmp_path / "old" / f"day{n}" / "img.png", photograph(n).pixels) for n in (5, 6)]
    user.drop(*days)
    project = save_project(user, tmp_path / "p.chromaseg")
    (tmp_path / "old").rename(tmp_path / "new")
    user.answers.append("Locate…")
    user.picks.append(tmp_path / "new/day5/img.png")
    user.drop(project)
    paths = [image.path for image in user.document.project.images]
    assert paths == [tmp_path / "new/day5/img.png", tmp_path / "new/day6/img.png"]
