"""The brush that teaches a class, the one that repaints an image, and the eraser."""

from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from core.pipeline.editing import with_repaint, with_teaching_stroke
from core.project.project import Project
from core.regions.strokes import MIN_RADIUS, Stroke
from gui.canvas.canvas import Canvas
from gui.canvas.tools.tool import Tool
from gui.state.brush import Brush, BrushMode
from gui.state.document import Document
from gui.widgets.basic import q_color

_LEAST_STEP = 2  # In screen pixels.
_ERASING = QColor(255, 255, 255, 150)


class PaintTool(Tool):
    """It stays in hand from stroke to stroke."""

    def __init__(self, canvas: Canvas, document: Document, brush: Brush, mode: BrushMode) -> None:
        super().__init__(canvas, document)
        self.mode, self.hint, self._brush = mode, mode.hint, brush
        self._cursor: QPointF | None = None
        self._lifted: list[QPointF] = []
        """The last stroke, which is drawn here until the canvas has it."""
        canvas.rendered.connect(self._forget_lifted)
        brush.changed.connect(canvas.update)

    def press(self, point: QPointF) -> bool:
        self.points = [point]
        self.canvas.update()
        return False

    def move(self, point: QPointF | None) -> None:
        self._cursor = point
        if self.points and point is not None:
            step = QLineF(*map(self.canvas.from_image, (point, self.points[-1])))
            self.points += [point] * (step.length() >= _LEAST_STEP)

    def release(self, point: QPointF) -> bool:
        if points := self.points:
            self._lifted, self.points = points + [point] * (points[-1] != point), []
            if (project := self._with_stroke(self._lifted)) == self.document.project:
                self._lifted = []
            self.document.edit(project)
            self.canvas.update()
        return False

    def outline(self, cursor: QPointF) -> list[QPointF]:
        return []

    def draw(self, painter: QPainter, transform: QTransform) -> None:
        width, chosen = max(self._brush.size * transform.m11(), 1), self._brush.chosen
        color = q_color(chosen.color) if chosen and self.mode is not BrushMode.ERASE else _ERASING
        painter.setPen(QPen(color, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        for points in filter(None, (self._lifted, self.points)):
            painter.drawPolyline(transform.map(QPolygonF(points)))
            painter.drawPoint(transform.map(points[0]))
        if self._cursor is not None:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(QColor(0, 0, 0, 170), 3), QPen(color.lighter(110), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(transform.map(self._cursor), width / 2, width / 2)

    def _with_stroke(self, points: list[QPointF]) -> Project:
        document, brush = self.document, self._brush
        assert document.result
        analysis, project, entry = document.result.analysis, document.project, document.entry
        across, down = analysis.loaded.decoded.downsample
        path = tuple((round(one.x() * across, 2), round(one.y() * down, 2)) for one in points)
        stroke = Stroke(None, path, max(brush.size / 2 * across, MIN_RADIUS))
        if self.mode is BrushMode.ERASE:
            erased = {
                name: (*strokes, stroke)
                for name in ("strokes", "repaints")
                if any(map(stroke.is_near, strokes := getattr(entry, name)))
            }
            return project.with_entry(entry.path, **erased)
        if not brush.chosen:
            return project
        if self.mode is BrushMode.REPAINT:
            return with_repaint(analysis, project, brush.label, stroke)
        if not project.teaching:
            return project
        return with_teaching_stroke(project, entry.path, replace(stroke, class_id=brush.chosen.id))

    def _forget_lifted(self) -> None:
        if self.canvas.rendering and self.canvas.rendering.picture is self.canvas.picture:
            self._lifted = []
