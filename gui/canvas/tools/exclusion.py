"""Tools that leave pixels out."""

import math
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF

from core.features.placement import pixel_placement
from core.project.project import Project
from core.regions.exclusion import ExcludedColor, Region
from gui.canvas.tools.tool import DragTool, Tool


class RegionTool(Tool):
    keep_inside = False

    def finish(self, outline: list[QPointF]) -> None:
        document = self.document
        assert document.result
        region = Region(tuple((point.x(), point.y()) for point in outline), self.keep_inside)
        region = region.scaled(*document.result.analysis.loaded.decoded.downsample)
        regions = *document.entry.regions, region
        document.change_exclusions(lambda p: p.with_entry(document.entry.path, regions=regions))


class RectangleTool(RegionTool, DragTool):
    hint = "Drag a rectangle on the image. Esc cancels."

    def outline(self, cursor: QPointF) -> list[QPointF]:
        if not self.points:
            return []
        box = QRectF(self.points[0], cursor)
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]


class PolygonTool(RegionTool):
    hint = "Click each corner, then double-click or press Enter to finish. Esc cancels."

    def press(self, point: QPointF) -> bool:
        if len(self.points) > 2 and self.are_near(point, self.points[0]):
            return self.confirm()
        self.points.append(point)
        return False

    def double_click(self, point: QPointF) -> bool:
        return self.confirm()

    def confirm(self) -> bool:
        if has_area := len(self.points) > 2:
            self.finish(self.points)
        return has_area


class ColorTool(Tool):
    hint = "Click the color to leave out. Esc cancels."
    tolerance = 10.0

    def release(self, point: QPointF) -> bool:
        assert self.document.result
        image = self.document.result.analysis.loaded.decoded
        x, y = math.floor(point.x()), math.floor(point.y())
        if on_image := 0 <= x < image.width and 0 <= y < image.height:
            color = ExcludedColor.on(image, pixel_placement(image, x, y), self.tolerance)
            self.document.change_exclusions(
                lambda project: project.edited(excluded_colors=(*project.excluded_colors, color))
            )
        return on_image

    def set_tolerance(self, tolerance: float) -> None:
        """For the colors picked from now on, and for the last one."""

        def edit(project: Project) -> Project:
            colors = project.excluded_colors
            last = (replace(one, tolerance=tolerance) for one in colors[-1:])
            return project.edited(excluded_colors=(*colors[:-1], *last))

        self.tolerance = tolerance
        self.document.change_exclusions(edit, "tolerance")
