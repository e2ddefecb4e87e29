"""A legend with a place of its own above the plot, so that it covers nothing."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from gui.widgets.theme import theme

_SAMPLE, _GAP = 26, 12


class Legend(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, font: QFont) -> None:
        super().__init__()
        self._font, self._metrics = font, QFontMetrics(font)
        self.entries: Sequence[tuple[str, dict[str, Any]]] = ()
        self.boxes: list[QRectF] = []
        self.setFixedHeight(0)

    def show_entries(self, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
        """Each is a text, and the style that its series was plotted with."""
        self.entries = entries
        self._arrange()
        self.update()

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        x, y, line, room = 0.0, 0.0, self._metrics.height(), self.size().width()
        self.boxes = []
        for text, _ in self.entries:
            width = min(_SAMPLE + self._metrics.horizontalAdvance(text) + _GAP, room)
            if x and x + width > room:
                x, y = 0, y + line
            self.boxes.append(QRectF(x, y, width, line))
            x += width
        self.setFixedHeight(y + line + 2 if self.entries else 0)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font)
        for (text, style), box in zip(self.entries, self.boxes, strict=True):
            middle = QPointF(box.left() + _SAMPLE / 2 - 2, box.center().y())
            if pen := style.get("pen"):
                painter.setPen(pen)
                painter.drawLine(middle - QPointF(10, 0), middle + QPointF(10, 0))
            if symbol := style.get("symbol"):
                painter.save()
                painter.translate(middle)
                drawSymbol(painter, symbol, 9, pg.mkPen(None), pg.mkBrush(style["symbolBrush"]))
                painter.restore()
            painter.setPen(theme().text)
            room = box.adjusted(_SAMPLE, 0, 0, 0)
            text = self._metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(room.width()))
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
