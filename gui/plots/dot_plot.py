"""A study's groups, with a dot for each unit."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from core.export.tables import Row
from core.study.dot_plot import MOST_GROUPS, SLANT, DotPlot, Line
from core.study.groups import Groups
from gui.commands.context import Context
from gui.plots.figure import FigureCommands
from gui.widgets.basic import q_color
from gui.widgets.theme import theme


class GroupPlot(QWidget):
    title = "Groups"

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.commands = FigureCommands(self, context)
        self._groups: Groups | None = None
        self._column = 0
        self.setAccessibleName("Dot plot of the groups")
        self.setToolTip("Bars are the mean and one SD. Right-click for the picture or the numbers.")
        self.setMinimumWidth(160)

    def show_groups(self, groups: Groups | None, column: int) -> None:
        self._groups, self._column = groups if groups and groups.all else None, column
        self.update()

    def numbers(self) -> list[Row]:
        if not (groups := self._groups):
            return []
        rows: list[Row] = [("group", "unit", groups.quantities[self._column].name)]
        for group in groups.all:
            values = group.values[:, self._column].tolist()
            units = zip(group.units, values, strict=True)
            rows += [(group.title, unit, value) for unit, value in units if not math.isnan(value)]
        return rows

    def draw_figure(self, painter: QPainter, box: QRectF) -> None:
        painter.fillRect(box, theme().panel)
        if not (groups := self._groups):
            return
        quantity, shown = groups.quantities[self._column], groups.all[:MOST_GROUPS]
        summaries = [group.summary(self._column) for group in shown]
        plot = DotPlot(quantity, [group.title for group in shown], summaries)
        heading = quantity.title + f" of {groups.results.denominator_title}" * (
            quantity.kind == "share"
        )
        heading += f", in the first {MOST_GROUPS} groups" * (len(groups.all) > MOST_GROUPS)
        font = painter.font()
        font.setPixelSize(12)
        painter.save()
        painter.setFont(font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme().text)
        painter.drawText(box.adjusted(8, 4, 0, 0), Qt.AlignmentFlag.AlignTop, heading)
        painter.translate(box.topLeft() + QPointF(4, 22))
        drawn = plot.drawing(box.width() - 8, box.height() - 24)
        _draw_lines(painter, drawn.grid, theme().line, 0.7)
        pen = QPen(q_color(groups.results.colors[quantity.label]), drawn.dot_size)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        painter.setPen(pen)
        painter.drawPoints([QPointF(*dot) for dot in drawn.dots])
        _draw_lines(painter, drawn.bars, theme().text, 1.5)
        painter.setPen(theme().faint)
        for x, y, anchor, text, is_slanted in drawn.texts:
            painter.save()
            painter.translate(x, y)
            painter.rotate(SLANT * is_slanted)
            width = painter.fontMetrics().horizontalAdvance(text)
            painter.drawText(QPointF(-width if anchor == "end" else -width / 2, 4), text)
            painter.restore()
        painter.restore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw_figure(painter, QRectF(self.rect()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.commands.popup(event.globalPos())


def _draw_lines(painter: QPainter, lines: list[Line], color: QColor, width: float) -> None:
    painter.setPen(QPen(color, width))
    painter.drawLines([QLineF(*line) for line in lines])
