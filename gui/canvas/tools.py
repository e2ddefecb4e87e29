"""Drawing on the canvas: regions to leave out, a color to leave out, and a scale line."""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPolygonF
from PySide6.QtWidgets import QInputDialog

from core.features.space import pixel_placement
from core.project.project import MIN_PIXEL_SIZE
from core.regions.exclusion import ExcludedColor, Region
from gui.canvas.canvas import Canvas
from gui.state.document import Document

HINTS = {
    "rectangle": "Drag a rectangle on the image. Esc cancels.",
    "polygon": "Click each corner, then double-click or press Enter to finish. Esc cancels.",
    "color": "Click the color to leave out. Esc cancels.",
    "scale": "Drag from one end of the scale bar to the other. Esc cancels.",
}
_SLIP = 5  # Screen pixels within which two points are one.


class Tools(QObject):
    """While a tool is chosen, it takes the canvas's left button."""

    changed = Signal()

    def __init__(self, canvas: Canvas, document: Document) -> None:
        super().__init__(canvas)
        self.tool: str | None = None
        self.keep_inside = False
        self.tolerance = 10.0
        self._canvas, self._document = canvas, document
        self._points: list[QPointF] = []
        canvas.installEventFilter(self)
        document.opened.connect(self.choose)
        document.resultChanged.connect(self._draw)

    def choose(self, tool: str | None = None) -> None:
        self.tool, self._points = None if tool == self.tool else tool, []
        if self.tool:
            self._canvas.setFocus()
        self._draw()
        self.changed.emit()

    def set_tolerance(self, tolerance: float) -> None:
        """For the colors picked from now on, and for the last one."""
        self.tolerance = tolerance
        if colors := self._document.project.excluded_colors:
            colors = *colors[:-1], replace(colors[-1], tolerance=tolerance)
            self._document.edit(self._document.project.edited(excluded_colors=colors), "tolerance")

    def clear_exclusions(self) -> None:
        project = self._document.project.with_source(self._document.index, regions=())
        self._document.edit(project.edited(excluded_colors=()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not self.tool or not self._document.shows_its_image:
            return False
        kind = event.type()
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        if not isinstance(event, QMouseEvent):
            return False
        point = self._canvas.to_image(event.position())
        if kind == QEvent.Type.MouseMove:
            self._draw(point)
            return False
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if self.tool == "polygon":
            closes = len(self._points) > 2 and self._near(point, self._points[0])
            if kind == QEvent.Type.MouseButtonDblClick or closes:
                self._finish()
            elif kind == QEvent.Type.MouseButtonPress:
                self._points.append(point)
        elif kind != QEvent.Type.MouseButtonRelease:
            self._points = [point]
        elif self.tool == "color":
            self._exclude_color(event.position())
        elif self._points and not self._near(point, self._points[0]):
            self._points = self._shape(point)
            self._finish()
        else:
            self._points = []
        return True

    def _near(self, first: QPointF, second: QPointF) -> bool:
        return QLineF(*map(self._canvas.from_image, (first, second))).length() < _SLIP

    def _shape(self, cursor: QPointF) -> list[QPointF]:
        if self.tool != "rectangle":
            return [*self._points, cursor]
        box = QRectF(self._points[0], cursor)
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]

    def _draw(self, cursor: QPointF | None = None) -> None:
        result = self._document.result
        regions = result.source.regions if result else ()
        shapes = [[QPointF(*point) for point in region.points] for region in regions]
        if self._points and cursor is not None:
            shapes.append(self._shape(cursor))
        self._canvas.outlines = [QPolygonF(shape) for shape in shapes]
        self._canvas.update()

    def _finish(self) -> None:
        document, tool = self._document, self.tool
        points = tuple((point.x(), point.y()) for point in self._points)
        if tool == "scale" and len(points) == 2:
            self.choose()
            self._set_scale(math.dist(*points))
        elif len(points) > 2:
            self.choose()
            regions = *document.source.regions, Region(points, self.keep_inside)
            document.edit(document.project.with_source(document.index, regions=regions))

    def _exclude_color(self, point: QPointF) -> None:
        result, project = self._document.result, self._document.project
        if result and (pixel := self._canvas.pixel_at(point)) is not None:
            red, green, blue = pixel_placement(
                result.analysis.loaded.decoded, pixel.x(), pixel.y()
            ).color
            colors = *project.excluded_colors, ExcludedColor((red, green, blue), self.tolerance)
            self.choose()
            self._document.edit(project.edited(excluded_colors=colors))

    def _set_scale(self, pixels: float) -> None:
        question = f"The line is {pixels:,.1f} pixels long. Its real length, in µm:"
        length, given = QInputDialog.getDouble(self._canvas, "Scale", question, 100, 1e-3, 1e9, 3)
        if given:
            size = max(length / pixels, MIN_PIXEL_SIZE)
            self._document.edit(self._document.project.edited(pixel_size_um=size))
