"""Fitting the color space into a rectangle, at one scale on both axes, and drawing its axes."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from core.base.arrays import Array, Floats
from core.render.point_cloud import PointCloud
from core.render.projection import Projection, rotation
from gui.canvas.markers import draw_number
from gui.state.plane_camera import Viewpoint
from gui.widgets.theme import theme

USUAL_ROOM, ROOM_TO_PLACE = 1.22, 2.1
_TEXT_LINES_PER_TICK = 3


@dataclass(frozen=True, eq=False)
class Framing:
    """What has to be in sight."""

    cloud: PointCloud
    paths: tuple[Floats, ...] = ()
    """Each is (..., dimensions)."""
    room: float = USUAL_ROOM

    def bounds(self, projection: Projection) -> Floats:
        """(2, 3): the least and the most."""
        moving = (projection.project(path).reshape(-1, 3) for path in self.paths)
        points = np.vstack([self.cloud.projected(projection), *moving])
        return np.stack([points.min(axis=0), points.max(axis=0)])


class SpaceLayout:
    def __init__(self, framing: Framing, viewpoint: Viewpoint, box: QRectF) -> None:
        self.framing, self.viewpoint, self.box = framing, viewpoint, box
        axes, size = framing.cloud.axes, np.array([box.width(), box.height()])
        self.projection, self.solid = viewpoint.projection(axes), viewpoint.is_solid(axes)
        self._bounds = framing.bounds(axes.unturned() if self.solid else self.projection)
        middle, sides = self._bounds.mean(axis=0), np.ptp(self._bounds, axis=0)
        if self.solid:  # By the diagonal, so that turning leaves the scale as it is.
            middle = rotation(viewpoint.yaw, viewpoint.pitch) @ middle
            sides = np.full(3, 0.85 * np.linalg.norm(sides))
        self.scale: float = viewpoint.zoom / framing.room / ((sides[:2] / size).max() or 0.1)
        center = np.array([box.center().x(), box.center().y()]) + size.min() * np.array(
            viewpoint.shift
        )
        self._origin = center - middle[:2] * self.scale * (1, -1)
        points = framing.cloud.projected(self.projection)
        self.dots, self.depths = self.on_screen(points), points[:, 2]

    def on_screen(self, projected: Array) -> Floats:
        return np.asarray(projected[..., :2] * self.scale * (1, -1) + self._origin)

    def places(self, features: Array) -> Floats:
        """(..., dimensions) as (..., 2) on the screen."""
        return self.on_screen(self.projection.project(features))

    def coordinates(self, point: QPointF) -> Floats:
        """Across and up."""
        return np.asarray((np.array([point.x(), point.y()]) - self._origin) / self.scale * (1, -1))

    def dot_near(self, point: QPointF, reach: float) -> int | None:
        gaps = np.hypot(*(self.dots - (point.x(), point.y())).T)
        return int(gaps.argmin()) if gaps.min() <= reach else None

    def values_at(self, point: QPointF, like: Floats | None = None) -> Floats:
        """The plotted features at a place. Those left open are `like`'s, or the mean's."""
        like = self.framing.cloud.sampled.samples.mean if like is None else like
        return self.projection.moved(like, *self.coordinates(point))

    def draw_grid(self, painter: QPainter) -> None:
        color = QColor(theme().line)
        color.setAlpha(255 if self.solid else 110)
        painter.setPen(QPen(color, 1))
        if self.solid:
            corners = self._corners()
            edges = ((a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit)
            painter.drawLines([QLineF(*corners[a], *corners[b]) for a, b in edges])
            return
        across, up = self._ticks(painter)
        box = self.box
        painter.drawLines([QLineF(x, box.top(), x, box.bottom()) for _, x in across])
        painter.drawLines([QLineF(box.left(), y, box.right(), y) for _, y in up])

    def draw_labels(self, painter: QPainter) -> None:
        axes, box, line = self.framing.cloud.axes, self.box, painter.fontMetrics().height()
        if self.solid:
            corners = self._corners()
            for axis, end in zip(axes.solid, corners[[4, 2, 1]], strict=True):
                outward = (end - corners[0]) / (np.linalg.norm(end - corners[0]) or 1)
                draw_number(painter, QPointF(*(end + line * outward)), axes.names[axis][:20])
            return
        names = [axes.names[axis][:20] for axis in self.viewpoint.pair(axes)]
        widths = [painter.fontMetrics().horizontalAdvance(name) + line for name in names]
        across, up = self._ticks(painter)
        painter.setPen(theme().faint)
        for value, x in across:
            if box.left() + 2 * line < x < box.right() - widths[0] - 1.5 * line:
                spot = QRectF(x - 50, box.bottom() - line - 2, 100, line)
                painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, f"{value:g}")
        for value, y in up:
            if box.top() + 2 * line < y < box.bottom() - 1.5 * line:
                spot = QRectF(box.left() + 4, y - line / 2, 100, line)
                painter.drawText(spot, Qt.AlignmentFlag.AlignVCenter, f"{value:g}")
        draw_number(painter, box.bottomRight() - QPointF(widths[0] / 2, 0.7 * line), names[0])
        draw_number(painter, box.topLeft() + QPointF(widths[1] / 2, 0.8 * line), names[1])

    def _corners(self) -> Floats:
        """Of the box around everything."""
        corners = np.array(list(itertools.product(*self._bounds.T)))
        return self.on_screen(corners @ rotation(self.viewpoint.yaw, self.viewpoint.pitch).T)

    def _ticks(self, painter: QPainter) -> list[list[tuple[float, float]]]:
        """For each axis, round values and where they are on the screen."""
        step = round_step(_TEXT_LINES_PER_TICK * painter.fontMetrics().height() / self.scale)
        low, high = (self.coordinates(at) for at in (self.box.bottomLeft(), self.box.topRight()))
        ticks = []
        for axis, sign in enumerate((1, -1)):
            has_meaning = self.projection.directions[axis].any()
            counts = range(math.ceil(low[axis] / step), math.floor(high[axis] / step) + 1)
            values = [count * step for count in counts if has_meaning]
            ticks.append([(one, self._origin[axis] + sign * one * self.scale) for one in values])
        return ticks


def round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
