"""Zoom and pan, which several canvases can share."""

from PySide6.QtCore import QObject, QPointF, QRectF, QSizeF, Signal
from PySide6.QtGui import QTransform

_MOST_SCALE = 64.0


class Camera(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.size = QSizeF(1, 1)
        """The image's."""
        self._zoom = 1.0  # As a multiple of the scale that fits.
        self._center = QPointF(0.5, 0.5)

    def frame(self, size: QSizeF) -> None:
        if size != self.size:
            self.size = size
            self.fit()

    def fit(self) -> None:
        self._zoom, self._center = 1.0, QRectF(QPointF(), self.size).center()
        self.changed.emit()

    def scale(self, tile: QRectF) -> float:
        return self._zoom * min(
            tile.width() / self.size.width(), tile.height() / self.size.height()
        )

    def transform(self, tile: QRectF) -> QTransform:
        """From image pixels to the widget, in which the image is shown in `tile`."""
        scale = self.scale(tile)
        origin = (tile.center() - self._clamped(tile) * scale).toPoint()
        return QTransform(scale, 0, 0, scale, origin.x(), origin.y())

    def pan(self, tile: QRectF, by: QPointF) -> None:
        self._center = self._clamped(tile) - by / self.scale(tile)
        self.changed.emit()

    def zoom(self, tile: QRectF, factor: float, about: QPointF) -> None:
        before, center = self.scale(tile), self._clamped(tile)
        fit = before / self._zoom
        self._zoom = min(max(self._zoom * factor, min(1, 0.5 / fit)), max(_MOST_SCALE / fit, 1))
        self._center = center + (about - tile.center()) * (1 / before - 1 / self.scale(tile))
        self.changed.emit()

    def _clamped(self, tile: QRectF) -> QPointF:
        """The center, moved as needed to leave no gap beside the image."""

        def along(center: float, size: float, room: float) -> float:
            half = min(room / self.scale(tile), size) / 2
            return min(max(center, half), size - half)

        return QPointF(
            along(self._center.x(), self.size.width(), tile.width()),
            along(self._center.y(), self.size.height(), tile.height()),
        )
