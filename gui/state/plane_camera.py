"""From where the color space is seen. All its views share one, so that they can be compared."""

import math
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.render.projection import PlotAxes, Projection

_ZOOMS = 0.15, 200.0


@dataclass(frozen=True)
class Viewpoint:
    axes: tuple[str, ...] = ()
    """The names of the axes across and up. Without, those along which the colors spread most."""
    solid: bool = False
    yaw: float = 0.6
    pitch: float = 0.35
    zoom: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)
    """Right and down, as a share of the view's shorter side."""
    by_cluster: bool = False
    """Whether points take their cluster's color instead of their own."""

    def pair(self, axes: PlotAxes) -> tuple[int, int]:
        if self.axes and set(self.axes) <= set(axes.names):
            return axes.names.index(self.axes[0]), axes.names.index(self.axes[1])
        return axes.widest

    def is_solid(self, axes: PlotAxes) -> bool:
        return self.solid and bool(axes.solid)

    def projection(self, axes: PlotAxes) -> Projection:
        if self.is_solid(axes):
            return axes.turned(self.yaw, self.pitch)
        return axes.flat(*self.pair(axes))


class PlaneCamera(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.viewpoint = Viewpoint()

    def set(self, **changes: Any) -> None:
        if (viewpoint := replace(self.viewpoint, **changes)) != self.viewpoint:
            self.viewpoint = viewpoint
            self.changed.emit()

    def fit(self, **changes: Any) -> None:
        self.set(zoom=1.0, shift=(0.0, 0.0), **changes)

    def pan(self, right: float, down: float) -> None:
        self.set(shift=(self.viewpoint.shift[0] + right, self.viewpoint.shift[1] + down))

    def zoom(self, factor: float, about: tuple[float, float]) -> None:
        """`about` stays where it is. It is measured as `shift` is, from the view's middle."""
        before = self.viewpoint
        zoom = min(max(before.zoom * factor, _ZOOMS[0]), _ZOOMS[1])
        pairs = zip(about, before.shift, strict=True)
        self.set(zoom=zoom, shift=tuple(at + (was - at) * zoom / before.zoom for at, was in pairs))

    def turn(self, yaw: float, pitch: float) -> None:
        tilted = min(max(self.viewpoint.pitch + pitch, -math.pi / 2), math.pi / 2)
        self.set(yaw=self.viewpoint.yaw + yaw, pitch=tilted)
