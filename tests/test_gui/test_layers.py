"""The Layers workspace, used as a designer would."""

import io

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from gui.dialogs.export import ExportDialog
from tests.pictures import load, save
from tests.scenes import CREAM, NAVY, TEAL, logo
from tests.test_gui.user import CTRL

ON_CREAM, ON_TEAL, ON_NAVY = (4, 4), (40, 48), (120, 48)


@pytest.fixture
def designer(user, tmp_path):
    user.drop(save(tmp_path / "logo.png", logo()))
    assert "Layers finds its exact colors" in user.hint
    user.switch_to("layers")
    return user


def click_list(user, point, **options):
    user.click(user.metrics.layers.list.viewport(), point, **options)


def test_flat_artwork_is_recognized_visibly_and_can_be_switched_off(designer):
    form = designer.controls.main
    assert form.flat.isChecked() and "3 exact fills" in designer.hint and form.k.value() == 3
    assert designer.class_map.colors.tolist() == [list(CREAM), list(TEAL), list(NAVY)]
    form.k.setValue(2)
    designer.settle()
    assert designer.class_map.colors.tolist() == [list(CREAM), list(TEAL)]
    designer.click(form.flat, QPoint(6, 8))
    assert not designer.document.project.fills and designer.run.iterations
    designer.switch_to("measure")
    designer.switch_to("layers")
    assert not form.flat.isChecked()


def test_a_photograph_is_left_as_it_is(user, photo):
    user.switch_to("layers")
    user.drop(photo)
    assert not user.controls.main.flat.isChecked() and not user.document.can_undo


def test_a_row_shows_its_layer_and_a_click_copies_the_hex(designer):
    parts, layers = designer.layer_row(1), designer.metrics.layers.list
    picture = layers.viewport().grab().toImage()
    places = parts.color.topLeft() + QPoint(8, 9), parts.thumbnail.center() - QPoint(12, 0)
    assert [picture.pixelColor(one).getRgb()[:3] for one in places] == [TEAL, TEAL]
    assert (
        layers.rows.index(1)
        .data(Qt.ItemDataRole.AccessibleTextRole)
        .startswith("Fill 2, #2a9d8f, 1")
    )
    click_list(designer, parts.color.center())
    assert (
        QGuiApplication.clipboard().text() == "#2a9d8f"
        and not designer.context.display.options.selected
    )


def test_hide_and_solo(designer):
    click_list(designer, designer.layer_row(1).eye.center())
    assert min(designer.sees(*ON_TEAL)) > 200 and designer.sees(*ON_NAVY) == NAVY
    click_list(
        designer, designer.layer_row(1).eye.center(), modifier=Qt.KeyboardModifier.AltModifier
    )
    assert designer.sees(*ON_TEAL) == TEAL and min(designer.sees(*ON_NAVY)) > 200
    designer.select_row(1)
    designer.click(designer.metrics.layers.buttons["solo"])
    assert designer.sees(*ON_NAVY) == NAVY


def test_layers_are_reordered_by_dragging_and_by_keys(designer):
    layers = designer.metrics.layers.list
    assert layers.rows.labels == [2, 1, 0]
    designer.drag(layers.viewport(), designer.layer_row(0).name.center(), QPoint(120, 3))
    assert layers.rows.labels == [0, 2, 1] and designer.context.display.options.selected == {0}
    designer.press("Ctrl+Down")
    assert layers.rows.labels == [2, 0, 1]
    designer.press("Ctrl+Up")
    assert layers.rows.labels == [0, 2, 1]


def test_merged_layers_keep_their_own_pixels(designer):
    designer.select_row(1)
    click_list(designer, designer.layer_row(2).name.center(), modifier=CTRL)
    designer.click(designer.metrics.layers.buttons["group"])
    assert designer.class_map.names == ["Fill 1", "Fills 2 + 3"]
    click_list(designer, designer.layer_row(0).eye.center())
    assert (designer.sees(*ON_TEAL), designer.sees(*ON_NAVY)) == (TEAL, NAVY)


def test_recoloring_is_live_undone_by_the_drag_and_exported(designer, tmp_path):
    panel = designer.metrics.layers
    designer.select_row(1)
    designer.drag(panel.picker, QPoint(20, 20), QPoint(150, 40))
    picked = designer.class_map.classes[1].recolor.color
    assert designer.sees(*ON_TEAL) == picked != TEAL and designer.sees(*ON_NAVY) == NAVY
    panel.hex.selectAll()
    QTest.keyClicks(panel.hex, "f80\r")
    designer.settle()
    assert designer.sees(*ON_TEAL) == (255, 136, 0)
    click_list(designer, designer.layer_row(0).eye.center())
    designer.press("Ctrl+E")
    dialog = designer.dialog(ExportDialog)
    dialog.kinds["composite"].setChecked(True)
    designer.click(dialog.export)
    picture = load(tmp_path / "logo-segments/composite.png")
    assert picture.shape == (96, 160, 4) and picture[4, 4, 3] == 0
    edge = picture[:, :80][(picture[:, :80, 3] > 0) & (picture[:, :80, 3] < 255)]
    assert len(edge) > 50 and (edge[:, :3] == (255, 136, 0)).all()
    assert "#ff8800" in (tmp_path / "logo-segments/layers.svg").read_text().replace(
        "#f80", "#ff8800"
    )
    assert "fdf6e9" not in (tmp_path / "logo-segments/palette.css").read_text()
    designer.canvas.setFocus()
    designer.press("Ctrl+Z")
    assert designer.sees(*ON_TEAL) == picked
    designer.press("Ctrl+Z")
    assert designer.sees(*ON_TEAL) == TEAL


def test_a_photographs_layer_keeps_its_shading_unless_told(user, photo):
    user.drop(photo)
    user.switch_to("layers")
    user.select_row(2)
    panel = user.metrics.layers

    def shades():
        class_map = user.class_map
        return len(np.unique(class_map.recolored().rows(0, 50)[class_map.labels[:50] == 2], axis=0))

    user.click(panel.picker, QPoint(100, 106))
    shaded = shades()
    user.click(panel.shading, QPoint(6, 8))
    assert shades() < 0.7 * shaded
    user.click(panel.reset)
    assert not user.class_map.recolors


def test_a_layer_is_copied_and_dragged_out_with_soft_edges(designer, monkeypatch):
    designer.select_row(1)
    designer.press("Ctrl+C")
    copied = QGuiApplication.clipboard().mimeData().data("image/png").data()
    layer = np.array(PIL.Image.open(io.BytesIO(copied)))
    assert (layer[layer[..., 3] > 0][:, :3] == TEAL).all() and len(np.unique(layer[..., 3])) > 10
    layers, dragged = designer.metrics.layers.list, []
    monkeypatch.setattr(layers, "start_drag", lambda mime, _: dragged.append(mime.urls()))
    designer.drag(
        layers.viewport(), designer.layer_row(1).name.center(), QPoint(-300, 60), release=False
    )
    [[url]] = dragged
    assert np.array_equal(load(url.toLocalFile()), layer)
    QGuiApplication.clipboard().clear()


def test_a_layers_order_color_and_fills_are_saved(designer, tmp_path):
    designer.select_row(0)
    designer.press("Ctrl+Up")
    designer.click(designer.metrics.layers.picker)
    before = designer.class_map
    designer.picks.append(tmp_path / "p.chromaseg")
    designer.press("Ctrl+S")
    designer.drop(tmp_path / "p.chromaseg")
    after = designer.class_map
    assert after is not before and (after.classes, after.fills) == (before.classes, before.fills)
    assert np.array_equal(after.labels, before.labels) and after.stack == [1, 0, 2]
