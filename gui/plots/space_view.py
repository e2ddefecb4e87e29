"""The color space as a canvas: the cloud of an image's colors, and the prototypes in it."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from core.base.arrays import Floats
from core.export.run_table import path_table
from core.export.tables import Row
from gui.canvas.markers import MarkerGrip, draw_markers
from gui.commands.context import Context
from gui.plots import space_drawing
from gui.plots.figure import DETAIL, FigureCommands
from gui.plots.space_drawing import Moment
from gui.plots.space_layout import Framing, SpaceLayout
from gui.widgets.theme import theme

Value = TypeVar("Value")

REACH = 10.0
"""In screen pixels: how near the cursor a dot counts as under it."""
_RADIANS_PER_PIXEL = 0.01


class SpaceView(QWidget):
    clicked = Signal(QPointF)
    hovered = Signal(object)
    """A point on the cloud, or None."""

    def __init__(self, context: Context) -> None:
        super().__init__(accessibleName="Color space")
        self.title = "Color space"
        self.camera = context.plane_camera
        self.grip = MarkerGrip(self)
        self.commands = FigureCommands(self, context)
        self.framing: Framing | None = None
        self.moment: Moment | None = None
        self.probe: Floats | None = None
        """The features of the pixel under the cursor."""
        self.crosshair = False
        self._kept: dict[str, tuple[object, Any]] = {}
        self._pressed: QPointF | None = None
        self._dragged = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.camera.changed.connect(self.update)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 100)

    def clear(self) -> None:
        self.framing = self.moment = self.probe = self.grip.centers = None
        self._kept = {}
        self.update()

    def space_layout(self, box: QRectF | None = None) -> SpaceLayout:
        assert self.framing
        key = self.framing, self.camera.viewpoint, box or QRectF(self.rect())
        return self._keep("layout", key, lambda: SpaceLayout(*key))

    def values_at(self, point: QPointF) -> Floats:
        """On the cloud, the axes that are not shown get the values of the dot that is there."""
        layout = self.space_layout()
        dot = layout.dot_near(point, REACH)
        return layout.values_at(
            point, None if dot is None else layout.framing.cloud.features[:, dot]
        )

    def numbers(self) -> list[Row]:
        return path_table(self.moment.animation) if self.moment else []

    def draw_figure(self, painter: QPainter, box: QRectF) -> None:
        if self.framing:
            painter.setFont(self._small_font())
            space_drawing.draw_backdrop(painter, self.space_layout(box), self.moment, DETAIL)
            self._draw_run(painter, self.space_layout(box))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.framing:
                painter.fillRect(self.rect(), theme().panel)
                return
            layout = self.space_layout()
            painter.drawImage(0, 0, self._backdrop(layout))
            painter.setFont(self._small_font())
            self.grip.centers = self._draw_run(painter, layout)
            if self.probe is not None:
                space_drawing.draw_probe(painter, layout, self.moment, self.probe)

    def _small_font(self) -> QFont:
        font = self.font()
        font.setPointSizeF(0.92 * font.pointSizeF())
        return font

    def _backdrop(self, layout: SpaceLayout) -> QImage:
        moment, ratio = self.moment, self.devicePixelRatioF()

        def draw() -> QImage:
            image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(ratio)
            with QPainter(image) as painter:
                painter.setFont(QFont(self._small_font(), self))
                space_drawing.draw_backdrop(painter, layout, moment, ratio)
            return image

        varies = moment and (layout.viewpoint.by_cluster or moment.markers.selected)
        clusters = (
            (moment.assignment, moment.markers.rings.tobytes()) if moment and varies else None
        )
        return self._keep("backdrop", (layout, ratio, theme(), self.font(), clusters), draw)

    def _draw_run(self, painter: QPainter, layout: SpaceLayout) -> Floats | None:
        """Returns where the markers are."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not (moment := self.moment):
            return None
        key = layout, moment.assignment
        painter.setPen(QPen(theme().faint, 1))
        painter.drawLines(
            self._keep("borders", key, lambda: space_drawing.border_lines(layout, moment))
        )
        pulls = moment.shows_pulls and moment.state.targets is not None
        if moment.state.targets is not None:
            if pulls:
                dots = self._keep("pulls", key, lambda: space_drawing.pulling_dots(layout, moment))
                space_drawing.draw_pulls(painter, layout, moment, dots)
            space_drawing.draw_targets(painter, layout, moment)
        trails = layout.places(moment.markers.trails)
        return draw_markers(painter, moment.markers, trails, trail_opacity=0.25 if pulls else 1)

    def _keep(self, name: str, key: object, make: Callable[[], Value]) -> Value:
        """Most of a frame is as in the one before."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make()
        value: Value = self._kept[name][1]
        return value

    def _zoom(self, factor: float, about: QPointF) -> None:
        offset = (about - QRectF(self.rect()).center()) / min(self.width(), self.height())
        self.camera.zoom(factor, (offset.x(), offset.y()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self._zoom(1 + event.value(), event.position())
        elif event.type() == QEvent.Type.Leave:
            self.hovered.emit(None)
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if not self.framing:
            return
        if self._pressed is None or not event.buttons():
            self.setCursor(self.grip.cursor_at(point, self.crosshair))
            on_cloud = self.space_layout().dot_near(point, REACH) is not None
            self.hovered.emit(point if on_cloud else None)
            return
        travel = point - self._pressed
        if not self._dragged and travel.manhattanLength() < QApplication.startDragDistance():
            return
        self._pressed, self._dragged = point, True
        self.hovered.emit(None)
        self.setCursor(Qt.CursorShape.ClosedHandCursor)
        pans = (
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            or event.buttons() & Qt.MouseButton.MiddleButton
        )
        if self.camera.viewpoint.is_solid(self.framing.cloud.axes) and not pans:
            self.camera.turn(travel.x() * _RADIANS_PER_PIXEL, travel.y() * _RADIANS_PER_PIXEL)
        else:
            side = min(self.width(), self.height())
            self.camera.pan(travel.x() / side, travel.y() / side)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_click, self._pressed = self._pressed is not None and not self._dragged, None
        if was_click and self.framing and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.grip.marker_at(QPointF(event.pos())) is None:  # On a marker, it removes it.
            self.commands.popup(event.globalPos())
