"""Where painting, classes and layers meet each other, and work that is still under way."""

import io
import zipfile

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from core.artwork.recoloring import Recolor
from core.export.exporter import Exporter
from core.export.previews import export_previews
from core.models.class_edits import with_background
from core.pipeline.analysis import analyze
from core.pipeline.teaching_edits import with_strokes
from core.project.file import read_project
from gui.state.brush import BrushMode
from tests.pictures import GREEN, PINK, save
from tests.scenes import CREAM, logo, stained
from tests.test_gui.test_brush import TRUTH, mark_the_left_square


@pytest.fixture
def squares(tmp_path):
    return save(tmp_path / "squares.png", stained(TRUTH))


@pytest.fixture
def three_classes(user, squares):
    """The left square, the glass and the right square, with the last one in hand."""
    mark_the_left_square(user, squares, "layers")
    user.press("A")
    user.paint((170, 50), (210, 50))
    return user


@pytest.fixture
def repainted(user, striped):
    """A dab of the third stripe's class lies on the first stripe."""
    user.open(striped)
    user.switch_to("measure")
    user.press("F")
    user.press("3")
    user.paint((15, 30))
    user.press("Esc")
    assert user.class_map.labels[30, 15] == 2
    return user


@pytest.fixture
def designer(user, tmp_path):
    user.drop(save(tmp_path / "logo.png", logo()))
    user.switch_to("layers")
    return user


def select(user, *labels):
    user.context.display.set(selected=frozenset(labels))


def test_one_stroke_cuts_out_against_the_background(user, squares):
    user.drop(squares)
    user.switch_to("layers")
    user.press("S")
    user.paint((30, 50), (70, 50))
    assert user.class_map.labels[[40, 5], 50].tolist() == [0, 1] and not user.class_map.counts[254]
    select(user, 1)
    user.context.classes.toggle_background()
    user.settle()
    assert user.class_map.labels[5, 50] == 254


def test_what_is_unclassified_can_be_seen_to_be_painted(user, tmp_path):
    pixels = stained(TRUTH)
    pixels[:20, 200:220], pixels[:20, 220:] = GREEN, (0, 90, 0)
    mark_the_left_square(user, save(tmp_path / "a.png", pixels), "measure")
    assert (user.class_map.labels[10, [210, 230]] == 254).all()
    assert GREEN != user.sees(210, 10) != user.sees(230, 10)
    user.switch_to("layers")
    user.view("composite")
    assert user.sees(210, 10) == GREEN


def test_a_click_beside_the_image_is_no_stroke(three_classes):
    project = three_classes.document.project
    three_classes.paint((120, -15))
    assert three_classes.document.project is project


def test_escape_drops_a_stroke_that_is_being_drawn(three_classes):
    user, project = three_classes, three_classes.document.project
    user.drag(user.canvas, user.at(10, 10), user.at(60, 10), release=False)
    user.press("Esc")
    QTest.mouseRelease(user.canvas, Qt.MouseButton.LeftButton, pos=user.at(60, 10))
    user.press("S")
    QTest.mouseMove(user.canvas, user.at(90, 90))
    assert user.document.project is project and not user.window.tools.active.points


def test_quick_strokes_all_count_and_redo_has_those_of_a_canceled_lesson(three_classes):
    user = three_classes
    for y in (35, 65):
        user.paint((170, y), (210, y), settle=False)
    user.workers.cancel()
    user.settle()
    assert len(user.document.entry.strokes) == 3
    user.press("Ctrl+Shift+Z")
    assert len(user.document.result.analysis.entry.strokes) == 5


def test_the_brush_keeps_its_class_or_takes_one_that_exists(three_classes):
    user, brush = three_classes, three_classes.context.brush
    user.context.classes.rename(1, "Subject")
    user.settle()
    assert brush.chosen.name == "Class 3" and brush.label == 1
    user.press("Ctrl+Z")
    assert brush.chosen.name == "Class 3"
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert brush.chosen.name == "Background"


def test_edits_made_during_learning_go_to_the_rows_on_screen(three_classes):
    user, classes = three_classes, three_classes.context.classes
    select(user, 0)
    classes.delete()
    classes.delete()
    classes.rename(2, "Right")
    user.context.teaching.add_class()
    user.context.layers.move([2], 0)
    user.settle()
    assert user.class_map.names == ["Background", "Right", "Class 3"]
    assert user.class_map.stack == [1, 0, 2]


def test_rows_of_a_teaching_that_is_gone_make_no_classes(three_classes):
    user = three_classes
    user.context.teaching.stop()
    user.context.classes.rename(0, "Late")
    user.settle()
    assert not user.document.project.grouping.classes


def test_a_new_class_can_repaint_before_its_result_has_come(three_classes):
    user = three_classes
    user.context.teaching.add_class()
    user.window.commands.brush.tools[BrushMode.REPAINT].trigger()
    user.paint((10, 10))
    assert user.class_map.labels[10, 10] == 3


def test_a_hidden_taught_layer_stays_hidden_as_others_come_and_go(three_classes):
    user = three_classes
    user.context.layers.toggle_hidden(2)
    user.press("A")
    select(user, 0)
    user.context.classes.delete()
    user.settle()
    assert [user.class_map.names[one] for one in user.context.display.options.hidden] == ["Class 3"]


def test_a_cleared_name_does_not_take_anothers(three_classes):
    for label, name in ((2, "Class 1"), (0, "")):
        three_classes.context.classes.rename(label, name)
    three_classes.settle()
    assert three_classes.class_map.names == ["Class 2", "Background", "Class 1"]


def test_an_accuracy_of_one_class_says_so(user, squares):
    mark_the_left_square(user, squares, "measure")
    user.paint((5, 10), (235, 10))
    assert user.controls.teach.progress.text().endswith("of Background alone.")


def test_a_repaint_follows_its_class_into_a_group(repainted):
    repainted.context.classes.rename(1, "Red")
    repainted.settle()
    select(repainted, 1, 2)
    repainted.press("Ctrl+G")
    assert repainted.class_map.names[repainted.class_map.labels[30, 15]] == "Red"


def test_a_deleted_classes_repaint_does_not_go_to_the_next_class(repainted):
    select(repainted, 2)
    repainted.context.classes.delete()
    repainted.settle()
    repainted.context.classes.rename(1, "Red")
    repainted.settle()
    assert repainted.class_map.labels[30, 15] == 0 and not repainted.document.entry.corrections


def test_a_repaint_outlasts_its_classes_role(user, striped):
    user.open(striped)
    user.switch_to("measure")
    select(user, 2)
    user.context.classes.toggle_background()
    user.press("F")
    user.paint((15, 30))
    user.context.classes.change(lambda classes: with_background(classes, []))
    user.settle()
    assert user.class_map.labels[30, 15] == 2


@pytest.mark.parametrize(("key", "classes"), [("S", 3), ("A", 4)])
def test_beginning_to_teach_keeps_repaints_and_explore_ignores_them(repainted, key, classes):
    repainted.press(key)
    assert repainted.class_map.is_taught and len(repainted.class_map.classes) == classes
    assert repainted.class_map.labels[30, 15] == 2
    repainted.press("F")
    repainted.press("1")
    repainted.paint((45, 30))
    repainted.switch_to("explore")
    assert repainted.class_map.counts[:3].tolist() == [1800] * 3


def test_teaching_saved_from_explore_or_recovered_gives_the_same_labels(user, squares, tmp_path):
    mark_the_left_square(user, squares, "measure")
    labels = user.class_map.labels
    user.switch_to("explore")
    user.qtbot.waitSignal(user.window.files.recovery.updated).wait()
    [unsaved] = user.window.files.recovery._folder.glob("*.chromaseg")
    recovered = read_project(unsaved)
    user.picks.append(tmp_path / "p.chromaseg")
    user.press("Ctrl+S")
    saved = read_project(tmp_path / "p.chromaseg")
    assert saved.teaching.weights
    for project in (saved, recovered):
        assert np.array_equal(analyze(project).class_map.labels, labels)


def test_ordering_layers_does_not_fix_their_number(user, photo):
    user.open(photo)
    user.switch_to("layers")
    user.select_row(0)
    user.press("Ctrl+Up")
    for k in (6, 2, 3):
        user.controls.main.k.setValue(k)
        user.settle()
        assert [len(one.clusters) for one in user.class_map.classes] == [1] * k
    assert user.class_map.stack == [1, 0, 2]


def test_the_number_of_fills_is_that_which_was_found(user, striped):
    user.drop(striped)
    user.switch_to("layers")
    user.controls.main.k.setValue(5)
    user.settle()
    assert user.controls.main.k.value() == len(user.class_map.classes) == 3


def test_a_typed_color_is_undone_at_once_and_half_of_one_does_not_stick(designer):
    field = designer.metrics.layers.hex
    designer.select_row(1)
    for text in ("f80\r", "12"):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        designer.settle()
        if designer.class_map.recolors:
            designer.press("Ctrl+Z")
            assert not designer.class_map.recolors
    designer.select_row(2)
    assert field.text() == "#264653"


def test_typing_a_name_sets_off_no_key(designer):
    designer.select_row(1)
    designer.press("F2")
    for key in "safe1[o":
        QTest.keyClick(designer.window.windowHandle(), key)
    QTest.keyClick(designer.window.windowHandle(), Qt.Key.Key_Return)
    designer.settle()
    assert designer.class_map.names[1] == "safe1[o" and not designer.document.project.teaching


def test_openraster_alone_has_the_new_colors(designer, tmp_path):
    designer.select_row(1)
    designer.context.layers.recolor(Recolor(PINK, False))
    designer.settle()
    Exporter.of(designer.document.result.judgment).write(tmp_path / "out", ["ora"])
    with zipfile.ZipFile(tmp_path / "out/layers.ora") as archive:
        layer = PIL.Image.open(io.BytesIO(archive.read("data/1.png")))
    assert layer.getpixel((40, 48)) == (*PINK, 255)
    assert [one.name for one in (tmp_path / "out").glob("[!.]*")] == ["layers.ora"]


def test_a_hidden_layers_preview_shows_what_its_file_holds(designer):
    exporter = Exporter(designer.class_map, dict, hidden=frozenset([0]))
    assert tuple(export_previews(exporter)["soft/01-cluster.png"][2, 2]) == (*CREAM, 255)


def test_learning_from_masks_says_that_it_drops_repaints(repainted, tmp_path):
    mask = save(tmp_path / "mask.png", np.minimum(repainted.class_map.labels, 1) * np.uint8(255))
    repainted.drop(mask, on=repainted.metrics)
    repainted.click(repainted.controls.teach.from_masks)
    assert repainted.class_map.is_taught and "repaints" in repainted.hint


@pytest.mark.parametrize("edit", ["delete", "cut out"])
def test_an_edit_that_a_visit_cannot_show_ends_the_visit(user, squares, tmp_path, edit):
    mark_the_left_square(user, squares, "measure")
    user.document.visit(save(tmp_path / "other.png", stained(TRUTH, 1)))
    user.settle()
    before = user.document.project
    select(user, 0)
    user.context.classes.delete() if edit == "delete" else user.context.teaching.set_use(edit)
    user.settle()
    assert not user.errors() and user.document.project != before
    assert user.document.result.analysis.entry.path == squares


def test_a_stroke_does_not_lose_a_dropped_image_and_removing_one_names_its_strokes(
    user, squares, tmp_path
):
    mark_the_left_square(user, squares, "measure")
    user.drop(save(tmp_path / "other.png", stained(TRUTH, 1)), settle=False)
    user.document.edit(with_strokes(user.document.project, 0, user.document.entry.strokes[:1]))
    user.settle()
    assert [len(one.strokes) for one in user.document.project.images] == [3, 0]
    user.document.show_image(0)
    user.window.files.remove_image()
    user.settle()
    assert "strokes went with it" in user.hint
