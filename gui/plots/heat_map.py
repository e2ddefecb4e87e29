"""How badly an algorithm ends from each place, drawn over a gray picture of those places."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QImage,
    QLinearGradient,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QToolTip, QWidget

from core.base.arrays import Floats
from core.clustering.excess import RECOVERED, STUCK, above_the_best
from core.clustering.settings import ALGORITHMS, SHORT_TITLES
from core.evaluation.failure_map import FailureMap
from core.export.tables import Row
from gui.commands.context import Context
from gui.plots.figure import FigureCommands
from gui.widgets.basic import q_color, q_image
from gui.widgets.theme import theme

# By excess error, RGBA. It darkens steadily, so that it reads without telling hues apart.
_STOPS = {
    0: (255, 247, 190, 0),
    RECOVERED: (254, 217, 118, 110),
    STUCK: (250, 140, 40, 175),
    1: (205, 35, 95, 180),
    10: (60, 0, 110, 185),
}


class HeatMap(QWidget):
    """Without an algorithm, it shows the places themselves, in color."""

    chose = Signal(int, int)
    """A row and a column."""

    def __init__(self, context: Context, algorithm: str = "") -> None:
        super().__init__(mouseTracking=True)
        self.algorithm, self.title = (
            algorithm,
            f"Failure map, {ALGORITHMS.get(algorithm, 'starts')}",
        )
        self.commands = FigureCommands(self, context)
        self.setAccessibleName(self.title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.map: FailureMap | None = None
        self.chosen: tuple[int, int] | None = None
        self._picture, self._caption = QImage(), ""

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 80)

    def show_places(self, picture: QImage, caption: str) -> None:
        self._picture = (
            picture.convertToFormat(QImage.Format.Format_Grayscale8) if self.algorithm else picture
        )
        self._caption, self.map, self.chosen = caption, None, None
        self.update()

    def numbers(self) -> list[Row]:
        if not self.map:
            return []
        rows, columns = self.map.finished.shape
        return [
            ("across", "down", *(f"{name}_excess" for name in self.map.excess)),
            *(
                (
                    (column + 0.5) / columns,
                    (row + 0.5) / rows,
                    *(float(one[row, column]) for one in self.map.excess.values()),
                )
                for row, column in np.argwhere(self.map.finished).tolist()
            ),
        ]

    def picture_box(self, room: QRectF | None = None) -> QRectF:
        room = (room or QRectF(self.rect())).adjusted(0, self.fontMetrics().height() + 4, 0, 0)
        size = QSizeF(self._picture.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        box = QRectF(QPointF(), size)
        box.moveCenter(room.center())
        return box

    def draw_figure(self, painter: QPainter, box: QRectF) -> None:
        painter.setFont(self.font())
        painter.fillRect(box, theme().panel)
        key_height = 2.4 * self.fontMetrics().height() * bool(self.algorithm)
        self._draw(painter, box.adjusted(8, 8, -8, -key_height - 16))
        if key_height:
            draw_key(
                painter,
                QRectF(
                    box.width() / 6, box.bottom() - key_height - 8, box.width() / 1.5, key_height
                ),
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter, QRectF(self.rect()))

    def _draw(self, painter: QPainter, room: QRectF) -> None:
        if self._picture.isNull():
            return
        box, caption = self.picture_box(room), ALGORITHMS.get(self.algorithm, self._caption)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(box, self._picture)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        if self.algorithm:
            painter.fillRect(box, q_color((255, 255, 255, 90)))
        if self.algorithm and self.map:
            painter.drawImage(box, _heat(self.map.excess[self.algorithm]))
            share = self.map.stuck_share(self.algorithm)
            starts = f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
            caption = f"{SHORT_TITLES[self.algorithm]}: stuck from {starts} of starts"
        painter.setPen(theme().line)
        painter.drawRect(box)
        painter.setPen(theme().text)
        line = QRectF(room.left(), room.top(), room.width(), box.top() - room.top() - 3)
        painter.drawText(
            line, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter, caption
        )
        if self.map and self.chosen:
            down, across = (np.add(self.chosen, 0.5) / self.map.finished.shape).tolist()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for color, width in ((Qt.GlobalColor.white, 4), (Qt.GlobalColor.black, 1.6)):
                painter.setPen(QPen(color, width))
                painter.drawEllipse(
                    box.topLeft() + QPointF(across * box.width(), down * box.height()), 7, 7
                )

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if not (self.map and (box := self.picture_box()).contains(point)):
            return None
        inside = point - box.topLeft()
        cell = self.map.cell_at(inside.x() / box.width(), inside.y() / box.height())
        return cell if self.map.start(*cell) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cell, text = self._cell_at(event.position()), ""
        if self.map and cell:
            text = "\n".join(
                f"{ALGORITHMS[name]}: {above_the_best(one[cell])}"
                for name, one in self.map.excess.items()
            )
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            cell := self._cell_at(event.position())
        ):
            self.chose.emit(*cell)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.commands.popup(event.globalPos())


class HeatKey(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(2 * self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_key(painter, QRectF(self.rect()))


def draw_key(painter: QPainter, box: QRectF) -> None:
    line, title = painter.fontMetrics().height(), "Error above the best"
    left = painter.fontMetrics().horizontalAdvance(title) + 1.2 * line
    bar = QRectF(
        box.left() + left, box.top() + 0.2 * line, box.width() - left - 2 * line, 0.6 * line
    )
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    painter.setPen(theme().faint)
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft, title)
    for index, (excess, color) in enumerate(_STOPS.items()):
        gradient.setColorAt(share := index / (len(_STOPS) - 1), q_color(color))
        spot = QRectF(bar.left() + share * bar.width() - 60, box.top() + line, 120, line)
        painter.drawText(
            spot, Qt.AlignmentFlag.AlignCenter, f"{excess:,.0%}" + ", stuck" * (excess == STUCK)
        )
    painter.fillRect(bar, Qt.GlobalColor.white)
    painter.fillRect(bar, gradient)


def _heat(excess: Floats) -> QImage:
    channels = np.transpose(list(_STOPS.values()))
    levels, stops = np.log1p(np.nan_to_num(excess)), np.log1p(list(_STOPS))
    rgba = np.stack([np.interp(levels, stops, one) for one in channels], axis=2)
    fine = 512 // max(excess.shape)  # Or programs that smooth an SVG's image blur it.
    return q_image(rgba.astype(np.uint8).repeat(fine, axis=0).repeat(fine, axis=1))
