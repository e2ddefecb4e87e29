"""Exclusions, classes, units and projects."""

import PIL.Image
import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from gui.widgets.numbers import LengthDialog
from tests.pictures import BLUE, GREEN, RED, save, stripes
from tests.test_gui.user import CTRL, LEFT, PLAIN


def name_the_selection(user, name):
    user.press("F2")
    editor = user.metrics.table.findChild(QLineEdit)
    QTest.keyClicks(editor, name)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    user.settle()


def test_regions_and_colors_are_left_out(user, striped):
    user.open(striped)
    form = user.controls.exclude
    user.switch_to("layers")
    user.click(form.color)
    user.click(user.canvas, user.at(75, 30))
    assert user.class_map.counts[:3].sum() == 3600 and user.sees(75, 30) != GREEN
    user.click(form.rectangle)
    user.drag(user.canvas, user.at(-2, -2), user.at(29.5, 29.5))
    assert user.class_map.counts[:3].sum() == 2700
    user.choose(form.side, "outside")
    user.click(form.polygon)
    for corner in ((39.5, 9.5), (49.5, 9.5), (49.5, 19.5), (39.5, 19.5)):
        user.click(user.canvas, user.at(*corner))
    QTest.mouseDClick(user.canvas, LEFT, PLAIN, user.at(39.5, 19.5))
    user.settle()
    assert user.class_map.counts[:3].sum() == 100
    user.click(form.color)
    user.click(user.canvas, user.at(45, 15))
    assert "every pixel" in user.errors()[0] and len(user.document.project.excluded_colors) == 1
    user.click(form.clear)
    assert user.class_map.counts[:3].sum() == 5400


def test_clusters_picked_on_the_canvas_become_a_named_class(user, striped):
    user.open(striped)
    user.click(user.canvas, user.at(15, 30))
    user.click(user.canvas, user.at(75, 30), modifier=CTRL)
    assert [index.row() for index in user.metrics.table.selectionModel().selectedRows()] == [0, 2]
    user.press("Ctrl+G")
    name_the_selection(user, "=Cool, 2 colors.")
    assert user.cells(0) == ["=Cool, 2 colors.", "Cluster 2"] and user.cells(2) == [
        "66.7%",
        "33.3%",
    ]
    assert user.sees(15, 30) == user.sees(75, 30) != BLUE
    user.click(user.canvas, user.at(45, 30))
    user.switch_to("measure")
    user.click(user.metrics.class_buttons["background"])
    assert user.cells(3) == ["100.0%", "background"]
    user.press("Ctrl+C")
    assert "\t'=Cool, 2 colors.\t3600\t" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()


def test_a_locked_prototype_keeps_a_rare_color(user, tmp_path):
    user.open(save(tmp_path / "a.png", stripes(BLUE, RED, GREEN, widths=[60, 60, 3], height=60)))
    user.click(user.canvas, user.at(121, 30))
    user.press("Ctrl+L")
    user.controls.main.k.setValue(2)
    user.settle()
    assert user.sees(121, 30) == GREEN


def test_a_scale_line_or_a_typed_size_gives_areas(user, striped):
    user.open(striped)
    user.switch_to("measure")
    user.click(user.controls.scale.scale)
    user.drag(user.canvas, user.at(10, 10), user.at(50, 40))
    dialog = user.dialog(LengthDialog)
    dialog.length.setValue(0.1)
    user.choose(dialog.unit, "mm")
    dialog.accept()
    assert user.document.entry.scale.pixel_size_um == pytest.approx(2, rel=0.01)
    box = user.controls.scale.pixel_size
    box.selectAll()
    QTest.keyClicks(box, "0,5")
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.settle()
    assert user.cells(4) == ["450"] * 3
    user.choose(user.controls.scale.unit, "cm")
    assert user.class_map.scale.pixel_size_um == 5000 and user.cells(4) == ["45,000"] * 3
    assert user.metrics.table.model().headerData(4, Qt.Orientation.Horizontal) == "mm²"


def test_a_project_asks_saves_and_finds_its_moved_image(user, stained, photo, tmp_path):
    user.open(stained)
    user.click(user.canvas, user.at(5, 30))
    name_the_selection(user, "Stain")
    assert not user.window.close() and "Save your work" in user.questions.pop()
    user.answers.append("Save")
    user.picks.append(project := tmp_path / "lab.chromaseg")
    user.drop(photo)
    assert user.document.entry.path == photo and project.exists()

    (tmp_path / "elsewhere").mkdir()
    user.answers.append("Locate…")
    user.picks.append(stained.rename(tmp_path / "elsewhere" / "renamed.png"))
    user.drop(project)
    assert user.cells(0)[0] == "Stain" and user.cells(2) == ["20.0%", "30.0%", "50.0%"]
    assert user.document.has_unsaved_work, "the new place is worth saving"
    user.press("Ctrl+S")
    project.write_text("{")
    user.drop(project)
    assert "damaged" in user.errors()[0] and user.cells(0)[0] == "Stain"


def test_a_project_keeps_its_own_copy_of_a_sample(user, tmp_path):
    user.click(user.window.stage.welcome.samples[4])
    user.picks.append(tmp_path / "class.chromaseg")
    for _ in range(2):
        user.press("Ctrl+S")
    user.drop(tmp_path / "class.chromaseg")
    source = user.document.entry
    assert sorted(tmp_path.glob("*.png")) == [source.path, *source.truth]


def test_a_dropped_folder_is_learned_as_one_and_grouped_by_its_masks(user, tmp_path):
    for name, colors, values in (("a", (BLUE, RED), (255, 0)), ("b", (RED, GREEN), (0, 255))):
        save(tmp_path / f"{name}.bmp", stripes(*colors))
        save(tmp_path / f"{name}.png", stripes(*values))
    user.open(tmp_path)
    user.drop(tmp_path, on=user.metrics)
    strip = user.window.stage.image_page.filmstrip
    assert strip.count() == 2 and user.cells(2) == ["50.0%", "50.0%", "empty"]
    user.click(strip.viewport(), strip.visualItemRect(strip.item(1)).center())
    assert user.sees(15, 5) == GREEN
    user.switch_to("measure")
    user.click(user.controls.teach.from_masks)
    assert user.cells(0) == ["0", "255"] and user.metrics.truth.accuracy.text() == "Accuracy 1.000"


def test_a_page_can_be_chosen(user, tmp_path):
    first, second = (PIL.Image.fromarray(stripes(color)) for color in (RED, BLUE))
    first.save(tmp_path / "pages.tif", save_all=True, append_images=[second])
    user.open(tmp_path / "pages.tif")
    assert "2 pages" in user.hint
    user.controls.main.page.activated.emit(1)
    user.settle()
    assert user.sees(5, 5) == BLUE


def test_a_folder_opens_without_its_unreadable_file(user, stained, striped, tmp_path):
    (tmp_path / "broken.png").touch()
    user.drop(tmp_path)
    (message,) = user.errors()
    assert message.startswith("1 of the 3 files") and "broken.png: the file is empty" in message
    assert [source.path for source in user.document.project.images] == [stained, striped]


def test_a_table_is_copied_with_the_users_decimal_mark(user, stained):
    user.open(stained)
    usual = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    user.press("Ctrl+C")
    QLocale.setDefault(usual)
    copied = QGuiApplication.clipboard().mimeData()
    assert "\t0,2\t" in copied.text() and 'sdval="0.2"' in copied.html()
    QGuiApplication.clipboard().clear()
