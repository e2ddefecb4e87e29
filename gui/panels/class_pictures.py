"""The small pictures in the table of classes."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap

from core.base.arrays import Array, Bytes
from core.images.srgb import Rgb
from gui.widgets.basic import checkers, q_color, q_image, untinted
from gui.widgets.icons import icon
from gui.widgets.theme import theme

THUMBNAIL_PIXELS = 96
_SWATCH, _THUMBNAIL = 16, QSize(48, 36)


def picture_size(of_layers: bool) -> QSize:
    return _THUMBNAIL + QSize(_SWATCH + 7, 0) if of_layers else QSize(2 * _SWATCH, _SWATCH)


def cluster_picture(fill: Array | None, ring: Rgb, locked: bool) -> QIcon:
    """Its real color, and beside that the ring that marks it in the color space."""
    pixmap = _blank(picture_size(of_layers=False))
    with QPainter(pixmap) as painter:
        _draw_swatch(painter, QPointF(0, 0), fill)
        painter.setPen(QPen(q_color(ring), 2.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if locked:
            icon("lock").paint(painter, QRect(_SWATCH + 2, 1, 14, 14))
        else:
            painter.drawEllipse(QPointF(1.6 * _SWATCH, _SWATCH / 2), 3.8, 3.8)
    return untinted(pixmap)


def layer_picture(fill: Array | None, thumbnail: Bytes | None) -> QIcon:
    pixmap = _blank(picture_size(of_layers=True))
    with QPainter(pixmap) as painter:
        if thumbnail is not None:
            image = q_image(thumbnail)
            box = QRectF(
                QPointF(),
                QSizeF(image.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)),
            )
            box.moveCenter(QRectF(QPointF(), QSizeF(_THUMBNAIL)).center())
            painter.fillRect(box, checkers(4))
            painter.drawImage(box, image)
        _draw_swatch(
            painter, QPointF(_THUMBNAIL.width() + 6, (_THUMBNAIL.height() - _SWATCH) / 2), fill
        )
    return untinted(pixmap)


def _blank(size: QSize) -> QPixmap:
    pixmap = QPixmap(size * 2)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def _draw_swatch(painter: QPainter, corner: QPointF, fill: Array | None) -> None:
    """Without a color, it is crossed out."""
    box = QRectF(corner, QSizeF(_SWATCH, _SWATCH)).adjusted(0.5, 0.5, -0.5, -0.5)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme().faint, 0.75))
    painter.setBrush(theme().panel if fill is None else q_color(fill))
    painter.drawRoundedRect(box, 3, 3)
    if fill is None:
        painter.drawLine(box.bottomLeft() + QPointF(1, -1), box.topRight() + QPointF(-1, 1))
