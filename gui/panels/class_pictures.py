"""The small pictures in the table of classes."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap

from core.base.arrays import Array
from core.images.srgb import Rgb
from gui.widgets.basic import q_color, untinted
from gui.widgets.icons import icon
from gui.widgets.theme import theme

_SWATCH = 16
PICTURE_SIZE = QSize(2 * _SWATCH, _SWATCH)


def cluster_picture(fill: Array | None, ring: Rgb, locked: bool) -> QIcon:
    """Its real color, and beside that the ring that marks it in the color space."""
    pixmap = _blank(PICTURE_SIZE)
    with QPainter(pixmap) as painter:
        draw_swatch(painter, QRectF(0, 0, _SWATCH, _SWATCH), fill)
        painter.setPen(QPen(q_color(ring), 2.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if locked:
            icon("lock").paint(painter, QRect(_SWATCH + 2, 1, 14, 14))
        else:
            painter.drawEllipse(QPointF(1.6 * _SWATCH, _SWATCH / 2), 3.8, 3.8)
    return untinted(pixmap)


def _blank(size: QSize) -> QPixmap:
    pixmap = QPixmap(size * 2)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def draw_swatch(painter: QPainter, box: QRectF, fill: Array | None) -> None:
    """Without a color, it is crossed out."""
    box = box.adjusted(0.5, 0.5, -0.5, -0.5)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme().faint, 0.75))
    painter.setBrush(theme().panel if fill is None else q_color(fill))
    painter.drawRoundedRect(box, 3, 3)
    if fill is None:
        painter.drawLine(box.bottomLeft() + QPointF(1, -1), box.topRight() + QPointF(-1, 1))
