"""What every tool can answer to."""

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter, QTransform

from gui.canvas.canvas import Canvas
from gui.state.document import Document

_SAME_POINT = 5  # In screen pixels.


class Tool:
    """Points are in the image's pixels. A handler returns whether the tool has finished."""

    hint = ""

    def __init__(self, canvas: Canvas, document: Document) -> None:
        self.canvas, self.document = canvas, document
        self.points: list[QPointF] = []

    def press(self, point: QPointF) -> bool:
        return False

    def move(self, point: QPointF | None) -> None:
        """None as the cursor leaves the canvas."""

    def release(self, point: QPointF) -> bool:
        return False

    def draw(self, painter: QPainter, transform: QTransform) -> None:
        """Anything but its `outline`."""

    def confirm(self) -> bool:
        """On Enter."""
        return False

    def double_click(self, point: QPointF) -> bool:
        return self.press(point)

    def outline(self, cursor: QPointF) -> list[QPointF]:
        """What to draw while it is in use."""
        return [*self.points, cursor] if self.points else []

    def are_near(self, first: QPointF, second: QPointF) -> bool:
        return QLineF(*map(self.canvas.from_image, (first, second))).length() < _SAME_POINT


class DragTool(Tool):
    """Works from where the button is pressed to where it is released."""

    def press(self, point: QPointF) -> bool:
        self.points = [point]
        return False

    def release(self, point: QPointF) -> bool:
        if dragged := bool(self.points) and not self.are_near(point, self.points[0]):
            self.finish(self.outline(point))
        self.points = []
        return dragged

    def finish(self, outline: list[QPointF]) -> None:
        raise NotImplementedError
