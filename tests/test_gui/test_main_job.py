"""Drop an image, place prototypes, watch them move, export."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider

from core.base.parallel import checkpoint
from core.models.false_colors import FALSE_COLORS
from gui.app.faults import FaultReporter
from gui.dialogs.export import ExportDialog
from gui.state import document as document_module
from gui.widgets.theme import DARK, apply_theme
from tests.pictures import BLUE, GREEN, RED, load, save, stripes
from tests.test_gui.user import LEFT, PLAIN, RIGHT


@pytest.fixture
def gate(monkeypatch):
    """Once cleared, holds every run in the middle until it is set again."""
    gate, analyze = threading.Event(), document_module.analyze
    gate.set()

    def held(*arguments):
        while not gate.wait(0.005):
            checkpoint()
        return analyze(*arguments)

    monkeypatch.setattr(document_module, "analyze", held)
    return gate


def test_a_dropped_image_is_segmented_at_once(user, striped):
    assert user.window.stage.welcome.isVisible()
    user.drop(striped)
    assert [user.sees(x, 30) for x in (15, 45, 75)] == [BLUE, RED, GREEN]
    assert sorted(user.cells(2)) == ["33.3%"] * 3 + ["empty"]
    assert "3 of 4 clusters used, 1 empty" in user.window.status.outcome.text()


def test_a_changed_setting_runs_again_and_a_changed_view_does_not(user, striped):
    user.open(striped, k=1)
    mean = tuple(np.mean([BLUE, RED, GREEN], axis=0).round())
    assert user.sees(15, 30) == user.sees(75, 30) == mean
    result = user.document.result
    user.view("original")
    assert user.sees(15, 30) == BLUE and user.document.result is result


def test_the_views(user, striped):
    user.open(striped)
    bar = user.window.stage.image_page.views
    user.click(bar.false_colors, QPoint(6, bar.false_colors.height() // 2))
    assert user.sees(45, 30) == tuple(FALSE_COLORS[1])
    user.view("overlay")
    bar.opacity.setValue(50)
    user.settle()
    assert user.sees(45, 30) == pytest.approx(np.mean([RED, FALSE_COLORS[1]], axis=0), abs=1)
    user.view("outlines")
    shot, y = user.canvas.grab().toImage(), user.at(0, 30).y()
    line = [
        shot.pixelColor(x, y).getRgb()[:3] for x in range(user.at(0, 0).x(), user.at(89, 0).x())
    ]
    outlines = list(map(tuple, FALSE_COLORS[:2].tolist()))
    assert [color for color in line if color in outlines] == outlines
    assert sum(color not in (BLUE, RED, GREEN) for color in line) <= 4
    user.switch_to("layers")
    user.view("layers")
    assert len(user.canvas.tiles()) == 3
    assert user.sees(15, 30) == BLUE and min(user.sees(45, 30)) > 200


def test_a_cluster_can_be_hidden(user, striped):
    user.open(striped)
    table = user.metrics.table
    user.click(
        table.viewport(), table.visualRect(table.model().index(1, 0)).topLeft() + QPoint(10, 12)
    )
    assert min(user.sees(45, 30)) > 200 and user.sees(15, 30) == BLUE


def test_zooming_keeps_the_pixel_under_the_cursor_and_shows_true_pixels(user, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (1500, 2000, 3), np.uint8)
    user.open(save(tmp_path / "noise.bmp", pixels))
    user.view("original")
    point = user.at(1200, 700)
    before = user.canvas.to_image(point.toPointF())
    user.scroll(user.canvas, point, 16)
    assert (user.canvas.to_image(point.toPointF()) - before).manhattanLength() < 3
    user.drag(user.canvas, point, point - QPoint(60, 40))
    assert user.sees(1203, 702) == tuple(pixels[702, 1203])
    QTest.mouseMove(user.canvas, user.at(1203, 702))
    assert user.window.status.readout.text().startswith(
        f"x 1203, y 702 · #{pixels[702, 1203].tobytes().hex()} · Cluster"
    )


def test_placing_dragging_removing_and_undoing_on_the_image(user, striped):
    user.open(striped)
    user.click(user.controls.main.by_hand)
    assert user.controls.main.algorithm.currentData() == "kmeans"
    assert "Switched from Robust" in user.hint
    assert not user.controls.main.run.isEnabled() and user.sees(45, 30) == RED
    for x in (75, 15):
        user.click(user.canvas, user.at(x, 10))
    assert user.controls.main.k.value() == 2 and user.run.iterations == 0
    assert sorted(user.cells(1)) == ["1,800", "3,600"]
    user.view("segments")

    user.canvas.grab()
    user.drag(user.canvas, user.at(15, 10), user.at(45, 10), release=False)
    user.settle()
    assert user.sees(75, 50) == GREEN, "the preview follows before the button is released"
    QTest.mouseRelease(user.canvas, LEFT, PLAIN, user.at(45, 10))
    user.settle()
    assert [one.color for one in user.document.settings.placed] == [GREEN, RED]

    user.canvas.grab()
    user.click(user.canvas, user.at(75, 10), RIGHT)
    assert [one.color for one in user.document.settings.placed] == [RED]
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert [one.color for one in user.document.settings.placed] == [GREEN, BLUE]
    user.window.commands.redo.trigger()
    user.settle()
    user.canvas.grab()
    user.select_row(1)
    user.press("Del")
    assert [one.color for one in user.document.settings.placed] == [GREEN]


def test_the_color_plot_places_a_prototype_where_no_pixel_is(user, photo):
    user.open(photo)
    user.click(user.controls.main.by_hand)
    user.click(user.canvas, user.at(70, 80))
    viewport, spot = user.window.pane.plot, QPoint(12, 530)
    user.click(viewport, spot)
    assert (user.marker(1) - spot).manhattanLength() <= 1
    lightness, a, b = user.document.settings.placed[1].color
    assert a == pytest.approx(user.document.result.cloud.sampled.samples.mean[1])
    assert lightness < 0 and b < -20
    assert user.cells(2)[1] == "empty"
    user.drag(viewport, spot, spot + QPoint(20, -30))
    assert (user.marker(1) - spot - QPoint(20, -30)).manhattanLength() <= 1


def test_playback_moves_the_canvas_the_table_and_the_cursor_in_step(user, photo):
    user.open(photo, k=4)
    user.click(user.controls.main.far)
    user.choose(user.controls.main.algorithm, "weighted")
    transport, final = user.window.stage.image_page.transport, user.sees(20, 90)
    user.click(transport.buttons["first"])
    assert user.cells(2).count("empty") == 3 and user.sees(20, 90) == user.sees(75, 20) != final
    times = []
    user.playback.moved.connect(lambda: times.append(user.playback.time))
    for button, time in (("forward", 0.5), ("forward", 1), ("forward", 1.5), ("back", 1)):
        user.click(transport.buttons[button])
        user.watch()
        assert user.playback.time == user.metrics.convergence.cursor_line.value() == time
        assert user.cells(1) == [f"{count:,.0f}" for count in user.run.frames[int(time)].counts]
    assert any(time % 0.5 for time in times), "prototypes glide between frames"
    user.drag(
        transport.slider,
        QPoint(transport.slider.width() // 2, 5),
        QPoint(transport.slider.width() // 2, 5),
    )
    assert user.playback.time > 1
    user.click(transport.buttons["play"])
    user.watch()
    assert user.playback.time == user.run.iterations and user.sees(20, 90) == final


def test_only_the_newest_request_is_ever_shown(user, striped, photo, gate):
    user.open(striped)
    shown = []
    user.document.resultChanged.connect(
        lambda: shown.append((user.document.result.analysis.entry.path, user.run.k))
    )
    gate.clear()
    for k in (5, 6):
        user.controls.main.k.setValue(k)
    user.drop(photo, settle=False)
    user.click(user.canvas, settle=False)
    user.until(user.workers.changed, lambda: user.document.entry.path == photo)
    user.controls.main.k.setValue(2)
    gate.set()
    user.settle()
    assert shown == [(photo, 2)]


def test_cancel_goes_back_to_the_result_on_screen(user, striped, gate):
    user.open(striped)
    result = user.document.result
    gate.clear()
    user.controls.main.k.setValue(9)
    user.qtbot.waitUntil(user.window.status.cancel.isVisible)
    user.click(user.window.status.cancel)
    assert user.controls.main.k.value() == 3 and user.document.current is result


def test_closing_in_the_middle_of_a_run(user, striped, gate):
    gate.clear()
    user.drop(striped, settle=False)
    user.until(user.workers.changed, lambda: user.document.project.images)
    assert user.window.close() and not user.workers.interactive.isRunning()


def test_a_bad_file_gets_one_message_and_the_work_stays(user, striped, tmp_path):
    user.open(striped)
    (tmp_path / "cut.png").write_bytes(striped.read_bytes()[:60])
    (tmp_path / "nothing").mkdir()
    for name, cause in (
        ("cut.png", "cut short"),
        ("gone.jpg", "no such file"),
        ("nothing", "no images"),
    ):
        user.drop(tmp_path / name)
        (message,) = user.errors()
        assert message.startswith(name) and cause in message
    assert user.document.entry.path == striped and user.sees(15, 30) == BLUE


def test_an_unexpected_exception_is_logged_and_the_app_carries_on(
    user, striped, tmp_path, monkeypatch
):
    user.open(striped)
    reporter = FaultReporter(user.window, tmp_path / "logs" / "log.txt")
    with monkeypatch.context() as patch:
        patch.setattr("sys.excepthook", reporter.report)
        patch.setattr(document_module, "analyze", lambda *_: 1 / 0)
        user.controls.main.k.setValue(5)
        user.settle()
    assert "ZeroDivisionError" in user.errors()[0]
    assert "Traceback" in (tmp_path / "logs" / "log.txt").read_text()
    user.controls.main.k.setValue(2)
    user.settle()
    assert user.run.k == 2


def test_pasted_and_dragged_image_data(user, striped, tmp_path):
    QGuiApplication.clipboard().setImage(QImage(str(striped)))
    user.press("Ctrl+V")
    assert user.sees(45, 30) == RED
    from_browser = QMimeData()
    from_browser.setData("image/png", save(tmp_path / "b.png", stripes(GREEN)).read_bytes())
    user.drop(mime=from_browser)
    assert user.sees(5, 5) == GREEN
    QGuiApplication.clipboard().setText("words")
    user.press("Ctrl+V")
    assert "no image" in user.errors()[0]
    QGuiApplication.clipboard().clear()


def test_recent_files_and_samples(user, striped):
    user.click(user.window.stage.welcome.samples[4])
    assert user.run.k == 4 and user.context.evaluator.evaluation.scores[0].accuracy > 0.9
    user.picks.append(striped)
    user.press("Ctrl+O")
    menu = user.window.commands.recent
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == ["stripes.png"]


def test_export_previews_then_writes_and_asks_before_replacing(user, striped):
    user.open(striped)
    folder = striped.with_name("stripes-segments")
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    listed = [dialog.files.item(row).text() for row in range(dialog.files.count())]
    assert (
        dialog.files.item(1).icon().pixmap(90, 60).toImage().pixelColor(45, 30).getRgb()[:3] == RED
    )
    user.click(dialog.export)
    assert sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*.*")) == sorted(
        listed
    )
    assert tuple(load(folder / "layers" / "02-cluster.png")[0, 45]) == (*RED, 255)
    assert "Exported 4 files" in user.hint
    user.press("Ctrl+E")
    user.click(user.dialog(ExportDialog).export)
    assert "Replace 4 of its files?" in user.questions[0] and user.dialog(ExportDialog)


def test_the_window_fits_a_small_screen_in_the_dark_with_a_tooltip_on_every_control(user):
    user.click(user.window.stage.welcome.samples[4])
    apply_theme("dark")
    user.settle()
    assert user.window.size().toTuple() == (1366, 738)
    assert user.metrics.convergence.grab().toImage().pixelColor(2, 2) == DARK.panel
    for kind in (QAbstractButton, QAbstractSpinBox, QComboBox, QSlider):
        for control in user.controls.widget().findChildren(kind):
            assert control.toolTip() or control.window().windowType() == Qt.WindowType.Popup


def test_space_plays_unless_the_keyboard_is_on_a_button(user, photo):
    user.open(photo)
    user.press("Space")
    assert user.playback.playing
    user.controls.main.start.setFocus()
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_Tab)
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_Space)
    assert user.document.settings.start == "hand"


def test_the_readout_names_the_cluster_of_its_own_pixel_when_zoomed_out(user, tmp_path):
    pixels = np.array([BLUE, RED], np.uint8)[np.random.default_rng(0).integers(2, size=(900, 1300))]
    user.open(save(tmp_path / "specks.png", pixels), k=2)
    for step in range(30):
        QTest.mouseMove(user.canvas, user.canvas.rect().center() + QPoint(step, step))
        assert user.window.status.readout.text().endswith(
            ("#1428b4 · Cluster 1 ", "#c81e1e · Cluster 2 ")
        )
