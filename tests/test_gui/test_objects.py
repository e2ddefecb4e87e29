"""Counting, filtering and correcting objects in Measure."""

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from gui.canvas.object_outlines import SELECTED
from tests.object_scenes import discs
from tests.pictures import save
from tests.test_gui.user import LEFT, PLAIN


@pytest.fixture
def counting(user, tmp_path):
    """Three small blue nuclei, of which two touch, and a large brown one, which is row 1."""
    pixels = np.full((100, 160, 3), 240, np.uint8)
    pixels[discs((100, 160), (20, 50, 10), (38, 50, 10), (80, 50, 10))] = 70, 70, 150
    pixels[discs((100, 160), (130, 50, 18))] = 110, 70, 40
    user.open(save(tmp_path / "nuclei.png", pixels), k=2)
    user.switch_to("measure")
    tick(user, user.controls.objects.count)
    return user


def tick(user, box):
    user.click(box, box.rect().topLeft() + QPointF(7, box.height() / 2).toPoint())


def summary(user):
    return user.metrics.objects.summary.text()


def on_histogram(user, x, y=0.5):
    plot = user.metrics.objects.histogram
    plot.grab()
    return plot.mapFromScene(plot.panel.vb.mapViewToScene(QPointF(x, y)))


def test_rules_change_the_count_and_can_be_undone(counting):
    user, form = counting, counting.controls.objects
    assert user.metrics.objects.isVisible() and summary(user) == "Cluster 1: 4 counted"
    tick(user, form.split)
    assert user.metrics.objects.table.rows.rowCount() == 3
    user.press("Ctrl+Z")
    user.choose(form.stains, "h-dab")
    user.choose(form.positive, "od_dab")
    assert summary(user) == "Cluster 1: 4 counted, 1 positive (25.0%)" and form.split.isChecked()
    user.choose(form.stains, "none")
    assert summary(user) == "Cluster 1: 4 counted"
    user.switch_to("layers")
    assert user.context.objects.objects is None


def test_an_object_its_row_and_its_bar_select_each_other(counting):
    user, shown, tab = counting, counting.context.objects, counting.metrics.objects

    def marked_rows():
        cells = (tab.table.rows.index(row, 0) for row in range(4))
        return [cell.data() for cell in cells if cell.data(Qt.ItemDataRole.BackgroundRole)]

    def outlined_columns():
        picture, y = user.canvas.grab().toImage(), user.at(0, 50).y()
        lit = [
            x for x in range(picture.width()) if picture.pixelColor(x, y).getRgb()[:3] == SELECTED
        ]
        return [round(user.canvas.to_image(QPointF(x, y)).x()) for x in (lit[0], lit[-1])]

    user.click(user.canvas, user.at(80, 50))
    assert marked_rows() == ["4"] and outlined_columns() == [70, 91]
    assert not user.context.display.options.selected
    user.click(tab.table.viewport(), tab.table.visualRect(tab.table.rows.index(0, 1)).center())
    assert outlined_columns() == [112, 149]
    user.click(tab.histogram.viewport(), on_histogram(user, 315))
    assert marked_rows() == ["2", "3", "4"] and outlined_columns() == [10, 91]
    user.press("Esc")
    assert not len(shown.selected_rows)


def test_a_limit_filters_as_it_is_dragged_and_is_one_step_to_undo(counting, monkeypatch):
    monkeypatch.setitem(pg.CONFIG_OPTIONS, "mouseRateLimit", 0)  # These moves take no time.
    user, plot = counting, counting.metrics.objects.histogram
    before, view = user.document.project, plot.viewport()
    start, end = on_histogram(user, plot.lines[1].value()), on_histogram(user, 700)
    QTest.mouseMove(view, start)
    user.drag(view, start, end, release=False)
    assert summary(user) == "Cluster 1: 3 counted" and user.document.project is before
    QTest.mouseRelease(view, LEFT, PLAIN, end)
    user.settle()
    assert user.class_map.classes[0].objects.limits[0].high == pytest.approx(700, abs=15)
    assert [sum(column) for column in list(zip(*plot.numbers()[1:], strict=True))[2:]] == [4, 3]
    user.press("Ctrl+Z")
    assert summary(user) == "Cluster 1: 4 counted"


def test_objects_are_deleted_split_and_joined(counting, tmp_path):
    user, shown = counting, counting.context.objects
    user.press("D")
    for place in ((80, 50), (80, 90)):
        user.click(user.canvas, user.at(*place))
    assert len(shown.objects) == 3 and len(user.document.entry.object_edits) == 1
    user.press("J")
    user.paint((20, 50), (38, 50))
    user.press("X")
    user.paint((130, 20), (130, 80))
    assert sorted(shown.objects.columns["x"]) == pytest.approx([29, 122, 138], abs=1)
    user.metrics.objects.table.copy.trigger()
    assert len(QGuiApplication.clipboard().text().splitlines()) == 4
    user.picks.append(tmp_path / "objects.csv")
    user.metrics.objects.table.save.trigger()
    user.click(user.controls.objects.clear)
    assert len(shown.objects) == 4
    assert len((tmp_path / "objects.csv").read_text("utf-8-sig").splitlines()) == 4


def test_choosing_the_same_column_again_keeps_a_typed_threshold(counting):
    user, form = counting, counting.controls.objects
    user.choose(form.positive, "mean_red")
    form.threshold.setValue(5)
    user.settle()
    user.choose(form.positive, "mean_red")
    assert user.context.objects.rules.positive.above == 5
