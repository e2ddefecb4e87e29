"""The tool that sets the scale from a scale bar."""

import math

from PySide6.QtCore import QPointF

from core.pipeline.editing import with_typed_scale
from core.project.scale import MAX_PIXEL_SIZE, MIN_PIXEL_SIZE
from gui.canvas.tools.tool import DragTool
from gui.widgets.numbers import LengthDialog


class ScaleTool(DragTool):
    hint = "Drag from one end of the scale bar to the other. Esc cancels."

    def finish(self, outline: list[QPointF]) -> None:
        document = self.document
        assert document.result
        image, line = document.result.analysis.loaded.decoded, outline[1] - outline[0]
        pixels = math.hypot(line.x() * image.downsample[0], line.y() * image.downsample[1])
        question = f"The line is {pixels:,.1f} pixels long. Its real length:"
        dialog = LengthDialog(self.canvas, "Scale", question)

        def set_scale() -> None:
            size = min(max(dialog.micrometers / pixels, MIN_PIXEL_SIZE), MAX_PIXEL_SIZE)
            document.edit(with_typed_scale(document.project, image, size))

        dialog.accepted.connect(set_scale)
        dialog.open()
