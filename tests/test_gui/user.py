"""Using the window as a person does: through drop, mouse and key events."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from core.render.views import View
from gui.state.display import Workspace

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, CTRL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
PATIENCE_MS = 60_000  # The first test may have to compile the kernels.


class User:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.qtbot, self.context = window, qtbot, window.context
        self.document, self.workers = self.context.document, self.context.workers
        self.canvas, self.playback = window.pane.canvas, self.context.playback
        self.controls, self.metrics = window.stage.controls, window.stage.metrics
        self.answers, self.questions, self.picks = [], [], []
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self._answer(box))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(self.picks.pop(0)), ""))
        monkeypatch.setattr(
            QFileDialog, "getOpenFileNames", lambda *_: ([str(self.picks.pop(0))], "")
        )

    def _answer(self, box):
        self.questions.append(box.text())
        answer = self.answers.pop(0) if self.answers else "Cancel"
        next(one for one in box.buttons() if one.text().replace("&", "") == answer).click()

    @property
    def class_map(self):
        return self.document.result.analysis.class_map

    @property
    def run(self):
        return self.document.result.animation.run

    def until(self, signal, condition):
        while not condition():
            self.qtbot.waitSignal(signal, timeout=PATIENCE_MS).wait()

    def settle(self):
        QApplication.processEvents()
        self.until(self.workers.changed, lambda: self.workers.idle)

    def watch(self, playback=None):
        """Until the playback rests."""
        playback = playback or self.playback
        self.settle()
        playback.speed = 50
        self.until(playback.stateChanged, lambda: not playback.moving)
        self.settle()

    def drop(self, *paths, on=None, mime=None, settle=True):
        if mime is None:
            mime = QMimeData()
            mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        target = on or self.window.stage.pages
        point = target.mapTo(self.window, target.rect().center())
        both = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        for event in (
            QDragEnterEvent(QPointF(point), both, mime, LEFT, PLAIN),
            QDropEvent(QPointF(point), both, mime, LEFT, PLAIN),
        ):
            QApplication.sendEvent(self.window.windowHandle(), event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
        if settle:
            self.settle()

    def open(self, path, k=3):
        self.drop(path)
        self.controls.main.k.setValue(k)
        self.settle()

    def click(self, widget, point=None, button=LEFT, modifier=PLAIN, settle=True):
        QTest.mouseClick(widget, button, modifier, point or widget.rect().center())
        if settle:
            self.settle()

    def drag(self, widget, start, end, release=True, settle=True):
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(widget, point)
        if release:
            QTest.mouseRelease(widget, LEFT, PLAIN, end)
        if settle:
            self.settle()

    def scroll(self, widget, point, notches):
        at, phase = QPointF(point), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            at, at, QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, PLAIN, phase, False
        )
        QApplication.sendEvent(widget, event)

    def press(self, keys):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))
        self.settle()

    def choose(self, box, key):
        box.setCurrentIndex(box.findData(key))
        box.activated.emit(box.currentIndex())
        self.settle()

    def view(self, name):
        self.click(self.window.stage.image_page.views.buttons[View[name.upper()]])

    def switch_to(self, name):
        self.click(self.window.stage.bar.workspaces[Workspace[name.upper()]])

    def layer_row(self, label):
        """The parts of a layer's row in the list."""
        layers = self.metrics.layers.list
        return layers.parts(layers.rows.labels.index(label))

    def paint(self, start, end=None, settle=True):
        """A stroke between two pixels of the image."""
        self.drag(self.canvas, self.at(*start), self.at(*(end or start)), settle=settle)

    def select_row(self, row):
        if self.metrics.layers.isVisible():
            self.click(self.metrics.layers.list.viewport(), self.layer_row(row).name.center())
            return
        table = self.metrics.table
        self.click(table.viewport(), table.visualRect(table.model().index(row, 2)).center())

    @property
    def hint(self):
        return self.window.stage.image_page.hint.text()

    def at(self, x, y, canvas=None):
        """Where the middle of an image pixel is on the canvas."""
        return (canvas or self.canvas).from_image(QPointF(x + 0.5, y + 0.5)).toPoint()

    def sees(self, x, y, canvas=None):
        canvas = canvas or self.canvas
        return canvas.grab().toImage().pixelColor(self.at(x, y, canvas)).getRgb()[:3]

    def marker(self, index, plot=None):
        """Where a prototype is in the color space."""
        plot = plot or self.window.pane.plot
        plot.grab()
        return QPointF(*plot.grip.centers[index]).toPoint()

    def cells(self, column):
        model = self.metrics.table.model()
        return [model.index(row, column).data() for row in range(model.rowCount())]

    def errors(self):
        """The messages on screen, which are dismissed."""
        boxes = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        texts = [box.text() for box in boxes]
        for box in boxes:
            box.accept()
        return texts

    def dialog(self, kind):
        return next(one for one in self.window.findChildren(kind) if one.isVisible())
