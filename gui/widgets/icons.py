"""The icons, drawn as lines so that they are sharp and follow the theme."""

from functools import cache

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from gui.widgets.theme import theme


def _circle(x: float, y: float, radius: float) -> str:
    arc = f"a{radius} {radius} 0 1 0"
    return f"M{x - radius} {y}{arc} {2 * radius} 0{arc} {-2 * radius} 0z"


_FRAME = "M2 3h12v10H2z"
# SVG paths on a square of 16: the lines, then what is filled.
_PATHS = {
    "first": ("M3.5 3.5v9", "M12.5 3.5v9L6 8z"),
    "back": ("M10 3.5L5.5 8l4.5 4.5", ""),
    "play": ("", "M4.5 2.5L13 8l-8.5 5.5z"),
    "pause": ("", "M4.5 3.5H6v9H4.5zM10 3.5h1.5v9H10z"),
    "forward": ("M6 3.5L10.5 8 6 12.5", ""),
    "last": ("M12.5 3.5v9", "M3.5 3.5v9L10 8z"),
    "closed": ("M6.5 5l3 3-3 3", ""),
    "open": ("M5 6.5l3 3 3-3", ""),
    "folder": ("M1.5 3.5h4.5l1.5 2h7v7.5h-13z", ""),
    "save": ("M2.5 2.5h9l2 2v9h-11zM5 2.5V6h5V2.5M5 13.5v-4h6v4", ""),
    "undo": ("M5.5 2.5l-3 3 3 3M2.5 5.5h7.5a3.7 3.7 0 0 1 0 7.4H6", ""),
    "redo": ("M10.5 2.5l3 3-3 3M13.5 5.5H6a3.7 3.7 0 0 0 0 7.4h4", ""),
    "present": ("M1.5 2.5h13v8.5h-13zM8 11v3M5 14h6", "M7 5.3v3l2.4-1.5z"),
    "left panel": (f"{_FRAME}M6 3v10", ""),
    "right panel": (f"{_FRAME}M10 3v10", ""),
    "close": ("M4 4l8 8M12 4l-8 8", ""),
    "fit": ("M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10", ""),
    "name": ("M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3", ""),
    "color": ("M8 2C6 5 3.8 7 3.8 9.8a4.2 4.2 0 0 0 8.4 0C12.2 7 10 5 8 2z", ""),
    "group": ("M2 3.5h2.5L9 8h5M2 12.5h2.5L9 8M11.5 5.5L14 8l-2.5 2.5", ""),
    "ungroup": ("M2 8h4l4-4h4M6 8l4 4h4M12.3 2.2L14 4l-1.7 1.8M12.3 10.2L14 12l-1.7 1.8", ""),
    "background": ("M2.5 2.5h11v11h-11z", "M3 3h4.5v4.5H3zM8.5 8.5H13V13H8.5z"),
    "lock": ("M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5", ""),
    "delete": ("M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9", ""),
    "rectangle": ("M2.5 3.5h11v9h-11z", ""),
    "polygon": ("M7 2l7 3.5-2 8H4L2 7z", ""),
    "dropper": ("M2.5 13.5l.5-2.5 6-6 2 2-6 6zM8 4l4 4", "M10 4.5l2-2 1.5 1.5-2 2z"),
    "ruler": ("M1.5 5.5h13v5h-13zM4.7 5.5v2M8 5.5v2.7M11.3 5.5v2", ""),
    "place": (f"M8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4{_circle(8, 8, 4.5)}", ""),
    "search": (f"{_circle(7, 7, 4.5)}M10.3 10.3L14 14", ""),
    "far": ("M6.5 9.5l7-7M9 2.5h4.5V7", _circle(3.5, 12.5, 1.2)),
    "compare": (f"{_FRAME}M6 3v10M10 3v10", ""),
    "map": (f"{_FRAME}M8 3v10M2 8h12", "M8 8h6v5H8z"),
    "scatter": ("M2.5 2.5v11h11", _circle(6, 10, 0.5) + _circle(9, 7, 0.5) + _circle(12, 4, 0.5)),
    "table": (f"{_FRAME}M2 6.5h12M2 9.8h12M6 3v10", ""),
    "brush": ("M14 2L7 8l1.5 1.5zM6.5 9C4 8.5 4.5 12 2 13.5c3 .8 6.2-.4 5.7-3.3", ""),
    "eraser": ("M6 13.5L2.2 9.7 9.5 2.5l4.3 4.3-6.7 6.7zM5.3 6.6l4.3 4.3M7 13.5h7", ""),
    "repaint": ("M2.5 2.5h9V6h-9zM11.5 4h2v4.5H7V10", "M6.3 10.5h1.4V14H6.3z"),
    "add": ("M8 3v10M3 8h10", ""),
    "eye": ("M1.5 8C4 3.5 12 3.5 14.5 8 12 12.5 4 12.5 1.5 8z", _circle(8, 8, 1.2)),
    "hidden": ("M1.5 7C4 11.5 12 11.5 14.5 7M8 10.5V13M4.2 9.6L3 11.6M11.8 9.6l1.2 2", ""),
    "solo": (_circle(8, 8, 6), _circle(8, 8, 2)),
    "up": ("M8 13.5v-11M4 6.5l4-4 4 4", ""),
    "down": ("M8 2.5v11M4 9.5l4 4 4-4", ""),
    "copy": ("M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3", ""),
    "delete object": (f"{_circle(8, 8, 6)}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4", ""),
    "split object": ("M5.7 4.2a3.9 3.9 0 1 0 0 7.6M10.3 4.2a3.9 3.9 0 1 1 0 7.6M8 1.5v13", ""),
    "join object": ("M8 5.3a4 4 0 1 0 0 5.4a4 4 0 1 0 0-5.4zM5 8h6", ""),
    "clusters": (f"{_circle(8, 8, 6)}M8 2v6l5.2 3M8 8l-5.2 3", ""),
}
_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><g stroke="{ink}" '
    'stroke-width="1.25" stroke-linecap="round" stroke-linejoin="round">'
    '<path fill="none" d="{0}"/><path fill="{ink}" d="{1}"/></g></svg>'
)


@cache
def _drawing(name: str, ink: str) -> QSvgRenderer:
    return QSvgRenderer(
        _SVG.format(*(path or "M-9 0h1" for path in _PATHS[name]), ink=ink).encode()
    )


class _Engine(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        ink = theme().line.darker(108) if mode == QIcon.Mode.Disabled else theme().text
        _drawing(self._name, ink.name()).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        if not pixmap.isNull():  # A menu that hides its icons asks for an empty one.
            with QPainter(pixmap) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Engine(self._name)


@cache
def icon(name: str) -> QIcon:
    return QIcon(_Engine(name))
