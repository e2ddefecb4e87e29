"""The canvas's tools, of which one at a time takes its left button."""

from typing import get_args

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPolygonF

from core.objects.edits import EditKind
from gui.canvas.canvas import Canvas
from gui.canvas.tools.brush import PaintTool
from gui.canvas.tools.exclusion import ColorTool, PolygonTool, RectangleTool
from gui.canvas.tools.objects import ObjectTool
from gui.canvas.tools.scale import ScaleTool
from gui.canvas.tools.tool import Tool
from gui.state.brush import Brush, BrushMode
from gui.state.document import Document
from gui.state.objects import ShownObjects


class Toolbox(QObject):
    changed = Signal()

    def __init__(
        self, canvas: Canvas, document: Document, brush: Brush, shown: ShownObjects
    ) -> None:
        super().__init__(canvas)
        self.rectangle = RectangleTool(canvas, document)
        self.polygon = PolygonTool(canvas, document)
        self.color = ColorTool(canvas, document)
        self.scale = ScaleTool(canvas, document)
        self.brushes = {mode: PaintTool(canvas, document, brush, mode) for mode in BrushMode}
        self.objects = {
            kind: ObjectTool(canvas, document, shown, kind) for kind in get_args(EditKind)
        }
        self.active: Tool | None = None
        self._canvas, self._document, self._brush = canvas, document, brush
        brush.changed.connect(self._follow_brush)
        canvas.installEventFilter(self)
        document.opened.connect(self.choose)
        document.resultChanged.connect(self._draw)

    def choose(self, tool: Tool | None = None) -> None:
        """Choosing the active tool puts it away."""
        self.active = None if tool is self.active else tool
        if self.active:
            self.active.points = []
            self._canvas.setFocus()
        self._canvas.overlay = self.active.draw if self.active else None
        self._brush.take(self.active.mode if isinstance(self.active, PaintTool) else None)
        self._draw()
        self.changed.emit()

    def _follow_brush(self) -> None:
        tool = self.brushes[self._brush.mode] if self._brush.mode else None
        if tool is not self.active and (tool or isinstance(self.active, PaintTool)):
            self.choose(tool)

    def set_keep_inside(self, keep: bool) -> None:
        self.rectangle.keep_inside = self.polygon.keep_inside = keep

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (tool := self.active) or not self._document.shows_its_image:
            return False
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            finished = tool.confirm()
        elif not isinstance(event, QMouseEvent):
            if event.type() == QEvent.Type.Leave:
                tool.move(None)
                self._canvas.update()
            return False
        elif event.type() == QEvent.Type.MouseMove:
            tool.move(point := self._canvas.to_image(event.position()))
            self._draw(point)
            return False
        elif event.button() == Qt.MouseButton.LeftButton:
            handle = {
                QEvent.Type.MouseButtonPress: tool.press,
                QEvent.Type.MouseButtonRelease: tool.release,
            }.get(event.type(), tool.double_click)
            finished = handle(self._canvas.to_image(event.position()))
        else:
            return False
        if finished:
            self.choose()
        return True

    def _draw(self, cursor: QPointF | None = None) -> None:
        shapes = []
        if result := self._document.result:
            image = result.analysis.loaded.decoded
            regions = (region.on_pixels_of(image) for region in result.analysis.entry.regions)
            shapes = [[QPointF(*point) for point in region.points] for region in regions]
        if self.active and cursor is not None:
            shapes.append(self.active.outline(cursor))
        self._canvas.outlines = [QPolygonF(shape) for shape in shapes if shape]
        self._canvas.update()
