"""The prototypes, with their trails, over the cloud of the image's own colors."""

import html
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QImage, QMouseEvent, QPainter
from PySide6.QtSvg import QSvgGenerator

from core.base.arrays import Floats
from core.render.point_cloud import PointCloud
from gui.canvas.markers import MarkerGrip, Markers, draw_markers
from gui.plots.plot import Plot
from gui.widgets.basic import q_image
from gui.widgets.theme import theme

_SAVED_DETAIL = 4


class ColorPlot(Plot):
    """A second panel shows the third coordinate, against the same vertical axis."""

    clicked = Signal(QPointF)

    def __init__(self, panels: int) -> None:
        super().__init__("Color plot")
        self.placing = False
        self.grip = MarkerGrip(self.viewport())
        self._cloud: PointCloud | None = None
        self._markers: Markers | None = None
        self._axes: list[tuple[int, int]] = []
        self._extent = np.zeros((2, 3))
        self._pictures: dict[int, tuple[object, QImage]] = {}
        for _ in range(panels):
            self.add_panel("a*", "b*")
        for panel in self.panels[1:]:
            panel.hideAxis("left")
            self.ci.layout.setColumnStretchFactor(0, 2)
            self.ci.layout.setColumnStretchFactor(1, 1)

    def load(self, cloud: PointCloud, extent: Floats, chosen: tuple[int, int] | None) -> None:
        self._cloud, self._extent = cloud, extent
        self.show_axes(chosen)

    def show_axes(self, chosen: tuple[int, int] | None) -> None:
        """Across and up, or None for the usual ones."""
        if not self._cloud:
            return
        names, default = self._cloud.axes.names, self._cloud.axes.default
        across, up, *third = chosen if chosen and max(chosen) < len(names) else default
        self._axes = [(across, up), *((axis, up) for axis in third)][: len(self.panels)]
        for index, panel in enumerate(self.panels):
            panel.setVisible(index < len(self._axes))
            self.ci.layout.setColumnMaximumWidth(index, 1e5 if index < len(self._axes) else 0)
        for panel, (x, _) in zip(self.panels, self._axes, strict=False):
            panel.setLabel("bottom", html.escape(names[x]))
        self.panels[0].setLabel("left", html.escape(names[up]))
        self._show_range(self._extent)

    def unload(self) -> None:
        self._cloud, self._markers, self._axes, self._pictures = None, None, [], {}

    def show_gamut(self) -> None:
        """Leave room to put a prototype on any color."""
        if self._cloud:
            corners = np.vstack([self._cloud.possible_extent(), self._extent])
            self._show_range(np.stack([corners.min(axis=0), corners.max(axis=0)]))

    def show_markers(self, markers: Markers | None) -> None:
        self._markers = markers
        self.viewport().update()

    def coordinates(self, pressed: QPointF, point: QPointF) -> dict[int, float]:
        """By axis, the values at `point` in the panel where the button was `pressed`."""
        box, axes = min(self._boxes(), key=lambda panel: _gap(panel[0], pressed))
        unit = (point.x() - box.left()) / box.width(), (box.bottom() - point.y()) / box.height()
        low, high = self._extent[:, axes]
        return dict(zip(axes, (low + np.clip(unit, 0, 1) * (high - low)).tolist(), strict=True))

    def _show_range(self, extent: Floats) -> None:
        self._extent = extent
        for panel, (x, y) in zip(self.panels, self._axes, strict=False):
            panel.setRange(xRange=extent[:, x], yRange=extent[:, y], padding=0)

    def _boxes(self) -> list[tuple[QRectF, tuple[int, int]]]:
        boxes = (panel.vb.mapRectToScene(panel.vb.rect()) for panel in self.panels)
        return list(zip(boxes, self._axes, strict=False))

    def drawForeground(self, painter: QPainter, rect: Any) -> None:
        self.grip.centers = []
        ratio = (
            _SAVED_DETAIL
            if isinstance(painter.device(), QSvgGenerator)
            else self.devicePixelRatioF()
        )
        boxes = [(box, axes) for box, axes in self._boxes() if min(box.width(), box.height()) >= 8]
        for index, (box, axes) in enumerate(boxes):
            painter.fillRect(box.adjusted(1, 0, 0, -1), theme().window)
            painter.drawImage(box, self._picture(index, box, axes, ratio))
        for box, axes in boxes if self._markers else ():
            assert self._markers and self._cloud
            low, high = self._extent[:, axes]
            unit = (self._cloud.axes.project(self._markers.trails)[..., axes] - low) / (high - low)
            trails = unit * (box.width(), -box.height()) + (box.left(), box.bottom())
            self.grip.centers.append(draw_markers(painter, self._markers, trails))

    def _picture(self, index: int, box: QRectF, axes: tuple[int, int], ratio: float) -> QImage:
        assert self._cloud
        (left, right), (bottom, top) = self._extent[:, axes].T.tolist()
        size = round(box.width() * ratio), round(box.height() * ratio)
        key = self._cloud, axes, ((left, right), (bottom, top)), size, round(2 * ratio)
        if self._pictures.get(index, (None,))[0] != key:
            self._pictures[index] = key, q_image(PointCloud.picture(*key))
        return self._pictures[index][1]

    def _inside(self, point: QPointF) -> bool:
        return any(box.contains(point) for box, _ in self._boxes())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        aiming = self.placing and self._inside(event.position())
        self.viewport().setCursor(
            Qt.CursorShape.CrossCursor if aiming else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._inside(event.position()):
            self.clicked.emit(event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.grip.marker_at(QPointF(event.pos())) is None:  # On a marker, it removes it.
            super().contextMenuEvent(event)


def _gap(box: QRectF, point: QPointF) -> float:
    return max(box.left() - point.x(), point.x() - box.right())
