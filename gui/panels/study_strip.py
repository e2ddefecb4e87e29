"""The study's images as a filmstrip. It paints only those in view, of however many."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from core.study.results import StudyRow
from gui.panels.study_rows import FADED, StudyRows
from gui.widgets.icons import icon
from gui.widgets.theme import theme

_WIDTH, _PAD, _BADGE = 104, 4, 15


class StudyStrip(QAbstractScrollArea):
    def __init__(self, rows: StudyRows) -> None:
        super().__init__()
        self._rows = rows
        self.setAccessibleName("The study's images, as a filmstrip")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalScrollBar().setSingleStep(_WIDTH // 3)
        self.setMinimumHeight(84)
        rows.changed.connect(self._follow)
        rows.opened.connect(self._scroll_to_open)

    def row_at(self, point: QPoint) -> int:
        return (point.x() + self.horizontalScrollBar().value()) // _WIDTH

    def box_of(self, index: int) -> QRect:
        left = index * _WIDTH - self.horizontalScrollBar().value()
        return QRect(left, 0, _WIDTH, self.viewport().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._rows.open(self.row_at(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self._rows.step(step)
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar, turn = self.horizontalScrollBar(), event.angleDelta()
        bar.setValue(bar.value() - turn.x() - turn.y())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def event(self, event: QEvent) -> bool:
        """The arrows step through the images here, and not through the run."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if (
            is_override
            and isinstance(event, QKeyEvent)
            and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right)
        ):
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            for row in self._rows.rows[self.row_at(event.pos()) :][:1]:
                QToolTip.showText(event.globalPos(), self._rows.tip(row), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        first, last = self.row_at(QPoint()), self.row_at(QPoint(self.viewport().width(), 0))
        metrics = self.fontMetrics()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.viewport().rect(), theme().panel)
            painter.setOpacity(1 if self._rows.is_current else FADED)
            for index, row in enumerate(self._rows.rows[first : last + 1], first):
                box = self.box_of(index).adjusted(1, 1, -1, -1)
                if index == self._rows.current:
                    painter.setPen(theme().accent)
                    painter.setBrush(theme().tint)
                    painter.drawRoundedRect(box, 5, 5)
                box.adjust(_PAD, _PAD, -_PAD, -1)
                picture = box.adjusted(0, 0, 0, -metrics.height() - 1)
                self._rows.paint_picture(painter, picture, row)
                _paint_badges(painter, picture, row)
                painter.setPen(theme().text if row.counted else theme().faint)
                title = metrics.elidedText(
                    row.short_title, Qt.TextElideMode.ElideMiddle, box.width()
                )
                painter.drawText(
                    box, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, title
                )

    def _follow(self) -> None:
        bar, width = self.horizontalScrollBar(), self.viewport().width()
        bar.setRange(0, max(len(self._rows.rows) * _WIDTH - width, 0))
        bar.setPageStep(width)
        self.viewport().update()

    def _scroll_to_open(self) -> None:
        bar, left = self.horizontalScrollBar(), (self._rows.current or 0) * _WIDTH
        bar.setValue(min(max(bar.value(), left + _WIDTH - self.viewport().width()), left))


def _paint_badges(painter: QPainter, picture: QRect, row: StudyRow) -> None:
    """On the right if it is doubtful, and on the left if it was corrected."""
    right = picture.right() - _BADGE
    if row.is_doubtful and row.figures:
        box = _disc(painter, right, picture.top(), theme().alarm)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "!")
    if row.entry.corrections:
        box = _disc(painter, picture.left(), picture.top(), theme().panel)
        icon("hidden" if row.entry.is_left_out else "repaint").paint(
            painter, box.adjusted(2, 2, -2, -2)
        )


def _disc(painter: QPainter, left: int, top: int, color: QColor) -> QRect:
    painter.setPen(theme().panel)
    painter.setBrush(color)
    painter.drawEllipse(box := QRect(left, top, _BADGE + 1, _BADGE + 1))
    return box
