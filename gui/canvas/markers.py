"""Prototype markers: how they look, and picking them up, on the canvas and in the color plot."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyqtgraph import functions as plotting
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QApplication, QWidget

from core.base.arrays import Array, Floats
from core.render.marker_layout import fanned_out, number_places
from gui.widgets.basic import q_color
from gui.widgets.theme import theme

_RADIUS = 5.5
_USUAL_TEXT_HEIGHT = 17
_MOST_TRAIL_POINTS = 1500
_MOST_NUMBERED = 20  # More would bury each other, so only the selected ones get a number.


@dataclass(frozen=True, eq=False)
class Markers:
    trails: Floats
    """(steps, K, coordinates). The last step is where they are; NaN for one that is not shown."""
    colors: Array
    rings: Array
    """Their classes' colors."""
    empty: Array
    locked: Array
    selected: frozenset[int] = frozenset()


def marker_radius(painter: QPainter) -> float:
    """It grows with the type."""
    return _RADIUS * max(painter.fontMetrics().height() / _USUAL_TEXT_HEIGHT, 1)


def draw_marker(
    painter: QPainter, center: QPointF, radius: float, markers: Markers, index: int
) -> None:
    """The prototype's own color, ringed in its class's. An empty one is hollow."""
    corner = radius / 4 if markers.locked[index] else radius
    box = QRectF(center.x() - radius, center.y() - radius, 2 * radius, 2 * radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for color, width in ((theme().text, 0.9), (theme().panel, 0.7)):
        painter.setPen(QPen(color, width * radius))
        painter.drawRoundedRect(box, corner, corner)
    painter.setBrush(theme().panel if markers.empty[index] else q_color(markers.colors[index]))
    painter.setPen(QPen(q_color(markers.rings[index]), 0.36 * radius))
    painter.drawRoundedRect(box, corner, corner)
    if markers.empty[index]:
        painter.drawLine(center + QPointF(-0.6, 0.6) * radius, center + QPointF(0.6, -0.6) * radius)


def draw_number(painter: QPainter, center: QPointF, text: str) -> None:
    """With a rim, so that it reads on any color."""
    path = _text_path(text, painter.font().toString()).translated(center)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(path, QPen(theme().panel, 3, j=Qt.PenJoinStyle.RoundJoin))
    painter.fillPath(path, theme().text)


@lru_cache(512)
def _text_path(text: str, described_font: str) -> QPainterPath:
    path, font = QPainterPath(), QFont()
    font.fromString(described_font)
    font.setBold(True)
    path.addText(0, 0, font, text)
    return path.translated(-path.boundingRect().center())


def polyline(points: Floats) -> QPolygonF:
    line: QPolygonF = plotting.create_qpolygonf(len(points))
    plotting.ndarray_from_qpolygonf(line)[:] = points
    return line


def draw_markers(
    painter: QPainter, markers: Markers, trails: Floats, trail_opacity: float = 1
) -> Floats:
    """Draw them along `trails`, which are in the painter's coordinates; returns their centers."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    steps, k = trails.shape[:2]
    radius = marker_radius(painter) * (1 if k <= _MOST_NUMBERED else 0.7)
    if steps * k > _MOST_TRAIL_POINTS:
        kept = np.linspace(0, 1, _MOST_TRAIL_POINTS // k) ** 2 * (steps - 1)
        trails = trails[np.unique(kept.round().astype(int))]
    shown = np.flatnonzero(~np.isnan(trails[-1, :, 0])).tolist()
    painter.setOpacity(trail_opacity)
    for index in shown if steps > 1 else ():
        line = polyline(trails[:, index])
        painter.setPen(QPen(q_color(markers.rings[index]), 0.3 * radius if k <= 16 else 0))
        painter.drawPolyline(line)
        painter.drawEllipse(line.first(), 1.5, 1.5)
    painter.setOpacity(1)
    centers = fanned_out(trails[-1], 2.2 * radius)
    for index in sorted(shown, key=markers.selected.__contains__):
        center = QPointF(*centers[index])
        if index in markers.selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, width in ((theme().panel, 4), (theme().text, 2)):
                painter.setPen(QPen(color, width))
                painter.drawEllipse(center, radius + 6, radius + 6)
        draw_marker(painter, center, radius, markers, index)
    numbered = [index for index in shown if k <= _MOST_NUMBERED or index in markers.selected]
    places = number_places(centers[numbered], 2.7 * marker_radius(painter))
    for index, place in zip(numbered, places, strict=True):
        draw_number(painter, QPointF(*place), str(index + 1))
    painter.restore()
    return centers


class MarkerGrip(QObject):
    """Takes the mouse events of a widget that land on a marker. Points are the widget's."""

    picked = Signal(int)
    dragged = Signal(int, QPointF)
    dropped = Signal(int, QPointF)
    removed = Signal(int)

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.movable = False
        self.centers: Floats | None = None
        """(K, 2): where the markers were last drawn."""
        self._held: int | None = None
        self._moved, self._pressed_at = False, QPointF()
        widget.setMouseTracking(True)
        widget.installEventFilter(self)

    def marker_at(self, point: QPointF) -> int | None:
        if self.centers is None or not len(self.centers):
            return None
        gaps = np.nan_to_num(np.hypot(*(self.centers - point.toTuple()).T), nan=np.inf)
        return int(gaps.argmin()) if gaps.min() <= _RADIUS + 4 else None

    def cursor_at(self, point: QPointF, crosshair: bool) -> Qt.CursorShape:
        shapes = Qt.CursorShape
        if self.marker_at(point) is not None:
            return shapes.OpenHandCursor if self.movable else shapes.PointingHandCursor
        return shapes.CrossCursor if crosshair else shapes.ArrowCursor

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        point, kind = event.position(), event.type()
        if self._held is None:
            presses = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick
            self._held = self.marker_at(point) if kind in presses else None
            self._moved, self._pressed_at = False, point
            return self._held is not None
        if kind == QEvent.Type.MouseMove and event.buttons() & Qt.MouseButton.LeftButton:
            travel = (point - self._pressed_at).manhattanLength()
            self._moved |= self.movable and travel >= QApplication.startDragDistance() / 2
            if self._moved:
                self.dragged.emit(self._held, point)
        elif kind == QEvent.Type.MouseButtonRelease:
            index, self._held = self._held, None
            if self._moved:
                self.dropped.emit(index, point)
            else:
                (
                    self.removed if event.button() == Qt.MouseButton.RightButton else self.picked
                ).emit(index)
        return True
