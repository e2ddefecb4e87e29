"""The few icons, drawn as shapes so that they are sharp and follow the theme."""

from functools import cache

from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPen, QPixmap

from gui.widgets.theme import theme

Shape = tuple[tuple[float, float], ...]


def _bar(x: float, width: float = 1) -> Shape:
    return (x, 3.5), (x + width, 3.5), (x + width, 12.5), (x, 12.5)


def _arrow(base: float, tip: float) -> Shape:
    return (base, 3.5), (tip, 8), (base, 12.5)


_SHAPES = {
    "first": (_arrow(8, 2), _arrow(14, 8)),
    "back": (_arrow(9, 3), _bar(12)),
    "play": (((4.5, 2), (14, 8), (4.5, 14)),),
    "pause": (_bar(4, 2), _bar(10, 2)),
    "forward": (_bar(3), _arrow(7, 13)),
    "last": (_arrow(2, 8), _arrow(8, 14)),
    "closed": (((6, 5), (10, 8), (6, 11)),),
    "open": (((5, 6), (8, 10), (11, 6)),),
}


class _Engine(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        color = theme().line if mode == QIcon.Mode.Disabled else theme().text
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(rect.topLeft())
        painter.scale(rect.width() / 16, rect.height() / 16)
        painter.setPen(QPen(color, 1, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(color)
        for shape in _SHAPES[self._name]:
            painter.drawPolygon([QPointF(*point) for point in shape])
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Engine(self._name)


@cache
def icon(name: str) -> QIcon:
    return QIcon(_Engine(name))
