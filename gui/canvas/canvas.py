"""The widget that shows a picture, at any zoom."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from core.images.viewport import Viewport
from core.render.views import grid_shape
from gui.canvas.camera import Camera
from gui.canvas.markers import MarkerGrip, Markers, draw_markers, draw_number
from gui.canvas.renderer import CanvasContent, Renderer, Rendering
from gui.state.jobs import Job, JobQueue
from gui.widgets.basic import checkers
from gui.widgets.theme import theme

_GAP, _CAPTION = 6, 17
_KEY_PAN = {
    Qt.Key.Key_Left: QPointF(60, 0),
    Qt.Key.Key_Right: QPointF(-60, 0),
    Qt.Key.Key_Up: QPointF(0, 60),
    Qt.Key.Key_Down: QPointF(0, -60),
}


class Canvas(QWidget):
    """Keeps showing its last rendering, moved and scaled, until the next one arrives."""

    clicked = Signal(QPoint, Qt.KeyboardModifier)
    """On this pixel of the image."""
    hovered = Signal(object)
    """A pixel, or None."""
    rendered = Signal()

    def __init__(self, drawing: JobQueue, camera: Camera | None = None) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName="Image")
        self.camera = camera or Camera(self)
        self.grip = MarkerGrip(self)
        self.picture: CanvasContent | None = None
        self.rendering: Rendering | None = None
        self.markers: Markers | None = None
        self.outlines: list[QPolygonF] = []
        """In image coordinates."""
        self.overlay: Callable[[QPainter, QTransform], None] | None = None
        """Draws what a tool is doing, given the way from the image to the screen."""
        self.crosshair = False
        self._drawing, self._renderer = drawing, Renderer()
        self._pressed: QPointF | None = None
        self._panned = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.camera.changed.connect(self._render)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 100)

    def show_picture(self, picture: CanvasContent, markers: Markers | None = None) -> None:
        self.picture, self.markers = picture, markers
        self.camera.frame(QSizeF(picture.image.width, picture.image.height))
        self._render()

    def clear(self) -> None:
        self._drawing.drop(self._renderer)
        self.picture = self.rendering = self.markers = None
        self._renderer = Renderer()
        self.update()

    def tiles(self) -> list[QRectF]:
        count = len(self.picture.layers) if self.picture else 0
        if not count:
            return [QRectF(self.rect())]
        size = self.camera.size
        rows, columns = grid_shape(
            count, self.width() / self.height() * size.height() / size.width()
        )
        width = max((self.width() - _GAP) // columns - _GAP, 1)
        height = (self.height() - _GAP) // rows - _GAP
        caption = _CAPTION if height > 2 * _CAPTION else 0
        snug = math.ceil(width * size.height() / size.width())
        height = max(min(height - caption, snug), 1)
        pitch = _GAP + caption + height
        top = (self.height() - rows * pitch + _GAP) // 2 + caption
        places = (divmod(index, columns) for index in range(count))
        return [
            QRectF(_GAP + c * (width + _GAP), top + r * pitch, width, height) for r, c in places
        ]

    def to_image(self, point: QPointF) -> QPointF:
        return self.camera.transform(self._tile_at(point)).inverted()[0].map(point)

    def from_image(self, point: QPointF) -> QPointF:
        return self.camera.transform(self.tiles()[0]).map(point)

    def pixel_at(self, point: QPointF, clamp: bool = False) -> QPoint | None:
        """The one that is shown there, which is under the middle of the screen's own pixel."""
        ratio, size = self.devicePixelRatioF(), self.camera.size.toSize()
        middle = QPointF(math.floor(point.x() * ratio) + 0.5, math.floor(point.y() * ratio) + 0.5)
        spot = self.to_image(middle / ratio)
        x, y = math.floor(spot.x()), math.floor(spot.y())
        pixel = QPoint(min(max(x, 0), size.width() - 1), min(max(y, 0), size.height() - 1))
        return pixel if self.picture and (clamp or pixel == QPoint(x, y)) else None

    def label_at(self, pixel: QPoint) -> int | None:
        if not self.rendering:
            return None
        view = self.rendering.viewport
        x = min(max(int((pixel.x() + 0.5 - view.left) / view.step), 0), view.width - 1)
        y = min(max(int((pixel.y() + 0.5 - view.top) / view.step), 0), view.height - 1)
        return int(self.rendering.labels[y, x])

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        tile = self.tiles()[0] if about is None else self._tile_at(about)
        self.camera.zoom(tile, factor, tile.center() if about is None else about)

    def reveal(self, x: float, y: float) -> None:
        """Bring this point of the image to the middle, if it is out of sight."""
        tile, point = self.tiles()[0], self.from_image(QPointF(x, y))
        if not tile.contains(point):
            self.camera.pan(tile, tile.center() - point)

    def zoom_to_pixels(self) -> None:
        self.zoom_by(1 / self.camera.scale(self.tiles()[0]) / self.devicePixelRatioF())

    def _tile_at(self, point: QPointF) -> QRectF:
        return min(self.tiles(), key=lambda tile: (tile.center() - point).manhattanLength())

    def _render(self) -> None:
        self.update()
        if not (picture := self.picture) or not self.isVisible():
            return
        tile, ratio = self.tiles()[0], self.devicePixelRatioF()
        transform = self.camera.transform(tile)
        seen = transform.mapRect(QRectF(QPointF(), self.camera.size)) & tile
        corner = transform.inverted()[0].map(seen.topLeft())
        width, height = (max(round(side * ratio), 1) for side in (seen.width(), seen.height()))
        viewport = Viewport(corner.x(), corner.y(), 1 / transform.m11() / ratio, width, height)
        renderer = self._renderer
        job = Job(renderer, "", lambda: renderer.render(picture, viewport), self._receive)
        self._drawing.submit(job, interrupt=False)

    def _receive(self, rendering: Rendering) -> None:
        self.rendering = rendering
        self.update()
        self.rendered.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme().stage)
            self.grip.centers = None
            if not (rendering := self.rendering):
                return
            tiles, view = self.tiles(), rendering.viewport
            source = QRectF(view.left, view.top, view.width * view.step, view.height * view.step)
            behind = checkers()
            for tile, image in zip(tiles, rendering.tiles, strict=False):
                target = self.camera.transform(tile).mapRect(source)
                painter.setClipRect(tile)
                painter.fillRect(target.adjusted(0.5, 0.5, -0.5, -0.5), behind)
                painter.drawImage(target, image)
            painter.setClipping(False)
            if rendering.picture.layers:
                self._draw_captions(painter, rendering.picture, tiles)
            else:
                self._draw_annotations(painter, self.camera.transform(tiles[0]))

    def _draw_captions(
        self, painter: QPainter, picture: CanvasContent, tiles: list[QRectF]
    ) -> None:
        for index, tile in zip(picture.layers, tiles, strict=False):
            box = QRectF(tile.left(), tile.top() - _CAPTION, tile.width(), _CAPTION)
            one, metrics = picture.classes[index], painter.fontMetrics()
            text, number = one.title, str(one.clusters[0] + 1) if one.clusters else ""
            if metrics.horizontalAdvance(text) > box.width():
                name = f"{number} {one.name}".strip()
                text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(box.width()))
                text = text if text.startswith(number) else number
            has_room = box.top() >= 0 and not any(box.intersects(other) for other in tiles)
            painter.setPen(theme().accent if index in picture.options.selected else theme().text)
            if has_room:
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
            else:
                draw_number(painter, tile.center(), number)
            if index in picture.options.selected:
                painter.setPen(QPen(theme().accent, 2))
                seen = self.camera.transform(tile).mapRect(QRectF(QPointF(), self.camera.size))
                painter.drawRect((seen & tile).adjusted(-1, -1, 1, 1))

    def _draw_annotations(self, painter: QPainter, transform: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for pen in (QPen(Qt.GlobalColor.white, 2), QPen(theme().accent, 2, Qt.PenStyle.DashLine)):
            painter.setPen(pen)
            for outline in self.outlines:
                painter.drawPolygon(transform.map(outline))
        if self.overlay:
            self.overlay(painter, transform)
        if self.markers:
            trails = (self.markers.trails + 0.5) * transform.m11() + (
                transform.dx(),
                transform.dy(),
            )
            self.grip.centers = draw_markers(painter, self.markers, trails)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), event.position())
        elif event.type() in (QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange):
            self._render()
        elif event.type() == QEvent.Type.Leave:
            self.hovered.emit(None)
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._render()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _KEY_PAN.get(Qt.Key(event.key())):
            self.camera.pan(self.tiles()[0], step)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._panned = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._pressed is not None and event.buttons():
            travel = point - self._pressed
            self._panned |= travel.manhattanLength() >= QApplication.startDragDistance()
            if self._panned:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self.camera.pan(self.tiles()[0], travel)
                self._pressed = point
        else:
            self.setCursor(self.grip.cursor_at(point, self.crosshair))
            self.hovered.emit(self.pixel_at(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_click, self._pressed = self._pressed is not None and not self._panned, None
        pixel = self.pixel_at(event.position())
        if was_click and event.button() == Qt.MouseButton.LeftButton and pixel is not None:
            self.clicked.emit(pixel, event.modifiers())
