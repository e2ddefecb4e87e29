"""The color space as a canvas, and what a step shows."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from core.features.color_spaces import from_rgb
from core.models.false_colors import FALSE_COLORS
from gui.dialogs.export import ExportDialog
from gui.plots.space_drawing import border_lines, probe_rows, pulling_dots
from tests.pictures import BLUE, GREEN, RED


def place_of(user, rgb):
    """In the color space."""
    space = user.document.settings.space
    return QPointF(
        *user.window.pane.plot.space_layout().places(from_rgb(np.array([rgb]), space)[0])
    ).toPoint()


def color_at(widget, point):
    return widget.grab().toImage().pixelColor(point).getRgb()[:3]


def start_with_one_far_off(user, striped, algorithm):
    """Prototype 1 is on the blue, and 2 is so far from every color that it is empty."""
    user.open(striped)
    user.click(user.controls.main.by_hand)
    user.click(user.canvas, user.at(15, 30))
    user.scroll(plot := user.window.pane.plot, plot.rect().center(), -3)
    user.click(plot, QPoint(15, 60))
    user.choose(user.controls.main.algorithm, algorithm)
    user.click(user.controls.main.run)
    user.press("Home")
    assert user.cells(2) == ["100.0%", "empty"]


def test_the_color_space_is_as_large_as_the_image_at_one_scale_and_zooms_and_pans(user, photo):
    user.open(photo)
    plot = user.window.pane.plot
    assert (plot.size() - user.canvas.size()).toTuple() in {(0, 0), (1, 0), (-1, 0)}
    assert min(plot.size().toTuple()) > 350
    origin, lighter, yellower = plot.space_layout().places(
        np.array([[0, 0, 0], [9, 0, 0], [0, 0, 9]])
    )
    assert (
        origin[1] - lighter[1] == pytest.approx(yellower[0] - origin[0]) and yellower[0] > origin[0]
    )
    first, gap = user.marker(0), (user.marker(2) - user.marker(0)).manhattanLength()
    user.scroll(plot, first, 2)
    assert (user.marker(0) - first).manhattanLength() <= 2
    assert (user.marker(2) - first).manhattanLength() == pytest.approx(gap * 1.25**2, abs=3)
    user.drag(plot, QPoint(20, 40), QPoint(60, 70))
    assert (user.marker(0) - first - QPoint(40, 30)).manhattanLength() <= 2
    user.click(user.window.stage.image_page.space_bar.fit)
    assert user.marker(0) == first


def test_dragging_turns_the_solid_cloud_without_changing_its_scale(user, photo):
    user.open(photo)
    plot = user.window.pane.plot
    user.click(user.window.stage.image_page.space_bar.solid)
    before, scale = user.marker(2), plot.space_layout().scale
    user.drag(plot, QPoint(20, 40), QPoint(180, 40))
    assert (user.marker(2) - before).manhattanLength() > 20 and plot.space_layout().scale == scale


def test_points_show_their_own_color_or_their_clusters(user, striped):
    user.open(striped, k=1)
    user.choose(user.controls.main.start, "corner")  # So that no trail crosses the green.
    plot = user.window.pane.plot
    assert color_at(plot, place_of(user, GREEN)) == pytest.approx(GREEN, abs=6)
    user.click(user.window.stage.image_page.space_bar.by_cluster)
    assert color_at(plot, place_of(user, GREEN)) == pytest.approx(FALSE_COLORS[0], abs=6)


def test_borders_are_drawn_only_where_the_space_is_a_plane(user, photo):
    user.open(photo, k=2)
    plot = user.window.pane.plot
    assert not border_lines(plot.space_layout(), plot.moment)
    user.choose(user.controls.main.space, "ab")
    (line,) = border_lines(plot.space_layout(), plot.moment)
    assert (line.center().toPoint() - (user.marker(0) + user.marker(1)) / 2).manhattanLength() <= 2
    off_the_cloud = line.pointAt(0.5 + 130 / line.length()).toPoint()
    assert min(min(color_at(plot, off_the_cloud + QPoint(dx, 0))) for dx in (-1, 0, 1)) < 200


def test_hovering_links_the_two_canvases_both_ways(user, striped):
    user.open(striped, k=2)
    user.view("original")
    plot, plain = user.window.pane.plot, user.window.pane.plot.grab().toImage()
    QTest.mouseMove(user.canvas, user.at(45, 30))
    np.testing.assert_allclose(plot.probe, from_rgb(np.array([RED]), "lab")[0], atol=1e-3)
    assert plot.grab().toImage() != plain
    rows = probe_rows(plot.moment, plot.probe)
    distances = np.linalg.norm(user.run.last.prototypes - plot.probe, axis=1)
    assert [row[1:] for row in rows] == [(distances.min(), 1), (distances.max(), 0)]
    QTest.mouseMove(plot, place_of(user, GREEN))
    user.settle()
    assert user.sees(75, 30) == GREEN and max(user.sees(45, 30) + user.sees(15, 30)) < 70
    QApplication.sendEvent(plot, QEvent(QEvent.Type.Leave))
    user.settle()
    assert user.sees(45, 30) == RED


def test_clicks_on_one_spot_stack_while_the_image_keeps_its_colors(user, striped):
    user.open(striped)
    plot = user.window.pane.plot
    user.click(user.controls.main.by_hand)
    assert user.controls.main.by_hand.isChecked() and "off the cloud" in user.hint
    for widget, point in [(user.canvas, user.at(15, 10))] * 3 + [(plot, QPoint(40, 50))] * 2:
        widget.grab()
        user.click(widget, point)
    colors = [one.color for one in user.document.settings.placed]
    assert colors[:3] == [BLUE] * 3 and colors[3] == colors[4] != BLUE
    assert [user.sees(x, 50) for x in (15, 45, 75)] == [BLUE, RED, GREEN]
    user.press("Space")
    assert user.playback.playing and user.context.display.options.view.title == "Segments"
    assert not user.controls.main.by_hand.isChecked()


def test_a_click_on_the_cloud_takes_the_color_that_is_there(user, striped):
    user.open(striped)
    user.click(user.controls.main.by_hand)
    user.click(user.window.pane.plot, place_of(user, RED))
    assert user.document.settings.placed[0].color == pytest.approx(
        from_rgb(np.array([RED]), "lab")[0], abs=1
    )


def test_stepping_alternates_and_paints_the_prototypes_colors(user, striped):
    start_with_one_far_off(user, striped, "kmeans")
    plot = user.window.pane.plot
    assert user.hint.startswith("Assign") and "2 has no pixels" in user.hint
    assert user.sees(75, 50) == pytest.approx(BLUE, abs=1), "the prototype's color, not the mean"
    assert plot.moment.state.targets is None
    user.press(".")
    user.watch()
    assert user.hint.startswith("Update") and "2, with none, stays" in user.hint
    swatch = user.metrics.table.model().index(0, 0).data(1).pixmap(32, 16).toImage()
    assert swatch.pixelColor(8, 8).getRgb()[:3] == user.sees(75, 50) != BLUE
    dots = pulling_dots(plot.space_layout(), plot.moment)
    assert (len(np.unique(dots[0], axis=0)), len(dots[1])) == (3, 0)
    on_a_pull = (user.marker(0) + place_of(user, GREEN)) / 2
    assert min(min(color_at(plot, on_a_pull + QPoint(0, dy))) for dy in (-1, 0, 1)) < 200
    user.press(".")
    user.watch()
    assert user.playback.time == 1 and plot.moment.state.targets is None


@pytest.mark.parametrize(
    ("algorithm", "is_pulled"), [("kmeans", False), ("weighted", True), ("inverse", True)]
)
def test_selecting_an_empty_prototype_lights_what_pulls_on_it(user, striped, algorithm, is_pulled):
    start_with_one_far_off(user, striped, algorithm)
    user.view("original")
    user.click(user.window.pane.plot, user.marker(1))
    assert (max(user.sees(45, 50) + user.sees(75, 50)) > 150) == is_pulled
    assert max(user.sees(15, 50)) < 70, "a pixel that lies on its own prototype pulls on no other"
    assert ("No pixel pulls" in user.hint) != is_pulled


def test_find_a_trap_says_that_it_searched_or_that_there_is_none(user, photo):
    user.open(photo, k=5)
    best = user.run.last.error
    user.click(user.controls.main.trap)
    user.watch()
    assert user.run.last.error >= 1.15 * best and "searched for" in user.hint
    user.controls.main.k.setValue(1)
    user.settle()
    assert "found no trap" in user.hint


@pytest.mark.parametrize("keys", ["Space", "Home", "Ctrl+E"])
def test_shortcuts_work_after_typing_a_number_and_take_it(user, photo, keys):
    user.open(photo)
    box = user.controls.main.k
    box.setFocus()
    box.selectAll()
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_6)
    QTest.keySequence(user.window.windowHandle(), keys)
    user.settle()
    assert user.run.k == 6
    if keys == "Ctrl+E":
        assert user.dialog(ExportDialog).files.count() == 7
    else:
        assert user.playback.playing if keys == "Space" else user.playback.time == 0
