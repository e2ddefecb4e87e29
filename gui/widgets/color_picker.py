"""A color picker that is small enough to stay in a panel, and reports as it is dragged."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from core.images.srgb import Rgb, as_rgb
from gui.widgets.basic import q_color

_HUE_HEIGHT, _GAP, _KNOB = 12, 7, 5


class ColorPicker(QWidget):
    """Saturation and value on a field, over a strip of hues."""

    pressed = Signal()
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__(accessibleName="Color picker")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFixedHeight(112)
        self._hsv, self._drags_hue = (0.0, 0.0, 1.0), False
        self._is_held = False

    def show_color(self, rgb: Rgb) -> None:
        """A gray keeps the hue that was last shown."""
        if not self._is_held and (color := q_color(rgb)).rgb() != QColor.fromHsvF(*self._hsv).rgb():
            hue = color.hsvHueF()
            self._hsv = self._hsv[0] if hue < 0 else hue, color.hsvSaturationF(), color.valueF()
            self.update()

    @property
    def field(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, 0, -_HUE_HEIGHT - _GAP)

    @property
    def hues(self) -> QRectF:
        return QRectF(0, self.height() - _HUE_HEIGHT - 1, self.width(), _HUE_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_held, self._drags_hue = True, event.position().y() > self.field.bottom()
        self.pressed.emit()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        field, point = self.field, event.position()
        across, down = (
            min(max(at / (size - 1), 0), 1)
            for at, size in ((point.x(), field.width()), (point.y(), field.height()))
        )
        self._hsv = (
            (across, *self._hsv[1:]) if self._drags_hue else (self._hsv[0], across, 1 - down)
        )
        color = QColor.fromHsvF(*self._hsv)
        self.picked.emit(as_rgb((color.red(), color.green(), color.blue())))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_held = False

    def paintEvent(self, event: QPaintEvent) -> None:
        (hue, saturation, value), field, hues = self._hsv, self.field, self.hues
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setOpacity(1 if self.isEnabled() else 0.2)
            for box, end, colors in (
                (field, field.topRight(), [QColor("white"), QColor.fromHsvF(hue, 1, 1)]),
                (field, field.bottomLeft(), [QColor("transparent"), QColor("black")]),
                (hues, hues.topRight(), [QColor.fromHsvF(step / 6, 1, 1) for step in range(7)]),
            ):
                gradient = QLinearGradient(box.topLeft(), end)
                gradient.setStops(
                    [(step / (len(colors) - 1), one) for step, one in enumerate(colors)]
                )
                painter.setBrush(gradient)
                painter.drawRoundedRect(box, 4, 4)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (
                (QPen(QColor(0, 0, 0, 140), 3.5), QPen(QColor("white"), 2))
                if self.isEnabled()
                else ()
            ):
                painter.setPen(pen)
                painter.drawEllipse(
                    QPointF(saturation * field.width(), (1 - value) * field.height()), _KNOB, _KNOB
                )
                painter.drawEllipse(QPointF(hue * hues.width(), hues.center().y()), _KNOB, _KNOB)
