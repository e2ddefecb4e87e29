"""Times through the real window, which needs a display. Sizes are given as WIDTHxHEIGHT."""

# ruff: noqa: B023 - each lambda is called before its loop goes on.

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from core.images.reading import read_image
from core.render.views import View
from gui.app.launch import configure
from gui.app.main_window import MainWindow
from gui.state.display import Workspace
from tests.benchmarks.common import best_time, print_header, print_row, unseen_jpeg
from tests.pictures import save

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
_DROP = "From the drop to the result on screen, median of 5"


class Stopwatch:
    """Times actions, and the longest that each keeps the event loop from turning."""

    def __init__(self, window):
        self.window, self.rows, self.holds, self._slowest = window, {}, {}, {}
        self._longest, self._last = 0, time.perf_counter()
        self._pulse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._pulse.timeout.connect(self._beat)
        self._pulse.start()

    def _beat(self):
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now

    def wait(self, done=None):
        done = done or (lambda: self.window.context.workers.idle)
        QApplication.processEvents()
        while not done():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()  # Paints.

    def time(self, title, act, done=None):
        self.wait()
        self._longest, began = 0, time.perf_counter()
        self._last = began
        act()
        self.wait(done)
        seconds = time.perf_counter() - began
        self.wait()
        self._beat()
        self.settled = time.perf_counter() - began
        self.rows[title] = max(self._slowest.get(title, 0), 1e3 * seconds)
        self._slowest[title] = self.rows[title]
        self.holds[title] = max(self.holds.get(title, 0), 1e3 * self._longest)
        return seconds


def drop(window, path):
    mime, point, action = QMimeData(), QPointF(600, 300), Qt.DropAction.CopyAction
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(window.windowHandle(), kind(point, action, mime, LEFT, PLAIN))


def frames_per_second(watch, title, canvas, playback):
    frames = []
    canvas.rendered.connect(count := lambda: frames.append(None))
    seconds = watch.time(title, playback.replay, lambda: not playback.moving)
    canvas.rendered.disconnect(count)
    watch.rows[title] = len(frames) / seconds


def application_in(folder):
    """With its settings kept there."""
    application = QApplication.instance() or QApplication([])
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    configure(application)
    return application


def new_window():
    window = MainWindow()
    window.resize(1366, 738)
    window.show()
    window.warm_up()
    return window


def measure(path, folder):
    window = new_window()
    watch, canvas, context = Stopwatch(window), window.pane.canvas, window.context
    commands, playback = window.commands, context.playback
    watch.wait()
    QTest.qWait(1200)
    drops, decodings = [], []
    for _ in range(5):
        shown = canvas.rendering and canvas.rendering.picture.image
        is_new = lambda: canvas.rendering and canvas.rendering.picture.image is not shown  # noqa: E731
        drops.append(watch.time(_DROP, lambda: drop(window, path), is_new))
        decodings.append(best_time(lambda: read_image(path), 1))
    watch.rows[_DROP] = 1e3 * np.median(drops)
    watch.rows["The same, the first time"] = 1e3 * drops[0]
    watch.rows["Decoding the file, for comparison"] = 1e3 * np.median(decodings)
    before = context.document.result
    watch.time(
        "Changing K",
        lambda: window.stage.controls.main.k.setValue(8),
        lambda: context.document.result is not before and not context.workers.drawing.jobs,
    )
    frames_per_second(watch, "Playback, frames a second", canvas, playback)
    for time_ in (1.5, 3, playback.length):
        watch.time("Scrubbing", lambda: playback.seek(time_))
    for factor in (4, 4, 1 / 16):
        watch.time("Zooming", lambda: canvas.zoom_by(factor))
    for view in [*list(View)[:5], View.SEGMENTS]:
        watch.time("Switching view, the slowest", lambda: context.display.set(view=view))
    watch.time("Silhouette view", lambda: context.display.set(view=View.SILHOUETTE))
    context.display.set(view=View.SEGMENTS)
    mask = save(folder / "mask.png", context.document.result.analysis.class_map.labels * 30)
    watch.time("Reading a mask and scoring", lambda: window.masks.use([mask]))
    window.stage.metrics.tabs.setCurrentWidget(window.stage.metrics.choose_k)
    watch.time("Sweeping K from 2 to 8", window.stage.metrics.choose_k.sweep)
    for title, command in (
        ("Stress test", commands.stress),
        ("Agreement under noise", commands.noise_plot),
        ("Opening the export dialog", commands.export),
    ):
        watch.time(title, command.trigger, lambda: not (context.workers.visible_jobs()))
        for dialog in window.findChildren(QDialog):
            dialog.reject()
    watch.time(
        "Compare, until it plays",
        commands.compare.trigger,
        lambda: window.stage.compare_page.comparison.animations,
    )
    page = window.stage.compare_page
    frames_per_second(watch, "Compare, frames a second", page.columns[0].pane.canvas, page.playback)
    watch.time("Leaving Compare", commands.compare.trigger)
    watch.time(
        "Present, until it plays", commands.present.trigger, lambda: page.comparison.animations
    )
    frames_per_second(watch, "Present, frames a second", page.columns[0].pane.canvas, page.playback)
    watch.time("Leaving Present", commands.present.trigger)
    maps = window.stage.failure_page
    watch.time("The first failure map", commands.failure_map.trigger, lambda: maps.map)
    commands.failure_map.trigger()
    watch.time("Finding a trap", commands.trap.trigger, lambda: context.document.current)
    playback.seek(playback.length)
    context.display.set(selected=frozenset([0]))
    frames_per_second(watch, "Playback with a selection, frames a second", canvas, playback)
    context.display.set(selected=frozenset())
    for workspace in reversed(Workspace):
        watch.time("Switching workspace", lambda: context.display.switch_to(workspace))
    plot = window.pane.plot
    for dot in plot.space_layout().dots[:5]:
        watch.time("Pointing at the cloud", lambda: QTest.mouseMove(plot, QPointF(*dot).toPoint()))
    context.plane_camera.set(solid=True)
    for _ in range(5):
        watch.time("Turning the cloud", lambda: context.plane_camera.turn(0.1, 0))
    context.plane_camera.set(solid=False)
    watch.wait()
    grab = QPointF(*plot.grip.centers[0]).toPoint()
    QTest.mousePress(plot, LEFT, PLAIN, grab)
    for step in np.arange(8, 40, 8).tolist():
        point = grab + QPoint(step, 0)
        watch.time("Dragging a prototype, to its preview", lambda: QTest.mouseMove(plot, point))
    QTest.mouseRelease(plot, LEFT, PLAIN, point)
    watch.wait()
    window.files.if_work_is_safe = lambda go_on: go_on()
    window.close()
    return watch


def main():
    sizes = [tuple(map(int, size.split("x"))) for size in sys.argv[1:] or ("481x321", "6000x4000")]
    with tempfile.TemporaryDirectory() as name:
        _application = application_in(name)
        watches = [measure(unseen_jpeg(Path(name), *size), Path(name)) for size in sizes]
    print_header(
        "In the window, ms",
        *(f"{w * h / 1e6:.3g} MP" for w, h in sizes),
        "GUI thread held, at most",
    )
    for title in watches[0].rows:
        hold = max(watch.holds.get(title, 0) for watch in watches)
        print_row(
            title,
            *(f"{watch.rows[title]:,.0f}" for watch in watches),
            f"{hold:.0f}" if hold else "",
        )


if __name__ == "__main__":
    main()
