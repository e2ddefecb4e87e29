"""Prototype markers: how they look, and picking them up, on the canvas and in the color plot."""

from dataclasses import dataclass

import numpy as np
from pyqtgraph import functions as plotting
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QApplication, QWidget

from core.base.arrays import Array, Floats
from core.render.animation import fanned_out
from gui.widgets.basic import q_color
from gui.widgets.theme import theme

RADIUS = 9.0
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


def draw_marker(
    painter: QPainter,
    center: QPointF,
    index: int | None,
    color: Array,
    ring_color: Array,
    empty: bool,
    locked: bool = False,
) -> None:
    """A number on the prototype's own color, ringed in its class's color."""
    ring, fill = q_color(ring_color), q_color(color)
    corner = RADIUS / 3 if locked else RADIUS
    box = QRectF(center.x() - RADIUS, center.y() - RADIUS, 2 * RADIUS, 2 * RADIUS)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(theme().panel, 4.5))
    painter.drawRoundedRect(box, corner, corner)
    painter.setBrush(theme().panel if empty else fill)
    painter.setPen(QPen(ring, 1.5, Qt.PenStyle.DotLine) if empty else QPen(ring, 2.5))
    painter.drawRoundedRect(box, corner, corner)
    if index is None:
        return
    font = painter.font()
    font.setBold(True)
    font.setPixelSize({1: 11, 2: 10, 3: 8}[len(str(index + 1))])
    painter.setFont(font)
    ink = QColor("black" if np.dot(color, (0.3, 0.59, 0.11)) > 140 else "white")
    painter.setPen(theme().text if empty else ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(index + 1))


def draw_markers(painter: QPainter, markers: Markers, trails: Floats) -> Floats:
    """Draw them along `trails`, which are in the painter's coordinates; returns their centers."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    steps, k = trails.shape[:2]
    if steps * k > _MOST_TRAIL_POINTS:
        kept = np.linspace(0, 1, _MOST_TRAIL_POINTS // k) ** 2 * (steps - 1)
        trails = trails[np.unique(kept.round().astype(int))]
    shown = np.flatnonzero(~np.isnan(trails[-1, :, 0])).tolist()
    for index in shown if steps > 1 else ():
        line: QPolygonF = plotting.create_qpolygonf(len(trails))
        plotting.ndarray_from_qpolygonf(line)[:] = trails[:, index]
        painter.setPen(QPen(q_color(markers.rings[index]), 1.8 if k <= 16 else 0))
        painter.drawPolyline(line)
        painter.drawEllipse(line.first(), 1.5, 1.5)
    centers = fanned_out(trails[-1], RADIUS * (2 if k <= _MOST_NUMBERED else 0.8))
    for index in sorted(shown, key=markers.selected.__contains__):
        center = QPointF(*centers[index])
        if index in markers.selected:
            painter.setPen(QPen(theme().text, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(center, RADIUS + 4, RADIUS + 4)
        elif k > _MOST_NUMBERED:
            painter.setPen(QPen(q_color(markers.rings[index]), 1.5))
            painter.setBrush(
                theme().panel if markers.empty[index] else q_color(markers.colors[index])
            )
            painter.drawEllipse(center, RADIUS / 2.5, RADIUS / 2.5)
            continue
        traits = (
            markers.colors[index],
            markers.rings[index],
            markers.empty[index],
            markers.locked[index],
        )
        draw_marker(painter, center, index, *traits)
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
        self.enabled = False
        self.centers: list[Floats] = []
        """For each place where the markers were last drawn, (K, 2)."""
        self.pressed_at = QPointF()
        self._widget = widget
        self._held: int | None = None
        self._moved = False
        widget.setMouseTracking(True)
        widget.installEventFilter(self)

    def marker_at(self, point: QPointF) -> int | None:
        for centers in self.centers if self.enabled else ():
            gaps = np.nan_to_num(np.hypot(*(centers - point.toTuple()).T), nan=np.inf)
            if len(gaps) and gaps.min() <= RADIUS + 2:
                return int(gaps.argmin())
        return None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        point, kind = event.position(), event.type()
        if self._held is None:
            index = self.marker_at(point)
            if index is None:
                return False
            if kind == QEvent.Type.MouseMove and not event.buttons():
                self._widget.setCursor(Qt.CursorShape.OpenHandCursor)
            elif kind == QEvent.Type.MouseButtonPress:
                self._held, self._moved, self.pressed_at = index, False, point
            else:
                return False
        elif kind == QEvent.Type.MouseMove and event.buttons() & Qt.MouseButton.LeftButton:
            travel = (point - self.pressed_at).manhattanLength()
            self._moved |= travel >= QApplication.startDragDistance() / 2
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
