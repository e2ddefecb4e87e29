"""The tools that delete, split and join objects."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF, QTransform

from core.objects.edits import EditKind, ObjectEdit
from gui.canvas.canvas import Canvas
from gui.canvas.tools.tool import Tool
from gui.state.document import Document
from gui.state.objects import ShownObjects
from gui.widgets.theme import theme

_HINTS: dict[EditKind, str] = {
    "delete": "Click an object to delete it, or drag across several. Esc puts the tool away.",
    "split": "Draw a line right across an object to split it. Esc puts the tool away.",
    "join": "Drag from one object to another to join them. Esc puts the tool away.",
}


class ObjectTool(Tool):
    def __init__(
        self, canvas: Canvas, document: Document, shown: ShownObjects, kind: EditKind
    ) -> None:
        super().__init__(canvas, document)
        self.hint, self._shown, self._kind = _HINTS[kind], shown, kind

    def press(self, point: QPointF) -> bool:
        self.points = [point]
        return False

    def move(self, point: QPointF | None) -> None:
        if self.points and point is not None and not self.are_near(point, self.points[-1]):
            self.points.append(point)

    def release(self, point: QPointF) -> bool:
        if self.points and point != self.points[-1]:
            self.points.append(point)
        points, self.points, objects = self.points, [], self._shown.objects
        self.canvas.update()
        if not points or objects is None:
            return False
        across, down = downsample = objects.class_map.image.downsample
        path = tuple((round(one.x() * across, 2), round(one.y() * down, 2)) for one in points)
        edit, labels = ObjectEdit(self._kind, path), objects.candidates.labels
        crossed = np.count_nonzero(np.unique(labels[edit.pixels(labels.shape, downsample)]))
        # An edit that does nothing would still mark the image as corrected.
        if crossed > (self._kind == "join") and (len(points) > 1 or self._kind == "delete"):
            self._shown.set_edits([*self.document.entry.object_edits, edit])
        return False

    def outline(self, cursor: QPointF) -> list[QPointF]:
        return []

    def draw(self, painter: QPainter, transform: QTransform) -> None:
        line = transform.map(QPolygonF(self.points))
        for pen in (QPen(Qt.GlobalColor.white, 4), QPen(theme().accent, 2)):
            painter.setPen(pen)
            painter.drawPolyline(line)
