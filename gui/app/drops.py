"""Taking what is dropped on the window, and showing where it can go."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QDropEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMainWindow, QWidget

from core.images.truth import is_label_file
from core.project.file import is_project
from gui.commands.files import Files, local_paths
from gui.commands.masks import Masks
from gui.widgets.theme import theme


class DropZones(QWidget):
    """Anything dropped on the metrics panel is truth; anywhere else, it is opened."""

    def __init__(
        self, window: QMainWindow, pages: QWidget, metrics: QWidget, files: Files, masks: Masks
    ) -> None:
        super().__init__(window)
        self._window, self._metrics, self._files, self._masks = window, metrics, files, masks
        self._pages, self._over_metrics, self._adds = pages, False, False
        self._measures = False
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.DragLeave, QEvent.Type.Drop):
            self.hide()
        if not isinstance(event, QDropEvent):
            return False
        if event.source() is not None:  # A layer on its way to another program.
            return False
        mime = event.mimeData()
        if not (mime.hasUrls() or mime.hasImage() or any("image/" in f for f in mime.formats())):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the source deletes its file.
        event.accept()
        self._over_metrics = self._truth_zone().contains(event.position())
        paths = local_paths(mime)
        are_images = bool(paths) and not any(is_project(path) or not path.suffix for path in paths)
        self._adds = are_images and self._files.adds_dropped_images
        self._measures = self._files.measures_dropped(paths)
        if event.type() != QEvent.Type.Drop:
            self.setGeometry(self._window.rect())
            self.show()
            self.raise_()
            self.update()
            return True
        only_masks = all(map(is_label_file, paths))
        if paths and (self._over_metrics or (only_masks and self._metrics.isVisible())):
            self._masks.use(paths)
        elif self._measures:
            self._files.measure(paths[0])
        elif self._adds:
            self._files.add(paths)
        else:
            self._files.open_data(mime)
        return True

    def _truth_zone(self) -> QRectF:
        return self._area_of(self._metrics) if self._metrics.isVisible() else QRectF()

    def _area_of(self, part: QWidget) -> QRectF:
        return QRectF(part.rect()).translated(part.mapTo(self._window, QPointF()))

    def paintEvent(self, event: QPaintEvent) -> None:
        usual = "Drop to add to this project" if self._adds else "Drop to open"
        zones = {
            "Drop to measure this folder" if self._measures else usual: (
                self._area_of(self._pages),
                not self._over_metrics,
            ),
            "Drop masks here,\nto score against them": (self._truth_zone(), self._over_metrics),
        }
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 1.6)
            painter.setFont(font)
            for text, (box, aimed_at) in zones.items():
                if box.isEmpty():
                    continue
                fill = QColor(theme().tint if aimed_at else theme().window)
                fill.setAlpha(225)
                painter.setBrush(fill)
                painter.setPen(
                    QPen(theme().accent if aimed_at else theme().faint, 2, Qt.PenStyle.DashLine)
                )
                painter.drawRoundedRect(box.adjusted(6, 6, -6, -6), 12, 12)
                painter.setPen(theme().text)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
